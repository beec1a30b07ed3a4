// Package shield works out which processes a shell command would signal by name, pattern or port, and whether an agent
// may do that. It runs no part of the command: it plays the shell and the usual tools on a snapshot. What it cannot
// work out reaches nothing, so that a doubt lets the command through.
package shield

import (
	"strings"

	"agentreaper/engine/proc"
)

// Command is a command that an agent is about to run.
type Command struct {
	Text string
	// Mac chooses macOS's tools, which match differently from Linux's.
	Mac bool
	// Variables are those that its shell starts with, as far as they are known.
	Variables map[string]string
}

// Machine is what the command would see.
type Machine struct {
	Snapshot *proc.Snapshot
	// Read fills in details of the snapshot's processes.
	Read func(proc.Fact, ...*proc.Process)
	// Listeners may be called any number of times.
	Listeners func() []proc.Listener
	// Agent is the process that starts the command's shell.
	Agent *proc.Process
	// SharesGroup says that the shell would be in the agent's process group, which `kill 0` then reaches.
	SharesGroup bool
}

// Hit is a process of the user's that a command would signal.
type Hit struct {
	Process *proc.Process
	// Kind is the kind of command, such as "pkill" or "kill fed by lsof". It is never taken from the command's text.
	Kind string
}

// Processes returns those of hits.
func Processes(hits []Hit) []*proc.Process {
	processes := make([]*proc.Process, len(hits))
	for i, hit := range hits {
		processes[i] = hit.Process
	}
	return processes
}

// MaySignal reports whether the command could signal anything but PIDs that it was given. It looks at no process.
func (c Command) MaySignal() bool {
	// Quotes and backslashes can split a tool's name without changing it.
	plain := strings.NewReplacer(`"`, "", `'`, "", `\`, "").Replace(c.Text)
	if !strings.Contains(plain, "kill") && !strings.Contains(plain, "fuser") {
		return false
	}
	return c.play(nil).needsMachine
}

// Reach returns the processes that the command would signal, each once.
func (c Command) Reach(m Machine) []Hit { return c.play(&m).hits }

// These bound the work that one command can cause. Past them, the rest of it is a doubt.
const (
	mostSteps      = 50_000
	deepestNesting = 40
	longestScript  = 256 << 10
	longestText    = 16 << 20
)

// play is one playing of a command, which all of its shells share.
type play struct {
	Command
	// machine is nil in a rehearsal, which only finds out whether one is needed.
	machine      *Machine
	needsMachine bool
	// lookers are the program that looks, its shells and their timer, which will have gone when the command runs.
	lookers map[*proc.Process]bool

	hits []Hit
	hit  map[proc.ID]bool
	// muted is above zero in a branch that may have been meant to spare what it would reach.
	muted int
	// startedJob says that the command has put something in the background, which no snapshot shows yet.
	startedJob bool
	// loadedVariables says that the command has set variables that it does not name, as `source .env` does.
	loadedVariables bool
	// scriptFoundBy is set in a script that was put together from what a tool found, whose PIDs only look literal.
	scriptFoundBy string
	files         map[string]text // what it has written
	steps         int
	depth         int
}

func (c Command) play(m *Machine) *play {
	p := &play{Command: c, machine: m, hit: map[proc.ID]bool{}, files: map[string]text{}}
	if m != nil {
		p.lookers = map[*proc.Process]bool{}
		for hook := m.Snapshot.ByPID(m.Snapshot.Self); hook != nil && hook != m.Agent && !p.lookers[hook]; hook = m.Snapshot.ParentOf(hook) {
			p.lookers[hook] = true
		}
		for _, beside := range m.Snapshot.Processes {
			if p.lookers[m.Snapshot.ParentOf(beside)] {
				p.lookers[beside] = true
			}
		}
	}
	s := &shell{play: p, variables: map[string]text{}, in: &text{}, out: &output{}}
	s.script(c.Text)
	return p
}

// signal notes that processes would be signalled. Another user's are not this user's to lose.
func (p *play) signal(kind string, processes []*proc.Process) {
	for _, target := range processes {
		if p.muted == 0 && !p.hit[target.ID] && p.machine.Snapshot.Owns(target) {
			p.hit[target.ID], p.hits = true, append(p.hits, Hit{target, kind})
		}
	}
}

// spend counts work, and reports whether there may be more.
func (p *play) spend(steps int) bool {
	p.steps += steps
	return p.steps < mostSteps
}
