package job

import (
	"slices"

	"agentreaper/engine/catalog"
	"agentreaper/engine/proc"
	"agentreaper/engine/verdict"
)

// cut returns the job that holds p, with only its Kind and Members filled in.
func (in *Inventory) cut(p *proc.Process) *Job {
	if j := in.jobs[p]; j != nil {
		return j
	}
	if isStandIn(p) {
		in.jobs[p] = &Job{Kind: Container, Members: []*proc.Process{p}}
		return in.jobs[p]
	}
	if !in.Snapshot.Owns(p) {
		in.jobs[p] = &Job{Kind: Foreign, Members: []*proc.Process{p}}
		return in.jobs[p]
	}
	j := &Job{}
	for _, head := range in.pipelineOf(in.rootOf(p)) {
		j.Members = append(j.Members, in.Snapshot.Tree(head, func(p *proc.Process) bool { return !in.Snapshot.Owns(p) || in.beginsJob(p) })...)
	}
	for _, member := range j.Members {
		in.jobs[member] = j
	}
	j.Kind = in.kindOf(j)
	return j
}

func (in *Inventory) rootOf(p *proc.Process) *proc.Process {
	for !in.beginsJob(p) {
		p = in.Snapshot.ParentOf(p)
	}
	return p
}

// pipelineOf returns the heads of the pipeline that root is in, the oldest first. A person's shell gives each pipeline
// a process group of its own.
func (in *Inventory) pipelineOf(root *proc.Process) []*proc.Process {
	var heads []*proc.Process
	switch parent := in.Snapshot.ParentOf(root); {
	case in.Inquiry.IsTop(root):
		heads = slices.Clone(in.Inquiry.Heads(root))
	case isShell(parent) && root.Group != parent.Group:
		heads = slices.DeleteFunc(slices.Clone(in.Snapshot.Children(parent)), func(p *proc.Process) bool { return p.Group != root.Group })
	}
	in.read(proc.Command, heads...)
	standsAlone := func(p *proc.Process) bool {
		return !in.Snapshot.Owns(p) || in.isAgents(p) || in.isHost(p) || in.callers[p]
	}
	if heads == nil || standsAlone(root) {
		return []*proc.Process{root}
	}
	return slices.DeleteFunc(heads, standsAlone)
}

// beginsJob reports whether p, one of the user's, is not in its parent's job.
func (in *Inventory) beginsJob(p *proc.Process) bool {
	begins, known := in.begins[p]
	if !known {
		in.begins[p] = true // parents that were read at different instants could form a circle
		in.read(proc.Command, p)
		begins = in.Inquiry.IsTop(p) || in.leavesParent(p, in.Snapshot.ParentOf(p))
		in.begins[p] = begins
	}
	return begins
}

func (in *Inventory) leavesParent(p, parent *proc.Process) bool {
	root := in.rootOf(parent)
	switch {
	case in.isAgents(p):
		return !in.isAgents(parent) || !verdict.IsSameAgent(parent, p) || p.LeadsSession() && !parent.Program.Wrapper && root.Program.Kind != catalog.Supervisor
	// What a script has started beside this very command must be stoppable without the script.
	case in.isAgents(parent), in.callers[parent], isShell(p), isShell(parent), verdict.IsGuard(parent):
		return true
	case in.isHost(root):
		return !isHelper(p, root)
	case in.isHost(p):
		return true
	case in.findings[p] != nil && in.findings[p].Verdict != verdict.Protected:
		return in.findings[p].Root() == p
	default:
		return in.mayRunMany(root) && !isLauncher(parent, p) && in.leadsToServer(p)
	}
}

// isAgents reports whether p is an agent, or a launcher that runs nothing but one.
func (in *Inventory) isAgents(p *proc.Process) bool {
	if p.IsAgent() || p.Program.Agent == "" {
		return p.IsAgent()
	}
	children := in.Snapshot.Children(p)
	in.read(proc.Command, children...)
	return len(children) == 1 && !p.Program.Shell && verdict.IsSameAgent(p, children[0]) && in.isAgents(children[0])
}

func isShell(p *proc.Process) bool { return p.Program.BareShell && verdict.IsHost(p) }

// isHost leaves out a tunnel, and a program that is an app only by the folder that it lies in, unless it heads a tree.
func (in *Inventory) isHost(p *proc.Process) bool {
	return verdict.IsHost(p) && !p.Program.Relay && (!p.Program.Bundled || in.Inquiry.IsTop(p))
}

// isHelper reports whether p is a part of host, and not something that host runs for the user.
func isHelper(p, host *proc.Process) bool {
	kind := p.Program.Kind
	return kind == catalog.BrowserHelper || !p.Program.Wrapper && !p.Program.BareShell && kind == host.Program.Kind
}

// mayRunMany reports whether nothing shows that all below root was started as one thing. An editor or a process manager
// that the catalogue lacks must not be stopped for the sake of one server.
func (in *Inventory) mayRunMany(root *proc.Process) bool {
	if verdict.CanLeak(root) || root.Program.Kind == catalog.Database || in.listens(root) {
		return false
	}
	if in.Inquiry.IsTop(root) {
		return !in.Inquiry.Origin(root).Suspect
	}
	parent := in.Snapshot.ParentOf(root)
	return in.callers[parent] && !isShell(parent) && in.agentAbove(root) == nil
}

// isLauncher reports whether parent is there only to run child.
func isLauncher(parent, child *proc.Process) bool {
	return parent.Program.Wrapper && !parent.Program.Compound || verdict.CanLeak(parent) || parent.Program.Key == child.Program.Key
}

// leadsToServer reports whether p listens or is catalogued, or is the launcher of such a program.
func (in *Inventory) leadsToServer(p *proc.Process) bool {
	if verdict.CanLeak(p) || in.listens(p) {
		return true
	}
	children := in.Snapshot.Children(p)
	in.read(proc.Command, children...)
	return slices.ContainsFunc(children, func(child *proc.Process) bool { return isLauncher(p, child) && in.leadsToServer(child) })
}

// agentAbove returns the nearest agent that p descends from, unless a person's terminal, an app or a daemon is between.
func (in *Inventory) agentAbove(p *proc.Process) *proc.Process {
	for range in.Snapshot.Processes {
		if in.Inquiry.IsTop(p) {
			break
		}
		p = in.Snapshot.ParentOf(p)
		in.read(proc.Command, p)
		if p.IsAgent() {
			return p
		}
		if in.isHost(p) {
			break
		}
	}
	return nil
}

func (in *Inventory) kindOf(j *Job) Kind {
	root := j.Root()
	parent := in.Snapshot.ParentOf(root)
	if in.Inquiry.IsTop(root) || verdict.IsGuard(parent) {
		j.origin = in.Inquiry.Origin(root)
	}
	switch {
	case in.isAgents(root):
		return Agent
	case isShell(root) && (parent == nil || !parent.IsAgent()):
		return Shell
	case in.isHost(root) && root.Program.Kind != catalog.App:
		return Daemon
	case in.isHost(root) && !root.Program.BareShell:
		return App
	case j.origin.Detached, j.origin.Agent != "" && in.agentAbove(root) == nil:
		return Detached
	case in.agentAbove(root) == nil:
		return Program
	case in.Inquiry.IsServer(root):
		return Server
	default:
		return Task
	}
}
