package verdict

import (
	"slices"

	"agentreaper/engine/agents"
	"agentreaper/engine/proc"
)

// isProvenLeakOfRun covers what a sweep would reap in time, if it has been at rest since the drain's first look.
func isProvenLeakOfRun(i Intent, t *tree, f *Finding) bool {
	if !f.Automatic || t.basis == Suspected || t.was.Looked == 0 || !t.cameFrom(i) {
		return false
	}
	isServer := t.basis == Severed && t.proof.isServer
	return isServer || !i.OneTurn && (t.basis == Severed || !i.HandedOver)
}

// isLeftByRun leaves out what a rule matches, which would be reaped as soon as its wait was over.
func isLeftByRun(i Intent, t *tree) bool {
	return (t.cameFrom(i) || t.basis == Suspected && t.mayHaveComeFrom(i)) && !i.HandedOver && t.basis != ByRule
}

// mayHaveComeFrom is for an agent whose variables name neither its process nor its session. A tree of that type which
// began during the run is most likely the run's. That is enough to offer it sooner, and never to reap it.
func (t *tree) mayHaveComeFrom(drain Intent) bool {
	unnamed := len(t.origin.pids) == 0 && !slices.ContainsFunc(t.origin.marks, func(m agents.Mark) bool { return m.Run != "" })
	return unnamed && t.origin.hasEnded() && slices.Contains(drain.Types, t.origin.agent) && drain.Owner.PID != 0 && drain.Owner.Compare(t.root().ID) < 0
}

func (t *tree) cameFrom(drain Intent) bool {
	return t.names(drain.Owner) || t.origin.isOfRun(drain.Runs)
}

// names reports whether a tree's origin is this very agent, and not an earlier one that had its PID.
func (t *tree) names(agent proc.ID) bool {
	return slices.Contains(t.origin.pids, agent.PID) && agent.Compare(t.root().ID) < 0
}

// isJobOfClearedRun leaves out what came from the agent's servers and hooks, which serve the next conversation too, and
// what is in the session of a command that still runs.
func (j *judge) isJobOfClearedRun(t *tree) bool {
	isJob := func(m agents.Mark) bool { return m.Command && !m.Hook && slices.Contains(j.Intent.Runs, m.Run) }
	leader := j.Snapshot.ByPID(t.root().Session)
	return t.detached && !t.origin.takenOver && slices.ContainsFunc(t.origin.marks, isJob) && (leader == nil || t.holds(leader.ID))
}

func wasDisowned(_ Intent, t *tree) bool { return t.now.Disowned }
