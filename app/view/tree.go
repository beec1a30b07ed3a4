package view

import (
	"agentreaper/engine/mask"
	"agentreaper/engine/proc"
	"agentreaper/engine/words"
)

// Branch is one line of a drawn process tree.
type Branch struct {
	Process *proc.Process
	// Prefix draws its place in the tree, and Command is its masked command line.
	Prefix, Command string
}

// Tree draws members, which list each parent before its children.
func Tree(members []*proc.Process) []Branch {
	children, inside := map[int][]*proc.Process{}, map[int]bool{}
	var tops []*proc.Process
	for _, p := range members {
		if inside[p.Parent] {
			children[p.Parent] = append(children[p.Parent], p)
		} else {
			tops = append(tops, p)
		}
		inside[p.PID] = true
	}
	branches := make([]Branch, 0, len(members))
	var draw func(p *proc.Process, prefix, below string)
	draw = func(p *proc.Process, prefix, below string) {
		branches = append(branches, Branch{p, prefix, Command(p)})
		for i, child := range children[p.PID] {
			if i < len(children[p.PID])-1 {
				draw(child, below+"├─ ", below+"│  ")
			} else {
				draw(child, below+"└─ ", below+"   ")
			}
		}
	}
	for _, top := range tops {
		draw(top, "", "")
	}
	return branches
}

// Command is a process's command line, masked. A tool shell is shown as the command inside it.
func Command(p *proc.Process) string {
	switch {
	case len(p.Args) == 0:
		return words.Clean(p.Name)
	case p.Program.ToolShellOf != "":
		return words.Clean(p.Name + ": " + p.Program.Name)
	default:
		return words.Clean(mask.Line(p.Args))
	}
}
