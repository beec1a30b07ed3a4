// Package guard runs one command, and ends all that it started at the moment that its owner goes.
package guard

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"agentreaper/engine/mask"
	"agentreaper/engine/proc"
	"agentreaper/engine/scan"
)

// Options say what to run, and what ends it. A limit of zero is no limit.
type Options struct {
	Command []string
	Grace   time.Duration // between TERM and KILL

	// Init forwards TERM, INT and HUP like any other signal, and outlives the parent. As PID 1 it is always so.
	Init          bool
	PrivateTmpdir bool

	WatchPIDs  []int
	WatchPaths []string

	Timeout          time.Duration
	Heartbeat        string
	HeartbeatTimeout time.Duration
	MaxMemory        uint64 // bytes

	// Say tells the user one line. It may block.
	Say func(line string)
}

// The exit statuses that are not the command's own. They are those of timeout(1).
const (
	statusLimit     = 124
	statusCannotRun = 126
	statusNotFound  = 127
	statusSignalled = 128
)

// guard is one run. Its signals are all sent, and its children all collected, by the goroutine that calls Run, so the
// command's PID and group are still the command's whenever they are used.
type guard struct {
	Options
	self     proc.ID
	parent   int
	family   *family
	command  *command
	terminal *terminal
	notices  *notices
	reader   func() (*reader, error)
	// ownFiles are the descriptors that the guard was started with.
	ownFiles []proc.Descriptor

	// children has its own channel, or a flood of exits would crowd out a TERM.
	signals, children chan os.Signal
	triggers          chan trigger
}

// Run runs the command, and returns the status to exit with. An error means that nothing was started. Run takes over
// the signals, children and standard streams of the process, which must exit when it returns. It does not return if
// Ctrl-C has ended the command.
func Run(options Options) (int, error) {
	options.Init = options.Init || os.Getpid() == 1
	g := &guard{
		Options: options, parent: os.Getppid(), notices: &notices{say: options.Say}, reader: sync.OnceValues(newReader),
		signals: make(chan os.Signal, 64), children: make(chan os.Signal, 1), triggers: make(chan trigger, 1),
	}
	status, err := g.run()
	g.notices.flush()
	// A shell ends its script or loop after Ctrl-C only if what it waited for has died of it.
	if status == statusSignalled+int(syscall.SIGINT) && g.command.status.Signaled() && g.terminal.fd >= 0 {
		dieOfInterrupt()
	}
	return status, err
}

func (g *guard) run() (int, error) {
	inherited := inheritedDescriptors()
	signal.Notify(g.children, syscall.SIGCHLD)
	g.catchSignals(1, lastStandardSignal)

	// The watches are left to end with the process: closing one of files takes the kernel tens of milliseconds.
	ctx := context.Background()
	var err error
	if g.family, err = newFamily(g.read); err != nil {
		return 0, err
	}
	if self, err := scan.Lookup(os.Getpid()); err == nil {
		g.self = self.ID
	}
	if err := g.watchOwners(ctx); err != nil {
		return 0, err
	}
	temp, err := makeTempFiles(g.self, g.PrivateTmpdir)
	if err != nil {
		return 0, err
	}
	defer temp.remove(g.notices)

	g.terminal = openTerminal(g.signals)
	if g.terminal.fd >= 0 {
		// The command asks for the terminal by being stopped, so it must not inherit these as ignored, as they are in
		// the $(...) of an interactive shell.
		signal.Notify(g.signals, syscall.SIGTTIN, syscall.SIGTTOU)
		if leadsGroup() {
			// A shell's job does not ignore this, and an early Ctrl-Z would suspend the guard without the command.
			signal.Notify(g.signals, syscall.SIGTSTP)
		}
	}
	if g.command, err = start(g.Command, temp.environment(), inherited, g.terminal); err != nil {
		g.terminal.restore(0, false)
		g.notices.add(fmt.Sprintf("cannot run %s: %v", mask.Text(g.Command[0]), err))
		return startStatus(err), nil
	}
	// Otherwise these are caught only now, so that the command has inherited them as they were.
	signal.Notify(g.signals, jobSignals...)
	// Catching the rest takes as long as a brief command runs.
	go g.catchSignals(lastStandardSignal+1, lastSignal)
	surviveReservedSignals()
	g.ownFiles, _ = scan.OwnFiles() // without them, a leftover that holds one is taken for a filter, and stopped later
	closeInherited(inherited)
	g.family.follow(ctx, g.command.ID, g.command.founder, temp.witness)
	g.watchLimits()
	if g.Init {
		_ = os.Chdir("/") // or the folder could not be unmounted once the command has left it
	}
	time.AfterFunc(warmUpAfter, func() { _, _ = g.reader() })

	cause := g.wait()
	g.command.companion.dismiss()
	g.shareKey()
	signal.Ignore(syscall.SIGTTOU) // or saying anything from the background could stop the teardown
	if cause.limit {
		g.notices.add(cause.what + ": stopping " + mask.Text(g.Command[0]))
	}
	g.tearDown(cause)
	g.terminal.restore(g.command.founder.PID, g.command.status.Signaled())
	if cause.limit {
		return statusLimit, nil
	}
	return g.command.exitStatus(), nil
}

// wait passes signals on and collects children until something calls for the teardown.
func (g *guard) wait() trigger {
	var (
		cause         trigger
		due           <-chan time.Time // set once there is a cause
		interruptedAt time.Time
	)
	for {
		select {
		case fired := <-g.triggers:
			// One Ctrl-C can end the guard's parent too, and which of the two is heard of first is a race.
			if !g.isOrphanOnTerminal() {
				return fired
			}
			if due == nil {
				cause, due = fired, time.After(max(signalDelay, g.Grace-time.Since(interruptedAt)))
			}
		case <-due:
			return cause
		case <-g.children:
			found := g.command.collect()
			if g.command.ended {
				return cmp.Or(cause, commandExited)
			}
			if g.shareKey() {
				interruptedAt = time.Now()
			}
			if found.stoppedBy != 0 {
				g.commandStopped(found.stoppedBy)
			}
		case caught := <-g.signals:
			number, _ := caught.(syscall.Signal)
			switch {
			case g.mayBeFromKeyboard(number):
				interruptedAt = time.Now()
				g.passKey(number)
				if due != nil {
					due = time.After(g.Grace)
				}
			case !g.Init && slices.Contains(endingSignals, caught):
				return trigger{what: "the guard was sent " + unix.SignalName(number)}
			default:
				g.forward(number)
			}
		}
	}
}
