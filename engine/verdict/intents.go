package verdict

import (
	"slices"

	"agentreaper/engine/catalog"
	"agentreaper/engine/proc"
)

// Purpose is why a judgement is asked for.
type Purpose int

// The purposes.
const (
	// Sweep stops what is automatic. A preview is a sweep whose ruling is not carried out.
	Sweep Purpose = iota
	// ApproveAll stops what is kill-ready, except single offers. If there are Targets, it stops only those.
	ApproveAll
	// ApproveOne stops the findings whose processes are the Targets.
	ApproveOne
	// Overrule stops the Targets, for a person who has been told what protects them.
	Overrule
	// Drain stops the proven leaks of one ended agent, and offers the rest: the agent is Owner, and its sessions are Runs.
	Drain
	// DrainCleared offers the detached jobs of Runs, conversations that their living agent has cleared.
	DrainCleared
	// TearDown stops Targets, the descendants of a guard.
	TearDown
	// StopAgents stops the agents that are the Targets, or else all of the Types, and all that they started.
	StopAgents
	// StopRunaway stops Targets, the members of a job that is taking all the memory.
	StopRunaway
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
	// OneTurn says that a drain's agent ran for one turn, so that its conversation may go on in another run.
	OneTurn bool
	// Types are types of agent. For a drain that is its Owner's. Otherwise their supervisors are stopped along with the
	// Targets, also ones that have come back.
	Types []string
}

// SweepLimit is the most trees that one sweep stops without asking.
const SweepLimit = 50

// terms are all that sets one intent apart from another. An intent either covers findings, which no protection holds,
// or picks processes, which are then checked one by one against the protections that it does not waive.
type terms struct {
	covers     func(Intent, *tree, *Finding) bool
	waivesWait bool
	limit      int
	// offers says which of the candidates that are left need not wait to be offered.
	offers func(Intent, *tree) bool
	// disowns says which jobs of a living agent that agent no longer wants.
	disowns func(*judge, *tree) bool

	picks  func(*judge) []Finding
	waives []Protection
	// insists says which further protections are waived for one process.
	insists func(Intent, *proc.Process) []Protection
	// targetsOnly says that nothing but the Targets is looked at.
	targetsOnly bool
}

// whoNeedsIt are the protections that only say that somebody may want a process. Its owner can overrule those.
var whoNeedsIt = []Protection{LiveTerminal, LiveOwner, Service, InUse, Unknown, AgentLives, Working}

var intents = map[Purpose]terms{
	Sweep:        {covers: isAutomatic, limit: SweepLimit},
	ApproveAll:   {covers: isInReapAll},
	ApproveOne:   {covers: wasShown, waivesWait: true},
	Overrule:     {picks: targets("You stopped it."), targetsOnly: true, waives: allProtectionsBut(NotOurs)},
	Drain:        {covers: isProvenLeakOfRun, waivesWait: true, offers: isLeftByRun},
	DrainCleared: {disowns: (*judge).isJobOfClearedRun, offers: wasDisowned},
	TearDown:     {picks: targets("Its guard stopped it."), targetsOnly: true, waives: append(whoNeedsIt, Whitelisted), insists: onTheCommand},
	StopAgents:   {picks: (*judge).pickAgents, waives: whoNeedsIt, insists: onSupervisors},
	StopRunaway:  {picks: targets("It ran away with memory."), targetsOnly: true, waives: whoNeedsIt},
}

func isAutomatic(_ Intent, _ *tree, f *Finding) bool { return f.Automatic }

func isInReapAll(i Intent, t *tree, f *Finding) bool {
	return f.InReapAll && (i.Targets == nil || wasShown(i, t, f))
}

func wasShown(i Intent, t *tree, _ *Finding) bool { return slices.Contains(i.Targets, t.root().ID) }

func onTheCommand(i Intent, p *proc.Process) []Protection {
	if p.ID == i.Owner {
		return allProtectionsBut("")
	}
	return nil
}

func onSupervisors(_ Intent, p *proc.Process) []Protection {
	if p.Program.Kind == catalog.Supervisor {
		return []Protection{SharedDaemon}
	}
	return nil
}

func (j *judge) waives(protection Protection, p *proc.Process) bool {
	return slices.Contains(j.terms.waives, protection) ||
		j.terms.insists != nil && slices.Contains(j.terms.insists(j.Intent, p), protection)
}

func (j *judge) covers(t *tree, f *Finding) bool {
	due := f.Verdict == KillReady || f.Verdict == Quarantined && j.terms.waivesWait
	return due && j.terms.covers != nil && j.terms.covers(j.Intent, t, f)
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
