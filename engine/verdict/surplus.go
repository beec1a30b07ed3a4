package verdict

import (
	"slices"

	"agentreaper/engine/catalog"
	"agentreaper/engine/proc"
)

// weighSurplus finds the idle copies of one program beyond the newest few under one agent or host of agents, and
// returns them by their roots.
func (j *judge) weighSurplus() map[*proc.Process]*tree {
	guests := map[*proc.Process][]*proc.Process{}
	for _, t := range j.forest {
		for _, p := range t.members {
			if host := j.hostOf(p); t.basis == "" && host != nil {
				guests[host] = append(guests[host], p)
			}
		}
	}
	var trees []*tree
	for host, roots := range guests {
		if len(roots) > j.Policy.SurplusKeep {
			trees = append(trees, j.olderCopies(host, roots)...)
		}
	}
	for _, t := range trees {
		j.need(proc.Usage, t.members...)
		j.need(proc.Environment|proc.Launcher|proc.Folder, t.root())
		j.need(proc.Folder, t.main())
		j.need(proc.OwnRecord, slices.DeleteFunc(slices.Clone(t.members), func(p *proc.Process) bool { return !p.IsAgent() })...)
	}
	j.fetch()
	j.weigh(trees)

	surplus := map[*proc.Process]*tree{}
	for _, t := range trees {
		if t.basis != "" {
			surplus[t.root()] = t
		} else {
			j.next.States[t.root().PID] = t.now
		}
	}
	// The servers of an agent that is itself surplus go with it.
	for root := range surplus {
		if slices.ContainsFunc(j.ancestors(root), func(p *proc.Process) bool { return surplus[p] != nil }) {
			delete(surplus, root)
		}
	}
	return surplus
}

// hostOf returns the process under which p is counted as a copy, or nil. An agent in a terminal is its own host; one
// without is run by an editor or the like, which is the host of all its agents' servers.
func (j *judge) hostOf(p *proc.Process) *proc.Process {
	if len(j.agents) == 0 && !p.Program.Channel || j.isRoot(p) {
		return nil
	}
	parent := j.Snapshot.ParentOf(p)
	switch {
	case IsSameAgent(parent, p):
		return nil
	case parent.IsAgent():
		for _, above := range j.ancestors(parent) {
			if parent.TTY == 0 && !above.IsAgent() && !above.Program.Wrapper {
				return above
			}
		}
		return parent
	case !parent.Program.Wrapper && (p.Program.Kind == catalog.Agent || p.Program.Kind == catalog.MCPServer):
		return parent
	default:
		return nil
	}
}

func (j *judge) olderCopies(host *proc.Process, roots []*proc.Process) []*tree {
	slices.SortFunc(roots, func(a, b *proc.Process) int { return b.Compare(a.ID) })
	trees := make([]*tree, len(roots))
	for i, root := range roots {
		trees[i] = newTree(j.Snapshot.Tree(root, j.isOutside))
		j.need(proc.Command, trees[i].members...)
	}
	j.fetch()
	seen := map[string]int{}
	return slices.DeleteFunc(trees, func(t *tree) bool {
		key := t.main().Program.Key
		descent, _ := j.next.descent(t.root())
		t.surplus, t.origin = true, origin{agent: descent.Agent, lineage: descent, owner: host}
		seen[key]++
		return key == "" || seen[key] <= j.Policy.SurplusKeep
	})
}
