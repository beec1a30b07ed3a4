package view

import (
	"cmp"

	"agentreaper/engine/mask"
	"agentreaper/engine/proc"
	"agentreaper/engine/typed"
	"agentreaper/engine/words"
)

// Branch is one line of a drawn process tree.
type Branch struct {
	Process *proc.Process
	Depth   int
	Prefix  string // draws its place in the tree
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
	var draw func(p *proc.Process, depth int, prefix, below string)
	draw = func(p *proc.Process, depth int, prefix, below string) {
		branches = append(branches, Branch{p, depth, prefix})
		for i, child := range children[p.PID] {
			if i < len(children[p.PID])-1 {
				draw(child, depth+1, below+"├─ ", below+"│  ")
			} else {
				draw(child, depth+1, below+"└─ ", below+"   ")
			}
		}
	}
	for _, top := range tops {
		draw(top, 0, "", "")
	}
	return branches
}

// Command is a process's command line, masked. A tool shell is shown as the command inside it.
func Command(p *proc.Process) string {
	switch {
	case len(p.Args) == 0:
		return words.Clean(p.Name)
	case p.Program.ToolShellOf != "":
		return words.Clean(p.Name + ": " + cmp.Or(typed.Of([]*proc.Process{p}).Line, p.Program.Name))
	default:
		return words.Clean(mask.Line(p.Args))
	}
}
