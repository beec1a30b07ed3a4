package verdict

import (
	"slices"
	"strings"

	"agentreaper/engine/agents"
	"agentreaper/engine/proc"
)

func isOfEndedAgent(i Intent, t *tree, _ *Finding) bool {
	unwanted := t.basis == Severed || t.origin.owner == nil && !i.HandedOver
	return unwanted && !t.store && (t.names(i.Owner) || t.origin.isOfRun(i.Runs))
}

// isOfClearedRun leaves what came from the agent's servers, which serve the next conversation too.
func isOfClearedRun(i Intent, t *tree, _ *Finding) bool {
	isJob := slices.ContainsFunc(t.origin.marks, func(m agents.Mark) bool { return m.Command && slices.Contains(i.Runs, m.Run) })
	return isJob && t.detached && !t.store && !t.origin.takenOver && !t.listens(anyListener)
}

// names reports whether a tree's origin is this very agent, and not an earlier one that had its PID.
func (t *tree) names(agent proc.ID) bool {
	return slices.Contains(t.origin.pids, agent.PID) && agent.Compare(t.root().ID) < 0
}

// isPartOfLiveTask reports whether a cleared conversation's job is in the session of a command that still runs.
func (j *judge) isPartOfLiveTask(t *tree) bool {
	leader := j.Snapshot.ByPID(t.root().Session)
	return j.Intent.Purpose == DrainCleared && leader != nil && !t.holds(leader.ID)
}

// markByOutput ties detached trees whose variables are hidden, as those of macOS's own programs are, to the runs that
// the intent is about. Claude Code sends each command's output to a file in a folder that is named after the session
// that it began with.
func (j *judge) markByOutput() {
	marks := j.runsInQuestion()
	if len(marks) == 0 {
		return
	}
	var veiled []*tree
	for _, t := range j.forest {
		if t.detached && t.root().EnvHidden && len(j.Catalog.Marks(j.variables(t))) == 0 && !j.mayFollowClear(t) {
			veiled = append(veiled, t)
			j.need(proc.Descriptors, t.root())
		}
	}
	j.fetch()
	for _, t := range veiled {
		for _, mark := range marks {
			folder := "/" + mark.Run + "/tasks/"
			if strings.Contains(t.root().File(1).Path, folder) || strings.Contains(t.root().File(2).Path, folder) {
				t.outputMarks = []agents.Mark{mark}
			}
		}
	}
}

// mayFollowClear reports whether a tree may be the next conversation's, whose output goes to the same folder. The
// program that drains was started by the clear.
func (j *judge) mayFollowClear(t *tree) bool {
	self := j.Snapshot.ByPID(j.Snapshot.Self)
	return j.Intent.Purpose == DrainCleared && (self == nil || self.Compare(t.root().ID) < 0)
}

// runsInQuestion returns the mark that a command of each run would carry.
func (j *judge) runsInQuestion() (marks []agents.Mark) {
	add := func(agent proc.ID, runs []string) {
		for _, run := range runs {
			marks = append(marks, agents.Mark{Agent: "claude", PID: agent.PID, Run: run, Command: true})
		}
	}
	add(j.Intent.Owner, j.Intent.Runs)
	if j.Intent.Purpose == StopAgents {
		j.need(proc.OwnRecord, j.agents...)
		j.fetch()
		for _, agent := range j.agents {
			if agent.Program.Agent == "claude" && agent.Record != nil {
				add(agent.ID, agent.Record.Runs)
			}
		}
	}
	return marks
}
