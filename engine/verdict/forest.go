package verdict

import (
	"path"
	"slices"
	"time"

	"agentreaper/engine/catalog"
	"agentreaper/engine/proc"
)

// execTime is the longest that a process takes to get from fork through exec, on a loaded machine.
const execTime = 5 * time.Second

// survey splits the user's processes into trees, each under a root whose parent is not the user's or only adopted it.
func (j *judge) survey() {
	for _, p := range j.Snapshot.Processes {
		if !j.Snapshot.Owns(p) {
			continue
		}
		if !p.Knows(proc.Command) && j.Catalog.Notable(p.Name) {
			j.need(proc.Command, p)
		}
		if parent := j.Snapshot.ParentOf(p); parent != nil && parent.PID != 1 && !j.Snapshot.Owns(parent) && j.Catalog.Notable(parent.Name) {
			j.need(proc.Command, parent)
		}
	}
	j.fetch()
	j.findAdopters()

	for _, p := range j.Snapshot.Processes {
		if !j.Snapshot.Owns(p) {
			continue
		}
		if p.IsAgent() {
			j.agents = append(j.agents, p)
			j.need(proc.Command, j.Snapshot.Tree(p, func(p *proc.Process) bool { return j.isOutside(p) || p.IsAgent() })...)
		}
		// One that has only just started was caught in the middle of exec, and owns nothing yet.
		if p.Failed&proc.Command != 0 && !p.Gone && j.mayBeAgent(p) && j.Snapshot.Now.Sub(p.Started) > execTime {
			j.nameless = p
		}
		if j.isRoot(p) {
			t := newTree(j.Snapshot.Tree(p, j.isOutside))
			t.detached = j.isDetached(p)
			if t.detached {
				j.need(proc.Command|proc.Environment, p)
			}
			j.forest = append(j.forest, t)
		}
	}
	j.groupPipelines()
	j.fetch()
}

// mayBeAgent goes by the name and the file of a process whose arguments could not be read. Any name that the kernel has
// cut could be an agent's, but not if the file is one of macOS's own services, of which every Mac runs hundreds.
func (j *judge) mayBeAgent(p *proc.Process) bool {
	return j.Catalog.Notable(p.Name) && (path.Base(p.Exe) == p.Name || !catalog.IsSystemService(p.Exe))
}

// findAdopters notes the subreapers that no catalogue names: each has become the parent of a process that had another.
func (j *judge) findAdopters() {
	j.adopters = map[int]bool{}
	for pid, descent := range j.Memory.Lineage {
		if p := j.Snapshot.Find(proc.ID{PID: pid, Start: descent.Start}); p != nil {
			if parent := j.Snapshot.ParentOf(p); parent != nil && parent.ID != descent.Parent {
				j.adopters[parent.PID] = true
			}
		}
	}
}

func (j *judge) isRoot(p *proc.Process) bool {
	parent := j.Snapshot.ParentOf(p)
	return parent == nil || !j.Snapshot.Owns(parent) || j.adopts(parent)
}

// isOutside reports whether p is no part of its parent's tree.
func (j *judge) isOutside(p *proc.Process) bool { return !j.Snapshot.Owns(p) || j.isRoot(p) }

func (j *judge) isDetached(p *proc.Process) bool {
	parent := j.Snapshot.ParentOf(p)
	// PID 1 is hidden from users where /proc is mounted with hidepid, but it is always there.
	return parent == nil && p.Parent == 1 || parent != nil && j.adopts(parent)
}

// adopts reports whether being p's child says nothing about who wants a process.
func (j *judge) adopts(p *proc.Process) bool {
	if p.IsAgent() {
		return false
	}
	return p.PID == 1 || p.Program.Kind == catalog.Init || j.adopters[p.PID] && p.Program.Kind != catalog.Reaper
}

// suspects picks the detached trees that have to do with an agent, the catalogue or a rule.
func (j *judge) suspects() []*tree {
	for _, t := range j.forest {
		if t.detached && t.root().EnvHidden && len(t.members) > 1 {
			j.need(proc.Environment, j.heirs(t)...)
		}
	}
	j.fetch()

	j.readHiddenOutputs()

	var suspects []*tree
	for _, t := range j.forest {
		if !t.detached {
			continue
		}
		t.origin = j.claims(t)
		concerned := t.origin.known() || CanLeak(t.main())
		t.hostsOnly = !concerned && !IsHost(t.root()) && !j.rules.any(t.root()) && (t.leadsToServer() || t.find(j.rules.any) != nil)
		concerned = concerned || t.hostsOnly || j.rules.any(t.root())
		t.suspect = concerned && t.root().Program.Kind != catalog.Reaper
		if t.suspect {
			suspects = append(suspects, t)
		}
	}
	return suspects
}

// readHiddenOutputs reads where the orphans send their output whose variables are hidden, as those of macOS's own
// programs are. An agent may have named that file after its session.
func (j *judge) readHiddenOutputs() {
	var hidden []*proc.Process
	for _, t := range j.forest {
		if root := t.root(); t.detached && root.EnvHidden && !IsHost(root) && j.Catalog.Marks(j.variables(t)) == nil {
			hidden = append(hidden, root)
		}
	}
	j.need(proc.Launcher, hidden...)
	j.fetch()
	j.need(proc.Descriptors, slices.DeleteFunc(hidden, func(p *proc.Process) bool { return p.Launch != proc.Ordinary })...)
	j.fetch()
}

// leadsToServer reports whether the root may be only an unlisted launcher of a program that serves a channel.
func (t *tree) leadsToServer() bool {
	for _, p := range t.chain() {
		if p.Program.Channel || p.IsAgent() || IsHost(p) {
			return p.Program.Channel && p.Program.Kind != catalog.Worker
		}
	}
	return false
}

// IsHost reports whether what runs below p is no longer the doing of whoever started p: it is a person's shell, an
// app or a shared daemon.
func IsHost(p *proc.Process) bool {
	kind := p.Program.Kind
	if p.Program.BareShell {
		return p.TTY != 0 && p.Group == p.PID // as a shell that a person types in is
	}
	return !p.Program.Wrapper && (kind == catalog.App || kind == catalog.SharedDaemon || kind == catalog.Init)
}

// heirs are the members whose variables came from the root, and can stand in for the root's where those are hidden.
func (j *judge) heirs(t *tree) []*proc.Process {
	if root := t.root(); IsHost(root) || root.IsAgent() {
		return nil
	}
	return j.Snapshot.Tree(t.root(), func(p *proc.Process) bool {
		parent := j.Snapshot.ParentOf(p)
		return !j.Snapshot.Owns(p) || parent.IsAgent() || IsHost(parent) || p.Program.Kind == catalog.BrowserHelper
	})[1:]
}
