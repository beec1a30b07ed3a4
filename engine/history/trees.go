package history

import (
	"sync"

	"agentreaper/engine/proc"
	"agentreaper/engine/report"
	"agentreaper/engine/stop"
	"agentreaper/engine/tidy"
	"agentreaper/engine/verdict"
)

// Scanner reads the processes that are still alive after a stop.
type Scanner interface {
	Snapshot(fresh bool) (*proc.Snapshot, error)
	ReadAll(*proc.Snapshot, proc.Fact, []*proc.Process)
}

// Trees are findings that are about to be stopped, each with what will be cleaned up after it.
type Trees []tree

type tree struct {
	verdict.Finding
	at        proc.Moment
	leftovers []tidy.Item
}

// Note must be called before the first signal, while the trees still hold their files. It writes nothing.
func Note(findings []verdict.Finding, at proc.Moment) Trees {
	planner, trees := tidy.NewPlanner(), make(Trees, len(findings))
	for i, f := range findings {
		trees[i] = tree{f, at, planner.Plan(f.Members)}
	}
	return trees
}

// Records describes each tree.
func (trees Trees) Records(decidedBy string) []report.Record {
	records := make([]report.Record, len(trees))
	for i := range trees {
		records[i] = Record(&trees[i].Finding, trees[i].at, decidedBy)
	}
	return records
}

// Complete adds each tree's outcome to its record, and removes the leftovers of those that have gone entirely.
func (trees Trees) Complete(records []report.Record, outcomes []stop.Outcome, scanner Scanner) {
	living := sync.OnceValues(func() (*proc.Snapshot, error) {
		snapshot, err := scanner.Snapshot(true)
		if err == nil {
			tidy.ReadUsers(snapshot, scanner.ReadAll)
		}
		return snapshot, err
	})
	for i := range trees {
		Complete(&records[i], outcomes[i])
		if len(trees[i].leftovers) == 0 || records[i].Survivors() > 0 {
			continue
		}
		if snapshot, err := living(); err == nil {
			records[i].Removed = tidy.Remove(trees[i].leftovers, snapshot)
		}
	}
}
