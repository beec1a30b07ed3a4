// Package typed works out the command that started a process tree, in a form that a shell runs again exactly.
package typed

import (
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"agentreaper/engine/agents"
	"agentreaper/engine/mask"
	"agentreaper/engine/proc"
	"agentreaper/engine/words"
)

// Fidelity says how well a Command stands for what was run. The values are public: they appear in JSON output.
type Fidelity string

// The fidelities.
const (
	// Exact runs again as it ran before.
	Exact Fidelity = "exact"
	// Guessed rests on a title that the process gave itself, or lacks its quoting or its first folder. A person must
	// read it before it runs.
	Guessed Fidelity = "guessed"
	// Masked has had a secret taken out.
	Masked Fidelity = "masked"
	// Incomplete is too long to keep, holds characters that cannot be shown, or could not be read.
	Incomplete Fidelity = "incomplete"
)

// longest is the most characters of a command that are kept.
const longest = 2000

// Command is a line for a POSIX shell, and the folder to run it in. It holds no secret.
type Command struct {
	Line, Folder string
	Fidelity     Fidelity
}

// Of returns the command of a tree, whose members list the root first and each parent before its children.
func Of(members []*proc.Process) Command {
	if len(members) == 0 {
		return Command{Fidelity: Incomplete}
	}
	root, below := members[0], firstChildsTree(members)
	if script, isShell := scriptOf(root.Args); isShell {
		// Only npm put a package's programs on this shell's PATH, so the script alone would not find them.
		if len(below) > 0 && slices.ContainsFunc(below[0].Args, func(arg string) bool { return isPackageProgram(arg, script) }) {
			return Of(below)
		}
		return ofScript(script, root.Cwd)
	}
	title, titled := titleOf(root)
	if !titled {
		folder, sure := firstFolder(root)
		return ofArguments(root.Args, folder, sure && namesItsProgram(root))
	}
	if args, confirmed := npmArguments(title, below); confirmed {
		return ofArguments(args, below[0].Cwd, true)
	}
	if title[0] == "npm" && len(below) > 0 {
		return guessed(Of(below))
	}
	// Each word is quoted, so that nothing in a title can be a second command.
	folder, _ := firstFolder(root)
	return ofArguments(title, folder, false)
}

// OfJoined is Of for members whose arguments were stored as one masked line, in Args[0]. Only an agent's wrapper and
// npm's shell show where the quoting was.
func OfJoined(members []*proc.Process) Command {
	if len(members) == 0 {
		return Of(nil)
	}
	split := make([]*proc.Process, len(members))
	for i, p := range members {
		split[i] = &proc.Process{ID: p.ID, Parent: p.Parent, Cwd: p.Cwd, Args: splitLine(p.Args[0])}
	}
	command, line := Of(split), members[0].Args[0]
	_, script, _ := strings.Cut(line, "c ")
	wrappedBy, _ := agents.ToolCommand(script, "")
	if strings.HasSuffix(line, "…") {
		command.Fidelity = Incomplete
	}
	if wrappedBy == "" && !strings.HasPrefix(line, "npm ") {
		return guessed(command)
	}
	return command
}

func splitLine(line string) []string {
	if strings.HasPrefix(line, "npm ") {
		return []string{line}
	}
	if shell := strings.SplitN(strings.Replace(line, " -c -l ", " -c ", 1), " ", 3); isShellWithScript(shell) {
		return shell
	}
	return strings.Fields(line)
}

// firstChildsTree returns the members from the root's first child on, or none if it has no child.
func firstChildsTree(members []*proc.Process) []*proc.Process {
	if i := slices.IndexFunc(members[1:], func(p *proc.Process) bool { return p.Parent == members[0].PID }); i >= 0 {
		return members[1+i:]
	}
	return nil
}

func isShellWithScript(args []string) bool {
	return len(args) >= 3 && IsPOSIXShell(args[0]) && slices.Contains([]string{"-c", "-lc", "-l"}, args[1])
}

// IsPOSIXShell reports whether a program reads a Command's line as it is meant.
func IsPOSIXShell(program string) bool {
	return slices.Contains([]string{"sh", "bash", "zsh", "dash", "ksh"}, path.Base(program))
}

// scriptOf returns what a shell was given with -c, less the wrapper that an agent puts around it.
func scriptOf(args []string) (script string, isShell bool) {
	if !isShellWithScript(args) {
		return "", false
	}
	rest := args[2:]
	if len(rest) > 1 && slices.Contains([]string{"-c", "-l"}, rest[0]) {
		rest = rest[1:]
	} else if args[1] == "-l" {
		return "", false
	}
	agent, script := agents.ToolCommand(rest[0], rest[len(rest)-1])
	// A script with arguments of its own needs them, and so is kept as a whole command line.
	return script, agent != "" || len(rest) == 1
}

func isPackageProgram(arg, script string) bool {
	return strings.Contains(arg, "/node_modules/.bin/") && strings.HasPrefix(script+" ", path.Base(arg)+" ")
}

// ofScript takes the folder that the shell is in now, which a cd in its script may have changed.
func ofScript(script, folder string) Command {
	command := checked(Command{Line: mask.Text(script), Folder: folder, Fidelity: Exact})
	rest := script
	if after, begins := strings.CutPrefix(script, "cd "); begins {
		target, afterTarget := words.ShellWord(after)
		start, isBelow := strings.CutSuffix(folder, "/"+path.Clean(target))
		switch {
		case path.IsAbs(target), strings.HasPrefix(target, "~"), target == ".":
			rest = afterTarget
		case isBelow:
			command.Folder, rest = path.Join("/", start), afterTarget
		}
	}
	isBreak := func(r rune) bool { return strings.ContainsRune(" \t\n;&|(){", r) }
	if slices.ContainsFunc(strings.FieldsFunc(rest, isBreak), func(word string) bool { return word == "cd" || word == "pushd" }) {
		return guessed(command)
	}
	return command
}

func ofArguments(args []string, folder string, exact bool) Command {
	if mask.Changes(args) || slices.Contains(args, mask.Hidden) {
		return Command{Line: mask.Line(args), Folder: folder, Fidelity: Masked}
	}
	command := checked(Command{Line: Join(args), Folder: folder, Fidelity: Exact})
	if !exact {
		return guessed(command)
	}
	return command
}

// checked lowers the fidelity of a command that cannot be shown just as it would run.
func checked(c Command) Command {
	shown := strings.NewReplacer("\n", " ", "\t", " ").Replace(c.Line)
	switch {
	case strings.Contains(c.Line, mask.Hidden):
		c.Fidelity = Masked
	case c.Line == "", words.Clean(shown) != shown, utf8.RuneCountInString(c.Line) > longest:
		c.Fidelity = Incomplete
	}
	c.Line = words.Clip(c.Line, longest)
	return c
}

func guessed(c Command) Command {
	if c.Fidelity == Exact {
		c.Fidelity = Guessed
	}
	return c
}
