package stop

import (
	"time"

	"agentreaper/engine/proc"
)

// Offspring is for the last caller of Trees.
func Offspring(before *proc.Snapshot, _ [][]proc.ID) *proc.Snapshot { return before }

// Trees is All, for a caller that has yet to say which trees hold data.
func Trees(ids [][]proc.ID, grace time.Duration, before *proc.Snapshot) []Outcome {
	trees := make([]Tree, len(ids))
	for i := range ids {
		for _, id := range ids[i] {
			trees[i].Members = append(trees[i].Members, before.Find(id))
		}
	}
	return All(before, trees, grace)
}
