package stop

import (
	"bytes"
	"regexp"
	"slices"
	"sync"

	"agentreaper/engine/proc"
)

// group is what matters to a stop about a process group.
type group struct {
	// shared says that it holds a process that is not being stopped, which `kill 0` would reach.
	shared bool
	// controlled says that one of its processes has a parent in another group of the same session, as a terminal's job has.
	// If that tie ends while one of them is suspended, the kernel sends HUP and CONT to them all.
	controlled bool
}

func groupsOf(snapshot *proc.Snapshot, trees []Tree) map[int]group {
	stopping, groups := map[proc.ID]bool{}, map[int]group{}
	for _, tree := range trees {
		for _, p := range tree.Members {
			stopping[p.ID] = true
		}
	}
	for _, p := range snapshot.Processes {
		g, parent := groups[p.Group], snapshot.ParentOf(p)
		g.shared = g.shared || !stopping[p.ID]
		g.controlled = g.controlled || parent != nil && parent.Group != p.Group && parent.Session == p.Session
		groups[p.Group] = g
	}
	return groups
}

// groupKill matches the usual ways in which Python, JavaScript, Ruby and Perl signal their own group.
var groupKill = sync.OnceValue(func() *regexp.Regexp {
	const signalFirst = `['":]?-?(?:(?:SIG)?(?:TERM|KILL|INT|HUP)|9|15)['"]?\s*(?:,|=>)\s*0\s*[);}]`
	const groupFirst = `0\s*,\s*(?:['"]|sig|SIG|9\b|15\b)|-?(?:os\.)?getpgrp\b|-?(?:os\.)?getpgid\((?:0|(?:os\.)?getpid\(\))\)`
	return regexp.MustCompile(`kill(?:pg)?[( ]\s*(?:` + signalFirst + `|` + groupFirst + `)`)
})

// signalsOwnGroup reports whether a program that catches TERM has such a call in its arguments or its main script.
func signalsOwnGroup(p *proc.Process) bool {
	if len(p.Args) < 2 || !catchesTerm(p.PID) {
		return false
	}
	code := []byte(p.UnmaskedLine())
	if script := p.Program.Subject; !p.Program.Wrapper && slices.Contains(p.Args[1:], script) {
		code = append(code, textOf(scriptPath(p, script))...)
	}
	return groupKill().Match(code) || bytes.Contains(code, []byte("process.kill(0)"))
}
