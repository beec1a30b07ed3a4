package typed

import (
	"path"
	"slices"
	"strings"

	"agentreaper/engine/proc"
)

// titleOf returns the words of a title that a process has written over its arguments. Whatever follows a title is
// padding or, on macOS, what is left of the old arguments.
func titleOf(p *proc.Process) (title []string, titled bool) {
	if len(p.Args) == 0 || strings.TrimSpace(p.Args[0]) == "" {
		return nil, false
	}
	title = strings.Fields(p.Args[0])
	padded := len(p.Args) > 1 && strings.Join(p.Args[1:], "") == ""
	isPath := p.Args[0] == p.Exe || strings.Contains(title[0], "/") && len(p.Args) > 1 && !padded
	return title, len(title) > 1 && !isPath || len(title) == 1 && padded
}

// namesItsProgram reports whether the first argument fits the file that runs, as python3 fits python3.12.
func namesItsProgram(p *proc.Process) bool {
	if len(p.Args) == 0 || p.Exe == "" {
		return false
	}
	return stem(p.Args[0]) == stem(p.Exe) || IsPOSIXShell(p.Args[0]) && IsPOSIXShell(p.Exe)
}

// stem is a program's name without its folder, version or extension.
func stem(program string) string {
	name, _, _ := strings.Cut(strings.ToLower(path.Base(program)), ".")
	return strings.TrimRight(name, "0123456789-")
}

// npmArguments rebuilds the command behind one of npm's titles, which leave out the quoting, npm's own flags and the
// "--" before the program's. It is confirmed by the shell that npm has started, whose script ends in the same words.
func npmArguments(title []string, below []*proc.Process) (args []string, confirmed bool) {
	if len(title) < 2 || title[0] != "npm" || len(below) == 0 {
		return nil, false
	}
	var extra []string
	switch command := title[1]; {
	case command == "start" || command == "test":
		args, extra = title[:2], title[2:]
	case len(title) > 2 && (command == "run" || command == "run-script"):
		args, extra = title[:3], title[3:]
	case len(title) > 2 && command == "exec":
		args, extra = []string{"npx", title[2]}, title[3:]
	default:
		return nil, false
	}
	// Some shells replace themselves with the only command of their script.
	passed := below[0].Args
	if script, isShell := scriptOf(passed); isShell {
		passed = strings.Fields(script)
	}
	if len(passed) <= len(extra) || !slices.Equal(passed[len(passed)-len(extra):], extra) {
		return nil, false
	}
	if len(extra) > 0 && args[0] == "npm" {
		return slices.Concat(args, []string{"--"}, extra), true
	}
	return slices.Concat(args, extra), true
}
