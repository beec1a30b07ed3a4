package verdict

import (
	"slices"

	"agentreaper/engine/catalog"
	"agentreaper/engine/proc"
)

// tearDown returns a guard's descendants as trees, less what is spared.
func (j *judge) tearDown() []Finding {
	targets := map[*proc.Process]bool{}
	for _, id := range j.Intent.Targets {
		if p := j.Snapshot.Find(id); p != nil {
			targets[p] = true
			j.need(proc.Command|proc.Usage|proc.Folder, p)
		}
	}
	j.fetch()
	var findings []Finding
	for _, p := range j.Snapshot.Processes {
		if targets[p] && !targets[j.Snapshot.ParentOf(p)] {
			findings = j.fell(findings, p, func(p *proc.Process) bool { return !targets[p] }, origin{}, "Its guard stopped it.")
		}
	}
	return findings
}

// stopAgents returns the target agents with all below them, and the detached trees that they own, less what is spared.
func (j *judge) stopAgents() []Finding {
	taken := map[*proc.Process]bool{}
	var findings []Finding
	take := func(root *proc.Process, o origin, reason string) {
		members := j.Snapshot.Tree(root, nil)
		j.need(proc.Command|proc.Usage|proc.Folder, members...)
		j.fetch()
		before := len(findings)
		findings = j.fell(findings, root, func(p *proc.Process) bool { return taken[p] }, o, reason)
		for _, f := range findings[before:] {
			for _, p := range f.Members {
				taken[p] = true
			}
		}
	}
	for _, p := range j.Snapshot.Processes {
		if slices.Contains(j.Intent.Targets, p.ID) && j.inScopeAlone(p) {
			take(p, origin{}, "You stopped this agent.")
		}
	}
	// An agent in a detached job owns jobs too, and is always older than they are.
	for _, t := range j.forest {
		if t.detached && j.ownedOnlyBy(t, taken) && t.protection != Service && t.protection != Whitelisted && j.inScope(t) {
			for _, top := range t.tops {
				take(top, t.origin, "You stopped the agent that started it.")
			}
		}
	}
	return findings
}

func (j *judge) inScopeAlone(p *proc.Process) bool {
	j.need(proc.Folder, p)
	j.fetch()
	return j.inScope(newTree([]*proc.Process{p}))
}

// ownedOnlyBy reports whether a tree's owner is being stopped, and so is any other agent that it could belong to.
func (j *judge) ownedOnlyBy(t *tree, stopping map[*proc.Process]bool) bool {
	o := &t.origin
	return stopping[o.owner] && (!o.presumed || !slices.ContainsFunc(j.agents, func(agent *proc.Process) bool {
		return !stopping[agent] && o.isFrom(agent.Program.Agent) && couldHaveStarted(agent, t) && !t.holds(agent.ID)
	}))
}

// fell adds to findings the tree under root, without the branches that the intent spares or that skip names.
func (j *judge) fell(findings []Finding, root *proc.Process, skip func(*proc.Process) bool, o origin, reason string) []Finding {
	spared := func(p *proc.Process) bool { return skip(p) || p.ID != j.Intent.Owner && j.spares(p, p == root) }
	if spared(root) {
		return findings
	}
	t := newTree(j.Snapshot.Tree(root, spared))
	t.origin, t.reason = o, reason
	j.measure(t)
	finding := j.describe(t)
	finding.Verdict, finding.ReadyIn = KillReady, 0
	return append(findings, finding)
}

// spares reports whether a teardown or a stop of agents leaves p running, with all below it.
func (j *judge) spares(p *proc.Process, top bool) bool {
	// Root runs only a guard, and whatever descends from that is its own, whichever user it has become.
	if p.System || p.UID != j.Snapshot.UID && j.Snapshot.UID != 0 || j.leadsToSelf(p) {
		return true
	}
	switch kind := p.Program.Kind; {
	case p.Program.Wrapper && p.Knows(proc.Command):
		// A launcher is spared only to keep what it runs alive, and that outlives it.
	case kind == catalog.BrowserHelper && !top, kind == catalog.Reaper:
	case kind == catalog.Supervisor && j.Intent.Verb == StopAgents:
	default:
		if protection, _ := j.nature(p); protection != "" && !j.waives(protection) {
			return true
		}
	}
	protection, _ := j.exemption(newTree([]*proc.Process{p}))
	return protection != "" && !j.waives(protection)
}

func (j *judge) leadsToSelf(p *proc.Process) bool {
	step := j.Snapshot.ByPID(j.Snapshot.Self)
	for range j.Snapshot.Processes {
		if step == nil || step == p {
			break
		}
		step = j.Snapshot.ParentOf(step)
	}
	return step == p
}
