package verdict

import (
	"slices"

	"agentreaper/engine/catalog"
	"agentreaper/engine/proc"
)

const (
	stoppedAgent = "You stopped this agent."
	stoppedOwner = "You stopped the agent that started it."
)

// halt is one judgement's choice of what goes with the agents that are stopped.
type halt struct {
	*judge
	targets  map[proc.ID]bool
	taken    map[*proc.Process]bool
	findings []Finding
}

// stopAgents returns the agents that are meant with all below them, and the detached trees that they own. Targets may
// name what they started too, which is then stopped even if nothing ties it to them any longer.
func (j *judge) stopAgents() (stop, spared []Finding) {
	h := halt{judge: j, targets: map[proc.ID]bool{}, taken: map[*proc.Process]bool{}}
	for _, id := range j.Intent.Targets {
		h.targets[id] = true
	}
	var unasked []*proc.Process
	for _, p := range j.agents {
		ofType := slices.Contains(j.Intent.Types, p.Program.Agent)
		if h.targets[p.ID] || ofType && (j.Intent.Targets == nil || p.Program.Kind == catalog.Supervisor) {
			h.takeAgent(p)
		} else if ofType {
			unasked = append(unasked, p)
		}
	}
	// An agent in a detached job owns jobs too, and is always older than they are.
	for _, t := range j.forest {
		if t.detached {
			h.takeIfOwned(t)
		}
	}
	for _, t := range h.guardedJobs() {
		t.origin.witness, t.origin.owner = "", nil // the guard answers for it, but an agent started it
		j.findOwner(t)
		h.takeIfOwned(t)
	}
	for _, p := range j.Snapshot.Processes {
		if h.targets[p.ID] && !p.IsAgent() && !h.taken[p] && j.inScopeAlone(p) {
			h.take(p, origin{}, stoppedOwner)
		}
	}
	for _, p := range unasked {
		if !h.taken[p] && j.inScopeAlone(p) {
			h.leave(p, LiveOwner, j.newcomer(p))
		}
	}
	return h.findings, j.spared
}

func (h *halt) takeIfOwned(t *tree) {
	if h.owns(t) {
		for _, top := range t.tops {
			h.take(top, t.origin, stoppedOwner)
		}
	}
}

// guardedJobs returns the detached jobs under the guards of the agents that are taken. On Linux, the guard has adopted them.
func (h *halt) guardedJobs() (jobs []*tree) {
	above := map[*proc.Process]bool{}
	for _, agent := range h.agents {
		for p := agent; h.taken[agent] && p != nil && !above[p]; p = h.Snapshot.ParentOf(p) {
			above[p] = true
		}
	}
	holds := func(p *proc.Process) bool { return above[p] && !h.taken[p] && IsGuard(p) }
	for _, t := range h.forest {
		if job := *t; t.detached && holds(t.origin.owner) {
			jobs = append(jobs, &job)
		}
	}
	for _, p := range h.Snapshot.Processes {
		if holds(h.Snapshot.ParentOf(p)) && !above[p] && h.ours(p) {
			h.need(proc.Command|proc.Environment|proc.Folder, p)
			h.fetch()
			job := newTree(h.Snapshot.Tree(p, nil))
			job.origin = h.claims(job)
			jobs = append(jobs, job)
		}
	}
	return jobs
}

// IsGuard reports whether p is `reap guard`, under that name or as janitor.
func IsGuard(p *proc.Process) bool {
	return p.Program.Kind == catalog.Reaper && len(p.Args) > 1 && (p.Args[1] == "guard" || p.Program.Name == "janitor")
}

// leave notes that an agent is not stopped. If it would have been spared anyway, that is the reason given, and the
// result is true.
func (h *halt) leave(p *proc.Process, protection Protection, reason string) (anyway bool) {
	h.need(proc.Usage, p)
	h.fetch()
	if own, why := h.spares(p, true); own != "" {
		protection, reason, anyway = own, why, true
	}
	h.spare(p, protection, reason)
	return anyway
}

func (j *judge) newcomer(p *proc.Process) string {
	if parent := j.Snapshot.ParentOf(p); parent != nil {
		return "It was started meanwhile, under " + j.title(parent) + ofPID(parent.PID) + "."
	}
	return "It was started meanwhile."
}

// takeAgent takes an agent that works in the projects. Of a supervisor that also works elsewhere, it takes only the
// work that is in them.
func (h *halt) takeAgent(p *proc.Process) {
	if h.taken[p] {
		return
	}
	work := h.workOf(p)
	inside := slices.DeleteFunc(slices.Clone(work), func(child *proc.Process) bool { return !h.inScopeAlone(child) })
	if len(inside) == len(work) && h.inScopeAlone(p) {
		h.take(p, origin{}, stoppedAgent)
		return
	}
	if len(inside) == 0 {
		return
	}
	if h.leave(p, SharedDaemon, "It also works outside this project, and may restart what it ran here.") {
		return
	}
	for _, child := range inside {
		if !child.IsAgent() { // an agent has a turn of its own
			h.take(child, origin{agent: p.Program.Agent}, stoppedOwner)
		}
	}
}

// workOf returns what a supervisor runs, apart from further processes of its own.
func (j *judge) workOf(p *proc.Process) (work []*proc.Process) {
	if p.Program.Kind != catalog.Supervisor {
		return nil
	}
	for _, child := range j.Snapshot.Children(p) {
		if child.Program.Kind == catalog.Supervisor {
			work = append(work, j.workOf(child)...)
		} else {
			work = append(work, child)
		}
	}
	return work
}

func (h *halt) take(root *proc.Process, o origin, reason string) {
	if h.taken[root] {
		return
	}
	h.need(proc.Command|proc.Usage|proc.Folder|proc.Descriptors, h.Snapshot.Tree(root, nil)...)
	h.fetch()
	before := len(h.findings)
	// A supervisor that one agent happened to start serves the others too, so it goes only if it is meant itself.
	skip := func(p *proc.Process) bool { return h.taken[p] || p != root && h.beginsSupervisor(p) }
	h.findings = h.fell(h.findings, root, skip, o, reason)
	for _, f := range h.findings[before:] {
		for _, p := range f.Members {
			h.taken[p] = true
		}
	}
}

func (h *halt) beginsSupervisor(p *proc.Process) bool {
	return p.IsAgent() && p.Program.Kind == catalog.Supervisor && !IsSameAgent(h.Snapshot.ParentOf(p), p)
}

func (j *judge) inScopeAlone(p *proc.Process) bool {
	j.need(proc.Folder, p)
	j.fetch()
	return j.inScope(newTree([]*proc.Process{p}))
}

// owns reports whether a detached tree goes with the agents: its owner is being stopped or has just been, and so is
// any other agent that it could belong to.
func (h *halt) owns(t *tree) bool {
	o, root := &t.origin, t.root()
	if IsGuard(root) && o.agent != "" && len(t.members) > 1 {
		h.need(proc.Folder, root) // a guard is no suspect, so nothing has asked whose it is
		h.fetch()
		h.findOwner(t)
	}
	if root.Program.Kind == catalog.Supervisor || t.protection == Service || t.protection == Whitelisted || !h.inScope(t) {
		return false
	}
	if o.owner == nil {
		return t.suspect && slices.ContainsFunc(h.Intent.Targets, func(id proc.ID) bool { return h.Snapshot.Find(id) == nil && t.names(id) })
	}
	return h.taken[o.owner] && (!o.presumed || !slices.ContainsFunc(h.agents, func(agent *proc.Process) bool {
		return !h.taken[agent] && o.isFrom(agent.Program.Agent) && couldHaveStarted(agent, t) && !t.holds(agent.ID)
	}))
}
