package guard

import (
	"os"
	"os/signal"
	"slices"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"agentreaper/engine/scan"
	"agentreaper/engine/stop"
)

// lastStandardSignal is followed on Linux by the real-time signals.
const lastStandardSignal = 31

// signalDelay is how long a signal may take to reach the guard's channel.
const signalDelay = 10 * time.Millisecond

var (
	jobSignals    = []os.Signal{syscall.SIGTSTP, syscall.SIGCONT, syscall.SIGTTIN, syscall.SIGTTOU}
	endingSignals = []os.Signal{syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP}
)

// catchSignals catches those in a range that can be passed on, except job control's. HUP and INT stay ignored if they
// were, as under nohup. URG is how the Go runtime interrupts its own threads.
func (g *guard) catchSignals(first, last syscall.Signal) {
	exceptions := append([]os.Signal{syscall.SIGKILL, syscall.SIGSTOP, syscall.SIGCHLD, syscall.SIGURG}, jobSignals...)
	for number := first; number <= last; number++ {
		if !slices.Contains(exceptions, os.Signal(number)) && !signal.Ignored(number) {
			signal.Notify(g.signals, number)
		}
	}
}

// mayBeFromKeyboard reports whether a signal could be Ctrl-C or Ctrl-\, meant for the command. Go does not tell who
// sent one. If the key has ended the guard's parent, the shell has the terminal back already.
func (g *guard) mayBeFromKeyboard(number syscall.Signal) bool {
	listening := g.terminal.heldBy(unix.Getpgrp()) && stop.KeysSendSignals(g.terminal.fd) ||
		time.Since(g.terminal.lentAt) < patience // the key may have been pressed just before the command got the terminal
	return (number == syscall.SIGINT || number == syscall.SIGQUIT) && (listening || g.isOrphanOnTerminal())
}

// isOrphanOnTerminal reports whether the guard has lost the parent that it ends with, in a place where keys reach it.
func (g *guard) isOrphanOnTerminal() bool {
	return !g.Init && g.terminal.fd >= 0 && !g.terminal.lent && os.Getppid() != g.parent
}

// forward passes a signal to the command or, if it is one that a terminal sends, to the command's group.
func (g *guard) forward(number syscall.Signal) {
	switch number {
	case syscall.SIGTTIN, syscall.SIGTTOU:
		switch {
		case g.terminal.fd < 0, g.Init && (!hasJobControl() || !g.commandHasTerminal() && !g.terminal.heldBy(unix.Getpgrp())):
			// Servers such as gunicorn take these as commands.
			_ = syscall.Kill(g.command.PID, number)
		case g.commandHasTerminal():
			// Another member of the guard's job, such as a pager, has been stopped for want of the terminal.
			g.terminal.takeBack()
			_ = syscall.Kill(0, syscall.SIGCONT)
			g.terminal.wanted = false
		}
	case syscall.SIGCONT:
		g.resume()
	case syscall.SIGTSTP:
		// A TSTP that was queued while the guard suspended itself must not suspend it again after fg.
		repeated := g.command.suspending
		g.command.suspending = true
		if p, err := scan.Lookup(g.command.PID); err == nil && p.Stopped && !repeated {
			g.commandStopped(number) // no wait will report it again
		} else {
			g.command.signalGroup(number)
		}
	case syscall.SIGWINCH:
		g.command.signalGroup(number)
	default:
		_ = syscall.Kill(g.command.PID, number)
	}
}

func (g *guard) commandHasTerminal() bool {
	return g.terminal.heldBy(g.command.founder.PID) || g.terminal.heldBy(g.command.group())
}

// shareKey gives the guard's own job a Ctrl-C or Ctrl-\ that only the command's group has had, as the terminal would
// have with no guard in between. It reports whether there was one.
func (g *guard) shareKey() bool {
	key := g.command.companion.heard
	g.command.companion.heard = 0
	if key == 0 || !g.terminal.lent {
		return false
	}
	// A companion is born in the guard's job, so a key at that moment reaches both it and the guard.
	if time.Since(g.terminal.lentAt) < patience && g.take(key, 5*signalDelay) {
		g.passKey(key)
		return true
	}
	borrower := g.command.group()
	if !g.terminal.heldBy(borrower) {
		borrower = g.command.founder.PID
		g.command.signalGroup(key) // it has left the group that heard the key
	}
	// The terminal goes back first, or the guard could later take it from the shell of a script that the key has ended.
	// The command gets it again when it next tries to use it.
	g.terminal.restore(borrower, g.command.status.Signaled())
	_ = syscall.Kill(0, key)
	g.take(key, patience) // ignoring it for a moment would not do, as Go then never gives it its default action back
	return true
}

// passKey gives the command a Ctrl-C or Ctrl-\ that only the guard's job has had. If the command has got the terminal
// since, its companion must not take this for a second key.
func (g *guard) passKey(key syscall.Signal) {
	g.terminal.restore(g.command.group(), false)
	g.command.companion.kill()
	g.command.signalGroup(key)
}

// take waits for one signal, and reports whether it came in time. Any others go back into the channel.
func (g *guard) take(wanted os.Signal, within time.Duration) bool {
	for limit := time.After(within); ; {
		select {
		case caught := <-g.signals:
			if caught == wanted {
				return true
			}
			defer func() { go func() { g.signals <- caught }() }()
		case <-limit:
			return false
		}
	}
}

// dieOfInterrupt returns only where INT cannot end the guard.
func dieOfInterrupt() {
	if os.Getpid() != 1 && !signal.Ignored(syscall.SIGINT) {
		signal.Reset(syscall.SIGINT)
		_ = syscall.Kill(os.Getpid(), syscall.SIGINT)
		time.Sleep(patience) // another thread may be the one that gets it
	}
}

func (g *guard) resume() {
	if group := g.command.group(); group != noGroup && g.terminal.wanted && g.terminal.heldBy(unix.Getpgrp()) {
		if !leadsGroup() {
			g.command.companion.join(group, nil)
		}
		g.terminal.lend(group)
	}
	g.command.suspending = false
	g.command.signalGroup(syscall.SIGCONT)
}

// commandStopped makes the job look to the shell as it would with no guard in between. Where no shell is waiting
// to hear of it, the guard goes on running, and watching.
func (g *guard) commandStopped(by syscall.Signal) {
	needsTerminal, hadTerminal := by == syscall.SIGTTIN || by == syscall.SIGTTOU, g.commandHasTerminal()
	switch {
	case needsTerminal && (hadTerminal || g.terminal.heldBy(unix.Getpgrp())):
		g.terminal.wanted = true
		g.resume()
	case !hasJobControl():
		// Nobody could type fg, which is why the kernel ignores Ctrl-Z in such a job.
		if hadTerminal && by == syscall.SIGTSTP {
			g.resume()
		}
	case hadTerminal && !g.command.suspending, needsTerminal && g.terminal.fd >= 0:
		// The terminal would have stopped the whole job, along with any script that waits for the guard. STOP is
		// used because Go cannot give a caught TSTP its default action back.
		g.terminal.takeBack()
		g.command.suspending = true
		_ = syscall.Kill(0, syscall.SIGSTOP)
	case g.command.suspending, isShellsJob() && (by == syscall.SIGTSTP && g.terminal.fd >= 0 || g.terminal.heldBy(unix.Getpgrp())):
		g.terminal.takeBack()
		g.command.suspending = true
		_ = syscall.Kill(os.Getpid(), syscall.SIGSTOP)
	}
}

// isShellsJob reports whether the guard's parent is outside its group, as a shell with job control is and a script is not.
func isShellsJob() bool {
	group, err := unix.Getpgid(os.Getppid())
	return err == nil && group != unix.Getpgrp()
}

// hasJobControl reports whether the guard's group was started from another in the same session, as a shell's jobs are.
func hasJobControl() bool {
	self, err := scan.Lookup(os.Getpid())
	for p := self; err == nil; p, err = scan.Lookup(p.Parent) {
		if p.Group != self.Group || p.Parent == 0 {
			return p.Group != self.Group && p.Session == self.Session
		}
	}
	return false
}
