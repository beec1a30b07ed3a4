package verdict

import (
	"slices"

	"agentreaper/engine/proc"
)

// Purpose is why a judgement is asked for.
type Purpose int

// The purposes.
const (
	// Sweep stops what is automatic. A preview is a sweep whose ruling is not carried out.
	Sweep Purpose = iota
	// ApproveAll stops what is kill-ready. If there are Targets, it stops only those.
	ApproveAll
	// ApproveOne stops the findings whose processes are the Targets.
	ApproveOne
	// Drain stops what one ended agent left: the agent is Owner, and its sessions are Runs.
	Drain
	// DrainCleared stops the detached jobs of Runs, conversations that their living agent has cleared.
	DrainCleared
	// TearDown stops Targets, the descendants of a guard.
	TearDown
	// StopAgents stops the agents that are the Targets, or else all of the Types, and all that they started.
	StopAgents
)

// Intent is a purpose and what it applies to.
type Intent struct {
	Purpose Purpose
	Targets []proc.ID
	// Owner is the agent of a drain, or the command of a teardown, which goes whatever it is.
	Owner proc.ID
	Runs  []string
	// HandedOver says that a drain's agent has passed its work to another, which may not be running yet.
	HandedOver bool
	// Types are types of agent. Their supervisors are stopped along with the Targets, also ones that have come back.
	Types []string
}

// SweepLimit is the most trees that one sweep stops without asking.
const SweepLimit = 50

// terms are all that sets one intent apart from another.
type terms struct {
	covers           func(Intent, *tree, *Finding) bool
	waives           []Protection
	waivesQuarantine bool
	busyIsWorking    bool
	limit            int
}

func termsOf(purpose Purpose) terms {
	ownership := []Protection{LiveOwner, LiveTerminal, InUse, Working, AgentLives}
	switch purpose {
	case Sweep:
		return terms{covers: isAutomatic, limit: SweepLimit}
	case ApproveAll:
		return terms{covers: isInReapAll}
	case ApproveOne:
		return terms{covers: wasShown, waivesQuarantine: true}
	case Drain:
		return terms{covers: isOfEndedAgent, waivesQuarantine: true, busyIsWorking: true}
	case DrainCleared:
		return terms{covers: isOfClearedRun, waivesQuarantine: true, busyIsWorking: true, waives: []Protection{AgentLives}}
	case TearDown:
		return terms{waives: append(ownership, Service, Whitelisted, Unknown)}
	case StopAgents:
		return terms{waives: ownership}
	default:
		return terms{}
	}
}

func isAutomatic(_ Intent, _ *tree, f *Finding) bool { return f.Automatic }

func isInReapAll(i Intent, t *tree, f *Finding) bool {
	return f.InReapAll && (i.Targets == nil || wasShown(i, t, f))
}

func wasShown(i Intent, t *tree, _ *Finding) bool { return slices.Contains(i.Targets, t.root().ID) }

func (j *judge) waives(protection Protection) bool {
	return slices.Contains(j.terms.waives, protection)
}

func (j *judge) covers(t *tree, f *Finding) bool {
	due := f.Verdict == KillReady || f.Verdict == Quarantined && j.terms.waivesQuarantine
	return due && j.terms.covers != nil && j.terms.covers(j.Intent, t, f) && !j.isPartOfLiveTask(t)
}

// asShown leaves out of an approved finding the processes that have joined it since the user saw it.
func (j *judge) asShown(f Finding) Finding {
	if j.Intent.Targets != nil {
		f.Members = slices.DeleteFunc(slices.Clone(f.Members), func(p *proc.Process) bool {
			return !slices.Contains(j.Intent.Targets, p.ID)
		})
	}
	return f
}
