package engine

import (
	"slices"

	"agentreaper/engine/report"
	"agentreaper/engine/stop"
)

// stopTrees stops the processes that a judgement covers, and then their containers.
func (e *Engine) stopTrees(j judgement) ([]stop.Outcome, [][]report.Container) {
	trees := slices.Clone(j.ToStop)
	for i := range trees {
		if trees[i].Clientless {
			trees[i].Members = nil
		}
	}
	outcomes := e.stopper.Stop(j.Snapshot, trees, j.Settings.TermGrace)
	containers := j.engines.Stop(j.ToStop, outcomes, j.Settings.TermGrace)
	for _, c := range slices.Concat(containers...) {
		j.memory.NoteContainerStop(c.ID, c.RunsOn)
	}
	return outcomes, containers
}
