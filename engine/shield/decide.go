package shield

import (
	"slices"

	"agentreaper/engine/agents"
	"agentreaper/engine/catalog"
	"agentreaper/engine/job"
	"agentreaper/engine/proc"
)

// Caller is the session that a hook speaks for.
type Caller struct {
	// Agent is the process that ran the hook: the agent, or the daemon that works for it.
	Agent   proc.ID
	Type    string
	Session string
	Folder  string
}

// Whose says whose a job is, as a caller sees it.
type Whose int

// The values of Whose. A command may signal only the last two.
const (
	Itself Whose = iota // the caller, or its daemon
	AnotherAgent
	OfAnotherAgent
	OfUser
	OfService
	Leftover
	Own
)

// Match is a job that a command would signal, or that a briefing tells of.
type Match struct {
	Job   *job.Job
	Whose Whose
	// Processes are those of its members that are meant.
	Processes []*proc.Process
}

// Refusal is why a command must not run.
type Refusal struct {
	// Kind is that of the first hit that is refused.
	Kind    string
	Matches []Match
}

// Decide returns nil if the caller may signal all of the hits.
func Decide(hits []Hit, in *job.Inventory, caller Caller) *Refusal {
	o, found := ownershipFor(in, caller)
	if !found {
		return nil
	}
	in.OfEach(Processes(hits)) // all at once costs less than one by one

	var r Refusal
	position := map[*job.Job]int{}
	for _, hit := range hits {
		j := in.Of(hit.Process)
		if hit.Process.Gone || isHookHelper(hit.Process) || !in.Covers(j) {
			continue
		}
		if _, listed := position[j]; !listed {
			position[j], r.Matches = len(r.Matches), append(r.Matches, Match{Job: j, Whose: o.whose(j)})
		}
		m := &r.Matches[position[j]]
		m.Processes = append(m.Processes, hit.Process)
		if r.Kind == "" && m.Whose < Leftover {
			r.Kind = hit.Kind
		}
	}
	if r.Kind == "" {
		return nil
	}
	return &r
}

// isHookHelper recognises the copies of reap that hooks leave running, which the next hook would start again.
func isHookHelper(p *proc.Process) bool {
	return p.Program.Kind == catalog.Reaper && len(p.Args) > 1 && p.Args[1] == agents.HookCommand
}

// ownership tells a caller's jobs from those of others.
type ownership struct {
	*job.Inventory
	Caller
	// runner is the root of the job that ran the hook, and head that of the one that the user types to. They differ under
	// a daemon, where head may be nil.
	runner, head *proc.Process
	// peers are the other living agents of its type.
	peers []*proc.Process
}

func ownershipFor(in *job.Inventory, caller Caller) (o ownership, found bool) {
	agent := in.Snapshot.Find(caller.Agent)
	if agent == nil {
		return o, false
	}
	o = ownership{Inventory: in, Caller: caller, runner: in.Of(agent).Root()}
	alike := slices.DeleteFunc(in.Snapshot.Own(), func(p *proc.Process) bool { return !p.IsAgent() || p.Program.Agent != caller.Type })
	for _, j := range in.OfEach(alike) {
		if j.Root() != o.runner {
			o.peers = append(o.peers, j.Root())
		}
	}
	o.head = o.runner
	if agent.Program.Kind == catalog.Supervisor {
		clients := slices.DeleteFunc(slices.Clone(o.peers), func(p *proc.Process) bool { return !job.IsClientOf(agent, p) })
		o.head, _ = job.ClientOfRun(caller.Session, []string{caller.Folder}, clients)
	}
	return o, true
}

func (o ownership) whose(j *job.Job) Whose {
	switch {
	case j.Root() == o.head || j.Root() == o.runner:
		return Itself
	case j.Kind == job.Agent && j.Untouchable != "":
		return AnotherAgent // which has started this one, or its daemon
	case j.Untouchable != "" && j.Kind != job.Container:
		return OfUser // the terminal that it runs in
	case o.mayOwn(j), o.ranInMultiplexer(j):
		return Own
	case j.Kind == job.Agent && j.Finding.Basis == "":
		return AnotherAgent
	case j.Spared != "" && j.Owner.Kind == job.ByEndedAgent:
		return OfUser // who has chosen to keep it
	case j.Owner.Kind == job.ByEndedAgent, j.Kind == job.Agent:
		return Leftover
	case j.Owner.Kind == job.ByAgent:
		return OfAnotherAgent
	case j.Owner.Kind == job.ByService:
		return OfService
	default:
		return OfUser
	}
}

// mayOwn reports whether j is the caller's, or may be. What an agent that the caller started runs is the caller's too.
func (o ownership) mayOwn(j *job.Job) bool {
	for range deepestNesting {
		owner := j.Owner
		switch {
		case owner.Kind != job.ByAgent:
			return false
		case owner.Run != "" && owner.Run == o.Caller.Session:
			return true
		case owner.Process == j.Root():
			return false
		case owner.Guessed && owner.Agent == o.Type && owner.Run == "":
			return o.Agent.Compare(j.Root().ID) < 0 && !o.worksNearerAPeer(j)
		case owner.Process == nil:
			return false
		case owner.Runner == o.runner && o.head != o.runner:
			// One terminal can have several threads, as after /clear, but that must be sure.
			return owner.Process == o.head && !owner.Guessed
		case owner.Process == o.head:
			return true
		}
		j = o.Of(owner.Process)
	}
	return false
}

// ranInMultiplexer recognises what the caller ran with `tmux new -d COMMAND`. What was typed in a shell there has the same
// variables but may be the user's, and does not lead its session.
func (o ownership) ranInMultiplexer(j *job.Job) bool {
	root := j.Root()
	if j.Owner.Kind != job.ByUser || j.IsHost() || !root.LeadsSession() || o.Agent.Compare(root.ID) > 0 {
		return false
	}
	if !root.Knows(proc.Environment) {
		o.Read(o.Snapshot, []proc.Need{{Process: root, Facts: proc.Environment}})
	}
	return slices.ContainsFunc(agents.Marks(root.Env, nil), func(m agents.Mark) bool {
		return m.PID == o.Agent.PID || m.Run != "" && m.Run == o.Caller.Session
	})
}

// worksNearerAPeer is all that tells whose a job is if its variables name only the type of its agent.
func (o ownership) worksNearerAPeer(j *job.Job) bool {
	depth := func(agent *proc.Process) int {
		if agent == nil || agent.Compare(j.Root().ID) > 0 || !j.WorksUnder(agent.Cwd) {
			return 0
		}
		return len(agent.Cwd)
	}
	return slices.ContainsFunc(o.peers, func(peer *proc.Process) bool { return depth(peer) > depth(o.head) })
}
