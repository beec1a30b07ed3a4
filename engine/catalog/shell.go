package catalog

import (
	"strings"

	"agentreaper/engine/agents"
	"agentreaper/engine/words"
)

// IsShell reports whether a program's file name, with or without a version, is that of a shell.
func IsShell(name string) bool {
	return among(unversioned(name), "sh", "bash", "zsh", "dash", "ash", "ksh", "mksh", "fish", "csh", "tcsh", "nu", "elvish", "xonsh", "pwsh")
}

// describeShell identifies a shell that is interactive, runs a script, or was given its commands.
func (c *Catalog) describeShell(run target, depth int) (Program, target) {
	shell := normal(base(run.path))
	rest := run.args
	for len(rest) > 0 && (isFlag(rest[0]) || strings.HasPrefix(rest[0], "+")) {
		namesOption := !strings.HasPrefix(rest[0], "--") && (strings.HasSuffix(rest[0], "o") || strings.HasSuffix(rest[0], "O"))
		if len(rest) > 1 && (namesOption || among(rest[0], "--rcfile", "--init-file", "--init-command", "-C")) {
			rest = rest[1:]
		}
		rest = rest[1:]
	}
	flags := run.args[:len(run.args)-len(rest)]
	switch {
	case len(rest) > 0 && (hasLetter(flags, 'c') || hasFlag(flags, "--command")):
		return c.describeCommands(run, rest, depth)
	case hasLetter(flags, 's') && !hasLetter(flags, 'i'), len(rest) == 0 && run.wrapper:
		return Program{Name: shell, Key: shell, Wrapper: run.wrapper}, run
	case len(rest) == 0:
		return Program{Kind: App, Name: shell, Key: shell, BareShell: true}, run
	}
	p, inner := c.describe("", target{path: head(rest[0], longestPath), args: rest[1:], form: script, wrapper: run.wrapper}, depth)
	p.Wrapper = p.Wrapper || p.Kind == Agent || p.Kind == Browser
	return p, inner
}

// hasLetter finds a one-letter flag, alone or in a cluster such as -lc.
func hasLetter(flags []string, letter byte) bool {
	for _, flag := range flags {
		if isFlag(flag) && flag[1] != '-' && strings.IndexByte(head(flag, len("-abcde")), letter) > 0 {
			return true
		}
	}
	return false
}

// describeCommands identifies `sh -c`. rest is the script, and the arguments for it.
func (c *Catalog) describeCommands(shell target, rest []string, depth int) (Program, target) {
	const deepest = 3
	agent, commands := agents.ToolCommand(head(rest[0], longestScript), head(rest[len(rest)-1], longestScript))
	var p Program
	run := target{path: shell.path, form: inline}
	if command := simpleCommand(commands); len(command) > 0 && depth < deepest {
		p, run = c.describe("", target{path: command[0], args: command[1:], wrapper: true}, depth+1)
	} else {
		p = Program{Name: shortName(commands), Key: "sh " + digest(commands), Compound: true}
	}
	if agent != "" {
		p = Program{Name: shortName(commands), Key: p.Key, Subject: p.Subject, Compound: p.Compound, ToolShellOf: agent}
	}
	if p.Name == "" {
		p.Name = normal(base(shell.path))
	}
	p.Wrapper, p.Shell = true, true
	return p, run
}

// simpleCommand splits a script that is one command into its words, less assignments and redirections. It returns
// nil for a list, a pipeline or anything else that runs more than one program.
func simpleCommand(script string) []string {
	var command []string
	for script = strings.TrimSpace(script); script != "" && len(command) < mostArguments; script = strings.TrimLeft(script, " \t") {
		redirection := strings.TrimLeft(strings.TrimPrefix(script, "&"), "0123456789")
		redirects := strings.HasPrefix(redirection, ">") || strings.HasPrefix(redirection, "<")
		if redirects {
			script = strings.TrimLeft(strings.TrimPrefix(strings.TrimLeft(redirection, "<>"), "&"), " ")
		}
		word, rest := words.ShellWord(script)
		if len(rest) == len(script) {
			return nil
		}
		script = rest
		if !redirects && (len(command) > 0 || !isAssignment(word)) {
			command = append(command, word)
		}
	}
	if len(command) > 0 && (command[0] == "" || command[0][0] == '$') {
		return nil
	}
	return command
}
