package stop

import (
	"maps"

	"agentreaper/engine/proc"
	"agentreaper/engine/scan"
)

// offspring returns the newcomers function for trees that were found in before. It names each process born since then
// whose parent is in a tree, or, as the parent may have ended already, whose process group held nothing but that tree.
func offspring(before *proc.Snapshot, trees []Tree) func() [][]*proc.Process {
	treeOf := map[proc.ID]int{}
	for i, tree := range trees {
		for _, p := range tree.Members {
			treeOf[p.ID] = i
		}
	}
	groups := ownGroups(before, treeOf)
	lastInUse := maps.Clone(groups)
	return func() [][]*proc.Process {
		now, err := scan.Table()
		if err != nil {
			return nil
		}
		// The number of a group that has emptied can be given to a stranger, who would then be its leader.
		for group := range groups {
			if leader := now.ByPID(group); leader != nil && before.Find(leader.ID) == nil {
				delete(groups, group)
			}
		}
		born, inUse := make([][]*proc.Process, len(trees)), map[int]int{}
		for _, p := range now.Processes {
			tree, belongs := groups[p.Group]
			if belongs {
				inUse[p.Group] = tree
			}
			if parent := now.ParentOf(p); parent != nil {
				if parents, known := treeOf[parent.ID]; known {
					tree, belongs = parents, true
				}
			}
			if belongs && before.Owns(p) && before.Find(p.ID) == nil {
				treeOf[p.ID] = tree
				born[tree] = append(born[tree], p)
			}
		}
		// A group counts as emptied only after two scans. One can list the processes before a fork, and read the parent
		// after its exit.
		maps.Copy(lastInUse, inUse)
		maps.DeleteFunc(groups, func(group, _ int) bool { _, used := lastInUse[group]; return !used })
		lastInUse = inUse
		return born
	}
}

// ownGroups maps each process group whose members are all being stopped to the tree of one of them.
func ownGroups(snapshot *proc.Snapshot, treeOf map[proc.ID]int) map[int]int {
	groups := map[int]int{}
	for id, tree := range treeOf {
		if p := snapshot.Find(id); p != nil {
			groups[p.Group] = tree
		}
	}
	for _, p := range snapshot.Processes {
		if _, stopping := treeOf[p.ID]; !stopping {
			delete(groups, p.Group)
		}
	}
	return groups
}
