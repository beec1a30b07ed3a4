package guard

import (
	"os"
	"os/signal"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
	"golang.org/x/term"
)

// terminal is the controlling terminal, which only one process group at a time may read. With none, fd is -1 and every
// method does nothing.
type terminal struct {
	fd int
	// wanted says that the command gets the terminal whenever the guard's job has it. That is so from the start if its
	// stdin and stdout are the terminal. Otherwise the guard may share its group with an agent or a pager that is using
	// it, and the command gets it only on trying to.
	wanted bool
	lent   bool
	// lentAt is when the terminal last went from the guard's job to a command that was already running.
	lentAt time.Time
	modes  *term.State // as they were before the first loan
	// caught is where TTOU is delivered between changes of the foreground.
	caught chan<- os.Signal
}

func openTerminal(caught chan<- os.Signal) *terminal {
	fd, err := unix.Open("/dev/tty", unix.O_RDWR|unix.O_NONBLOCK|unix.O_CLOEXEC, 0)
	if err != nil {
		return &terminal{fd: -1}
	}
	return &terminal{fd: fd, wanted: term.IsTerminal(unix.Stdin) && term.IsTerminal(unix.Stdout), caught: caught}
}

func (t *terminal) heldBy(group int) bool {
	foreground, err := unix.IoctlGetInt(t.fd, unix.TIOCGPGRP)
	return err == nil && foreground == group
}

func (t *terminal) noteLoan() {
	t.lent = true
	if t.modes == nil {
		t.modes, _ = term.GetState(t.fd)
	}
}

func (t *terminal) lend(group int) {
	t.noteLoan()
	t.lentAt = time.Now()
	t.lent = t.setForeground(group) == nil // it is refused to a command that has started a session
}

func (t *terminal) takeBack() {
	if t.lent {
		t.lent = false
		_ = t.setForeground(unix.Getpgrp()) // fails only once the terminal has been closed
	}
}

func (t *terminal) setForeground(group int) error {
	// From the background this is allowed only while TTOU is ignored.
	signal.Ignore(syscall.SIGTTOU)
	defer signal.Notify(t.caught, syscall.SIGTTOU)
	return unix.IoctlSetPointerInt(t.fd, unix.TIOCSPGRP, group)
}

// restore takes the terminal back, unless a living group other than the command's has it: when a script that
// started the guard is killed, its shell has moved on. A shell resets the modes after a command that a signal has
// killed, but it sees the guard exit in good order, so the guard has to.
func (t *terminal) restore(commandGroup int, resetModes bool) {
	holder, err := unix.IoctlGetInt(t.fd, unix.TIOCGPGRP)
	if !t.lent || err != nil || holder != commandGroup && syscall.Kill(-holder, 0) == nil {
		return
	}
	t.takeBack()
	if resetModes && t.modes != nil {
		signal.Ignore(syscall.SIGTTOU)
		_ = term.Restore(t.fd, t.modes)
	}
}
