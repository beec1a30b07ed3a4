// Package stop ends process trees. It signals by identity, never a bare PID or a whole group.
package stop

import (
	"errors"
	"slices"
	"syscall"
	"time"

	"agentreaper/engine/proc"
	"agentreaper/engine/scan"
)

// killWait is how long a process may outlast SIGKILL, as one stuck on a dead mount does, before it is reported.
const killWait = 2 * time.Second

// Outcome is what became of one tree.
type Outcome struct {
	// Ended holds the last signal that each process that has gone was sent. One that ended by itself first is absent.
	Ended map[proc.ID]syscall.Signal
	// Survivors could not be ended.
	Survivors []proc.ID
}

// Trees ends all trees within one grace period: TERM and CONT, children first, then KILL for what is left. Each tree
// lists parents before their children. Between rounds, newcomers is asked for processes that have joined each tree;
// it may repeat those that it has named before.
func Trees(trees [][]proc.ID, grace time.Duration, newcomers func() [][]proc.ID) []Outcome {
	endings := make([]ending, len(trees))
	for i, tree := range trees {
		endings[i] = ending{sent: map[proc.ID]syscall.Signal{}}
		endings[i].admit(tree, syscall.SIGTERM)
	}
	began := time.Now()
	for pause := time.Millisecond; ; pause = min(2*pause, 100*time.Millisecond) {
		waited, signal := time.Since(began), syscall.SIGTERM
		if waited >= grace {
			signal = syscall.SIGKILL
		}
		left := 0
		for i := range endings {
			left += endings[i].press(signal)
		}
		// The table is read after the check, so that a child forked with a parent's last breath is seen.
		for i, tree := range newcomers() {
			left += endings[i].admit(tree, signal)
		}
		if left == 0 || waited >= grace+killWait {
			break
		}
		if signal == syscall.SIGKILL {
			pause = min(pause, 5*time.Millisecond)
		}
		time.Sleep(min(pause, max(grace-time.Since(began), 5*time.Millisecond)))
	}
	outcomes := make([]Outcome, len(endings))
	for i := range endings {
		outcomes[i] = endings[i].outcome()
	}
	return outcomes
}

// Alive reports whether a process still runs. One that cannot be read is taken to.
func Alive(id proc.ID) bool {
	p, err := scan.Lookup(id.PID)
	if err != nil {
		return !errors.Is(err, scan.ErrGone)
	}
	return p.ID == id && !p.Zombie
}

// ending is the progress of one tree.
type ending struct {
	living []proc.ID
	sent   map[proc.ID]syscall.Signal // zero for a process that no signal reached
}

// admit signals those of tree that are new, and returns how many they are.
func (e *ending) admit(tree []proc.ID, signal syscall.Signal) int {
	before := len(e.living)
	for _, id := range slices.Backward(tree) {
		if _, seen := e.sent[id]; !seen {
			e.sent[id] = 0
			e.living = append(e.living, id)
			e.send(id, signal)
		}
	}
	return len(e.living) - before
}

// press forgets those that have ended, makes sure that the others have had signal, and returns how many they are.
func (e *ending) press(signal syscall.Signal) int {
	e.living = slices.DeleteFunc(e.living, func(id proc.ID) bool { return !Alive(id) })
	for _, id := range e.living {
		if e.sent[id] != signal {
			e.send(id, signal)
		}
	}
	return len(e.living)
}

func (e *ending) send(id proc.ID, signal syscall.Signal) {
	if Signal(id, signal) != nil {
		return
	}
	e.sent[id] = signal
	if signal == syscall.SIGTERM {
		// A stopped process acts on TERM only once it runs. If this fails, KILL follows anyway.
		_ = Signal(id, syscall.SIGCONT)
	}
}

func (e *ending) outcome() Outcome {
	outcome := Outcome{Ended: e.sent, Survivors: slices.DeleteFunc(e.living, func(id proc.ID) bool { return !Alive(id) })}
	for _, id := range outcome.Survivors {
		delete(outcome.Ended, id)
	}
	for id, signal := range outcome.Ended {
		if signal == 0 {
			delete(outcome.Ended, id)
		}
	}
	return outcome
}
