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

const (
	// DataGrace is the least that a tree that holds data is given between TERM and KILL.
	DataGrace = 30 * time.Second
	// killWait is how long a process may outlast SIGKILL, as one stuck on a dead mount does, before it is reported.
	killWait = 2 * time.Second
	// The pause between rounds doubles from the shortest to the longest for as long as nothing happens.
	shortestPause, longestPause = time.Millisecond, 100 * time.Millisecond
)

// Tree is processes that are stopped together, each parent before its children.
type Tree struct {
	Members   []*proc.Process
	HoldsData bool // a sudden end could damage what it stores
}

// Outcome is what became of one tree.
type Outcome struct {
	// Ended holds the last signal that each process that has gone was sent. One that ended by itself first is absent.
	Ended map[proc.ID]syscall.Signal
	// Survivors could not be ended.
	Survivors []proc.ID
}

// All ends trees that were found in snapshot, side by side, along with whatever they fork meanwhile. Each process gets
// TERM and CONT, and KILL after the grace. Parents go first, and a child waits for a parent that might take its end as
// the cue for a next step. So a tree can take up to twice the grace.
func All(snapshot *proc.Snapshot, trees []Tree, grace time.Duration) []Outcome {
	return run(trees, grace, false, groupsOf(snapshot, trees), offspring(snapshot, trees))
}

// TearDown is All for a guard, whose command is expected to clean up after itself. Shells get the whole grace to run
// their traps, so their children do not wait, and one grace is all that a tree takes. Between rounds, newcomers is
// asked for the processes that have joined each tree. It may repeat those that it has named before.
func TearDown(trees []Tree, grace time.Duration, newcomers func() [][]*proc.Process) []Outcome {
	return run(trees, grace, true, nil, newcomers)
}

func run(trees []Tree, grace time.Duration, runTraps bool, groups map[int]group, newcomers func() [][]*proc.Process) []Outcome {
	began, byPID := time.Now(), map[int]*member{}
	endings := make([]ending, len(trees))
	for i, tree := range trees {
		e := &endings[i]
		*e = ending{grace: grace, runTraps: runTraps, groups: groups, byPID: byPID, byInput: map[uint64][]*member{}}
		if tree.HoldsData {
			e.grace = max(grace, DataGrace)
		}
		e.limit = began.Add(e.grace)
		if !runTraps {
			e.limit = e.limit.Add(e.grace)
		}
		e.admit(tree.Members)
	}
	for pause := shortestPause; ; pause = min(2*pause, longestPause) {
		for i := range endings {
			endings[i].forgetEnded()
		}
		// The table is read after the check, so that a child forked just before its parent ended is seen.
		for i, born := range newcomers() {
			endings[i].admit(born)
		}
		waiting := false
		for i := range endings {
			if endings[i].advance(time.Now()) {
				pause = shortestPause
			}
			waiting = waiting || endings[i].isWorthWaitingFor()
		}
		if !waiting {
			break
		}
		time.Sleep(pause)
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
	grace    time.Duration
	runTraps bool
	// limit is when all that is left gets KILL, whether or not it has had its grace.
	limit time.Time
	// killedAt is when that was done, which on a machine that is short of memory can be long after the limit.
	killedAt time.Time
	groups   map[int]group
	// byPID holds the members of all trees, since a parent may be in another.
	byPID       map[int]*member
	byInput     map[uint64][]*member // by the pipe on their stdin
	all, living []*member
	started     bool
}

func (e *ending) admit(processes []*proc.Process) {
	for _, p := range processes {
		if known := e.byPID[p.PID]; known == nil || known.ID != p.ID {
			m := &member{Process: p, tree: e, group: e.groups[p.Group], shell: !e.runTraps && IsShell(p)}
			e.byPID[p.PID], e.all, e.living = m, append(e.all, m), append(e.living, m)
			if input := p.File(0); input.Kind == proc.Pipe && input.Handle != 0 {
				e.byInput[input.Handle] = append(e.byInput[input.Handle], m)
			}
		}
	}
}

func (e *ending) forgetEnded() {
	e.living = slices.DeleteFunc(e.living, func(m *member) bool {
		m.ended = !Alive(m.ID)
		return m.ended
	})
}

func (e *ending) isWorthWaitingFor() bool {
	return len(e.living) > 0 && (e.killedAt.IsZero() || time.Since(e.killedAt) < killWait)
}

func (e *ending) outcome() Outcome {
	e.forgetEnded()
	outcome := Outcome{Ended: map[proc.ID]syscall.Signal{}}
	for _, m := range e.all {
		if !m.ended {
			outcome.Survivors = append(outcome.Survivors, m.ID)
		} else if m.sent != 0 {
			outcome.Ended[m.ID] = m.sent
		}
	}
	return outcome
}
