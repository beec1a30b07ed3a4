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

// fell adds to findings the tree under root, without the branches that the intent spares or that skip names.
func (j *judge) fell(findings []Finding, root *proc.Process, skip func(*proc.Process) bool, o origin, reason string) []Finding {
	leftOut := func(p *proc.Process) bool {
		if skip(p) || p.ID == j.Intent.Owner {
			return skip(p)
		}
		protection, why := j.spares(p, p == root)
		if protection != "" {
			j.spare(p, protection, why)
		}
		return protection != ""
	}
	if leftOut(root) {
		return findings
	}
	t := newTree(j.Snapshot.Tree(root, leftOut))
	t.origin, t.reason = o, reason
	j.measure(t)
	finding := j.describe(t)
	finding.Verdict, finding.ReadyIn = KillReady, 0
	return append(findings, finding)
}

// spare notes that p is left running, and why.
func (j *judge) spare(p *proc.Process, protection Protection, reason string) {
	if !slices.ContainsFunc(j.spared, func(f Finding) bool { return f.Root() == p }) {
		t := newTree([]*proc.Process{p})
		t.protect(protection, reason)
		j.spared = append(j.spared, j.describe(t))
	}
}

// spares returns the protection by which a teardown or a stop of agents leaves p running, with all below it.
func (j *judge) spares(p *proc.Process, top bool) (Protection, string) {
	// Root runs only a guard, and whatever descends from that is its own, whichever user it has become.
	if p.System || p.UID != j.Snapshot.UID && j.Snapshot.UID != 0 {
		return NotOurs, "It runs as another user."
	}
	if j.leadsToSelf(p) {
		return NotOurs, "Agent Reaper itself runs in it."
	}
	switch kind := p.Program.Kind; {
	case p.Program.Wrapper && p.Knows(proc.Command):
		// A launcher is spared only to keep what it runs alive, and that outlives it.
	case kind == catalog.BrowserHelper && !top, kind == catalog.Reaper:
	case kind == catalog.Supervisor && j.Intent.Purpose == StopAgents:
	case kind == catalog.Unlisted && j.Intent.Purpose == StopAgents && slices.ContainsFunc(p.Files, leadsToDisplay):
		return InteractiveApp, nameOf(p) + " is connected to the display, so it may have a window."
	default:
		if protection, reason := j.nature(p); protection != "" && !j.waives(protection) {
			return protection, reason
		}
	}
	if protection, reason := j.exemption(newTree([]*proc.Process{p})); !j.waives(protection) {
		return protection, reason
	}
	return "", ""
}

func leadsToDisplay(file proc.Descriptor) bool {
	return file.Link == proc.Connected && catalog.IsDisplaySocket(file.PeerPath)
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
