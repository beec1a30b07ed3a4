package job

import (
	"slices"
	"strings"

	"agentreaper/engine/agents"
	"agentreaper/engine/mask"
	"agentreaper/engine/proc"
)

// commandOf joins the commands of a pipeline.
func (in *Inventory) commandOf(j *Job) string {
	var commands []string
	for _, p := range j.Members {
		if p == j.Root() || in.jobs[in.Snapshot.ParentOf(p)] != j {
			commands = append(commands, Command(p))
		}
	}
	return strings.Join(commands, " | ")
}

// Command is what a person would type into a shell to start p: without an agent's wrapper or `sh -c`, and masked.
func Command(p *proc.Process) string {
	script, isScript := scriptOf(p)
	switch {
	case len(p.Args) == 0:
		return p.Name
	case isScript:
		return mask.Line([]string{script})
	// A lone argument with spaces is a title that the program gave itself, such as "npm run dev".
	case len(p.Args) == 1, mask.Changes(p.Args):
		return mask.Line(p.Args)
	}
	typed := make([]string, len(p.Args))
	for i, arg := range p.Args {
		typed[i] = quoted(arg)
	}
	return mask.Line(typed)
}

// scriptOf returns the commands that a shell was given, unless they need further arguments.
func scriptOf(p *proc.Process) (script string, ok bool) {
	flag := slices.IndexFunc(p.Args, func(arg string) bool {
		return arg == "--command" || strings.HasPrefix(arg, "-") && !strings.HasPrefix(arg, "--") && strings.Contains(arg, "c")
	})
	if !p.Program.Shell || flag < 0 {
		return "", false
	}
	rest := p.Args[flag+1:]
	for len(rest) > 1 && strings.HasPrefix(rest[0], "-") {
		rest = rest[1:]
	}
	if len(rest) == 0 {
		return "", false
	}
	agent, command := agents.ToolCommand(rest[0], rest[len(rest)-1])
	return strings.TrimSpace(command), command != "" && (agent != "" || len(rest) == 1)
}

func quoted(arg string) string {
	isPlain := func(r rune) bool {
		return r >= 'a' && r <= 'z' || r >= 'A' && r <= 'Z' || r >= '0' && r <= '9' || strings.ContainsRune("_-+=%@:,./", r)
	}
	if arg != "" && strings.TrimFunc(arg, isPlain) == "" {
		return arg
	}
	return "'" + strings.ReplaceAll(arg, "'", `'\''`) + "'"
}
