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

// agentPicker is one judgement's choice of what goes with the agents that are stopped.
type agentPicker struct {
	*judge
	targets  map[proc.ID]bool
	taken    map[*proc.Process]bool
	findings []Finding
}

// pickAgents returns the agents that are meant with all below them, and the detached trees that they own. Targets may
// name what they started too, which is then stopped even if nothing ties it to them any longer.
func (j *judge) pickAgents() []Finding {
	a := agentPicker{judge: j, targets: map[proc.ID]bool{}, taken: map[*proc.Process]bool{}}
	for _, id := range j.Intent.Targets {
		a.targets[id] = true
	}
	var unasked []*proc.Process
	for _, p := range j.agents {
		ofType := slices.Contains(j.Intent.Types, p.Program.Agent)
		if a.targets[p.ID] || ofType && (j.Intent.Targets == nil || p.Program.Kind == catalog.Supervisor) {
			a.takeAgent(p)
		} else if ofType {
			unasked = append(unasked, p)
		}
	}
	// An agent in a detached job owns jobs too, and is always older than they are.
	for _, t := range j.forest {
		if t.detached {
			a.takeIfOwned(t)
		}
	}
	for _, t := range a.guardedJobs() {
		t.origin.witness, t.origin.owner = "", nil // the guard answers for it, but an agent started it
		j.findOwner(t)
		a.takeIfOwned(t)
	}
	for _, p := range j.Snapshot.Processes {
		if a.targets[p.ID] && !p.IsAgent() && !a.taken[p] && j.inScopeAlone(p) {
			a.take(p, origin{}, stoppedOwner)
		}
	}
	for _, p := range unasked {
		if !a.taken[p] && j.inScopeAlone(p) {
			a.leave(p, LiveOwner, j.newcomer(p))
		}
	}
	return a.findings
}

func (a *agentPicker) takeIfOwned(t *tree) {
	if a.owns(t) {
		for _, top := range t.tops {
			a.take(top, t.origin, stoppedOwner)
		}
	}
}

// guardedJobs returns the detached jobs under the guards of the agents that are taken. On Linux, the guard has adopted them.
func (a *agentPicker) guardedJobs() (jobs []*tree) {
	above := map[*proc.Process]bool{}
	for _, agent := range a.agents {
		for p := agent; a.taken[agent] && p != nil && !above[p]; p = a.Snapshot.ParentOf(p) {
			above[p] = true
		}
	}
	holds := func(p *proc.Process) bool { return above[p] && !a.taken[p] && IsGuard(p) }
	for _, t := range a.forest {
		job := *t
		if t.detached && holds(t.origin.owner) {
			jobs = append(jobs, &job)
		}
	}
	for _, p := range a.Snapshot.Processes {
		if holds(a.Snapshot.ParentOf(p)) && !above[p] && a.Snapshot.Owns(p) {
			jobs = append(jobs, a.adoptedTree(p))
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
func (a *agentPicker) leave(p *proc.Process, protection Protection, reason string) (anyway bool) {
	if own, why := a.protectionOfOne(p, a.inspect([]*proc.Process{p})); own != "" {
		protection, reason, anyway = own, why, true
	}
	a.spare(p, protection, reason)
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
func (a *agentPicker) takeAgent(p *proc.Process) {
	if a.taken[p] {
		return
	}
	work := a.workOf(p)
	inside := slices.DeleteFunc(slices.Clone(work), func(child *proc.Process) bool { return !a.inScopeAlone(child) })
	if len(inside) == len(work) && a.inScopeAlone(p) {
		a.take(p, origin{}, stoppedAgent)
		return
	}
	if len(inside) == 0 {
		return
	}
	if a.leave(p, SharedDaemon, "It also works outside this project, and may restart what it ran here.") {
		return
	}
	for _, child := range inside {
		if !child.IsAgent() { // an agent has a turn of its own
			a.take(child, origin{agent: p.Program.Agent}, stoppedOwner)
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

func (a *agentPicker) take(root *proc.Process, o origin, reason string) {
	if a.taken[root] {
		return
	}
	all := a.inspect(a.Snapshot.Tree(root, nil))
	before := len(a.findings)
	// A supervisor that one agent happened to start serves the others too, so it goes only if it is meant itself.
	skip := func(p *proc.Process) bool { return a.taken[p] || p != root && a.beginsSupervisor(p) }
	a.findings = a.pick(a.findings, root, all, skip, o, reason)
	for _, f := range a.findings[before:] {
		for _, p := range f.Members {
			a.taken[p] = true
		}
	}
}

func (a *agentPicker) beginsSupervisor(p *proc.Process) bool {
	return p.IsAgent() && p.Program.Kind == catalog.Supervisor && !IsSameAgent(a.Snapshot.ParentOf(p), p)
}

func (j *judge) inScopeAlone(p *proc.Process) bool {
	j.need(proc.Folder, p)
	j.fetch()
	return j.inScope(newTree([]*proc.Process{p}))
}

// owns reports whether a detached tree goes with the agents: its owner is being stopped or has just been, and so is
// any other agent that it could belong to.
func (a *agentPicker) owns(t *tree) bool {
	o, root := &t.origin, t.root()
	if IsGuard(root) && o.agent != "" && len(t.members) > 1 {
		a.need(proc.Folder, root) // a guard is no suspect, so nothing has asked whose it is
		a.fetch()
		a.findOwner(t)
	}
	if root.Program.Kind == catalog.Supervisor || !t.suspect && o.owner == nil || a.isWhitelisted(t) != "" || !a.inScope(t) {
		return false
	}
	if o.owner == nil {
		return slices.ContainsFunc(a.Intent.Targets, func(id proc.ID) bool { return a.Snapshot.Find(id) == nil && t.names(id) })
	}
	return a.taken[o.owner] && (!o.presumed || !slices.ContainsFunc(a.agents, func(agent *proc.Process) bool {
		return !a.taken[agent] && o.isFrom(agent.Program.Agent) && couldHaveStarted(agent, t) && !t.holds(agent.ID)
	}))
}
