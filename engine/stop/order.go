package stop

import (
	"path"
	"slices"
	"strings"
	"syscall"
	"time"

	"agentreaper/engine/catalog"
	"agentreaper/engine/proc"
	"agentreaper/engine/scan"
)

// shellGrace is how long a shell gets between TERM and KILL. One that outlives it has a trap, which it puts off until
// its child has ended. Then it would go on to its next command.
const shellGrace = 200 * time.Millisecond

// member is the progress of one process.
type member struct {
	*proc.Process
	tree    *ending
	shell   bool
	askedAt time.Time      // when it was first signalled
	sent    syscall.Signal // the last TERM or KILL that reached it
	resumed bool
	// suspended says that suspendBelow has stopped it until its turn.
	suspended bool
	ended     bool
	// group is what its process group was like when the stop began.
	group group
	// misusesTerm is what mustNotGetTerm has found out about a program other than a shell.
	misusesTerm *bool
	// script is what a shell that catches TERM runs, once that has been asked for.
	script *shellScript
	// cleansUp says that TERM has the shell run its trap on exit, and nothing else.
	cleansUp bool
}

// advance sends the signals that are due, and reports whether there were any.
func (e *ending) advance(now time.Time) (signalled bool) {
	// Even with no grace at all, the first round sends TERM.
	overdue := e.started && !now.Before(e.limit)
	e.started = true
	send := func(m *member, signal syscall.Signal) { signalled = m.send(signal, now) || signalled }
	// Shells come first, because one can also be waiting for a neighbour in its pipeline.
	shellsLeft := false
	for _, shells := range []bool{true, false} {
		for _, m := range e.living {
			switch {
			case m.shell != shells || m.sent == syscall.SIGKILL:
			case overdue || e.hasOutlivedGrace(m, now):
				send(m, syscall.SIGKILL)
			case !m.askedAt.IsZero():
			case e.waitsForParent(m, now) && !e.isDueEarly(m):
				e.resumeForParent(m, now)
			case e.feedsReader(m) || e.copiesForWriter(m):
			case !e.runTraps && (e.mustNotGetTerm(m) || e.mayPassTermOn(m)):
				send(m, syscall.SIGKILL)
			case !m.shell && shellsLeft:
			case !e.suspendBelow(m):
				send(m, syscall.SIGKILL)
			default:
				// Code that is computed for eval may have set another trap, and a script below would run on meanwhile.
				m.cleansUp = m.script != nil && m.script.onlyCleansUp() && !m.script.parts[computed] && len(e.shellsAfter(m)) == 0
				send(m, syscall.SIGTERM)
			}
			shellsLeft = shellsLeft || m.shell && m.sent == syscall.SIGTERM
		}
	}
	if overdue && e.killedAt.IsZero() {
		e.killedAt = time.Now()
	}
	return signalled
}

// mustNotGetTerm reports whether TERM could have a next step run, or be passed on to a process that is not being stopped.
func (e *ending) mustNotGetTerm(m *member) bool {
	if m.shell {
		return m.hasTrap() && (m.script.termRunsNextStep() || m.group.shared && (m.script.kills || m.script.incomplete))
	}
	if m.misusesTerm == nil {
		// timeout passes it on to its whole group at once.
		m.misusesTerm = new(m.Name == "timeout" || m.Name == "gtimeout" || e.hasNextTask(m) || m.group.shared && signalsOwnGroup(m.Process))
	}
	return *m.misusesTerm
}

// hasTrap reports whether m is a shell that catches TERM, and if so reads its script.
func (m *member) hasTrap() bool {
	if !m.shell || !catchesTerm(m.PID) {
		return false
	}
	if m.script == nil {
		m.script = scriptOf(m.Process)
	}
	return true
}

// mayPassTermOn reports whether m's trap, such as `kill 0`, could send TERM to a process that must not get it.
func (e *ending) mayPassTermOn(m *member) bool {
	if !m.hasTrap() || !m.script.kills {
		return false
	}
	for _, other := range e.byPID {
		inReach := other.Group == m.Group || other.tree == e
		if inReach && other != m && !other.ended && other.askedAt.IsZero() && e.mustNotGetTerm(other) {
			return true
		}
	}
	return false
}

// shellsAfter returns the other shells that have had no signal yet.
func (e *ending) shellsAfter(m *member) []*member {
	return slices.DeleteFunc(slices.Clone(e.living), func(other *member) bool { return other == m || !other.shell || !other.askedAt.IsZero() })
}

func (e *ending) hasOutlivedGrace(m *member, now time.Time) bool {
	if m.askedAt.IsZero() {
		return false
	}
	waited := now.Sub(m.askedAt)
	if m.cleansUp {
		// Its children wait for it, and need time of their own.
		return waited >= max(shellGrace, e.grace/2)
	}
	if m.shell && waited >= shellGrace {
		// It may have been a shell only between fork and exec.
		if current, err := scan.Lookup(m.PID); err == nil {
			m.shell = IsShell(current)
		}
		return m.shell
	}
	return waited >= e.grace
}

// parentOf returns m's parent while that is being stopped, and can still run.
func (e *ending) parentOf(m *member) *member {
	parent := e.byPID[m.Parent]
	if parent == nil || parent.ended || parent.sent == syscall.SIGKILL || parent.Start > m.Start {
		return nil
	}
	return parent
}

// childrenOf returns the living members of m's tree that m started.
func childrenOf(m *member) []*member {
	return slices.DeleteFunc(slices.Clone(m.tree.living), func(other *member) bool { return other.Parent != m.PID })
}

// waitsForParent reports whether it is too early for m's TERM.
func (e *ending) waitsForParent(m *member, now time.Time) bool {
	parent := e.parentOf(m)
	switch {
	case parent == nil:
		return false
	case parent.askedAt.IsZero() && e.goesBeforeWriter(m, parent):
		return e.waitsForParent(parent, now)
	case parent.askedAt.IsZero():
		return true
	case parent.sent == 0: // it cannot be signalled
		return false
	case parent.shell:
		return true
	case parent.Program.Kind == catalog.Database && !parent.Program.Wrapper:
		// It ends its own workers in the right order. But PostgreSQL would wait for ever for a client to leave.
		return now.Sub(parent.askedAt) < e.grace/2
	default:
		// What the catalogue does not know may be a script that handles TERM and carries on, as a shell with a trap does.
		return !e.runTraps && parent.Program.Kind == catalog.Unlisted && !parent.Program.Wrapper
	}
}

// resumeForParent continues a suspended child whose parent is shutting down, and may be waiting for it to do the same.
func (e *ending) resumeForParent(m *member, now time.Time) {
	parent := e.parentOf(m)
	if m.Stopped && !m.resumed && !m.suspended && !m.shell && !parent.shell && parent.sent != 0 && now.Sub(parent.askedAt) >= shellGrace {
		m.resumed = true
		_ = Signal(m.ID, syscall.SIGCONT) // if this fails, its own turn comes anyway
	}
}

func (m *member) send(signal syscall.Signal, now time.Time) bool {
	if m.askedAt.IsZero() {
		m.askedAt = now
	}
	if Signal(m.ID, signal) != nil {
		return false
	}
	m.sent = signal
	if signal == syscall.SIGTERM {
		// A stopped process acts on TERM only once it runs. If this fails, KILL follows anyway.
		_ = Signal(m.ID, syscall.SIGCONT)
	}
	return true
}

// IsShell reports whether p runs a shell now. It goes by the program's file, because Linux names a script's process
// after the script. The name serves where the file says nothing: it is unreadable, or is all of BusyBox.
func IsShell(p *proc.Process) bool {
	name := strings.TrimRight(path.Base(scan.Executable(p.PID)), "0123456789.-")
	if name == "" || name == "busybox" {
		name = p.Name
	}
	return catalog.IsShell(name)
}
