// Package proc is the portable model of a machine's processes: plain data, with no access to the system.
package proc

import (
	"cmp"
	"strings"
	"time"

	"agentreaper/engine/agents"
	"agentreaper/engine/catalog"
)

// ID names one process within one boot. A PID alone does not, because the kernel reuses it.
type ID struct {
	PID int `json:"pid"`
	// Start is the kernel's own stamp of the process's birth: clock ticks since boot on Linux, a serial number on macOS.
	Start uint64 `json:"start"`
}

// Compare orders processes from the oldest to the newest.
func (id ID) Compare(other ID) int {
	return cmp.Or(cmp.Compare(id.Start, other.Start), cmp.Compare(id.PID, other.PID))
}

// Device is a terminal's device number. Zero is no terminal.
type Device uint64

// Fact is a set of the details that cost a system call or more per process, and so are read only on demand.
type Fact uint16

// The details of a process.
const (
	Command     Fact = 1 << iota // Exe, Args and Program
	Environment                  // Env and EnvHidden
	Usage                        // CPU and Memory
	Folder                       // Cwd and CwdDeleted
	Launcher                     // Launch
	Descriptors                  // Files and Window
	Work                         // Counters
	OwnRecord                    // Record
	Stdio                        // Channels
)

// Launch is what the system says about how a process came to be.
type Launch uint8

// The ways in which a process is launched.
const (
	Ordinary     Launch = iota
	Service             // launchd or systemd started this very process
	MaybeService        // macOS before 15.4 shows a launchd job and an orphan that called exec alike
	Contained           // it is in another PID namespace, where the PIDs in its variables mean something else
)

// Process is one row of the process table, and whatever details have been read of it.
type Process struct {
	ID
	Parent  int
	Group   int
	Session int
	UID     int    // effective; -1 if it cannot be told
	Name    string // the kernel's short name for it
	TTY     Device // its controlling terminal
	Started time.Time
	Threads int // counted only on Linux
	Stopped bool
	Exiting bool // it has begun to end, and its details are going
	Zombie  bool
	System  bool // part of the kernel

	// Refused says that a sandbox around this program hides all but the row. Its Start is then zero.
	Refused bool
	// Foreground says that its group is the one that its terminal listens to.
	Foreground bool

	// Known are the details that were read, and Failed those that could not be. The rest were not asked for.
	Known, Failed Fact
	// Gone says that it ended before a detail could be read.
	Gone bool

	Exe     string // empty if the file has gone
	Args    []string
	Program catalog.Program

	Env       map[string]string // only the marker variables
	EnvHidden bool              // the system withholds it, or the process has overwritten it
	StartedIn string            // the PWD that it was given, which is out of date if no shell started it

	CPU    time.Duration // used since it started
	Memory uint64        // the footprint on macOS, the resident size on Linux

	Counters Counters

	Cwd        string
	CwdDeleted bool

	Launch Launch
	Files  []Descriptor
	// Channels are the pipes and sockets on its stdio, for the price of three descriptors. Their links may be unknown.
	Channels []Descriptor
	Window   Window
	Record   *agents.Record // nil if it is no agent, or keeps none
}

// Knows reports whether all of facts were read.
func (p *Process) Knows(facts Fact) bool { return p.Known&facts == facts }

// Unasked returns those of facts that nobody has tried to read yet.
func (p *Process) Unasked(facts Fact) Fact { return facts &^ (p.Known | p.Failed) }

// LeadsSession reports whether the process called setsid, or was started that way.
func (p *Process) LeadsSession() bool { return p.Session == p.PID }

// IsAgent reports whether the process is an agent or an agent's supervisor, and not merely a launcher that names one.
func (p *Process) IsAgent() bool {
	return !p.Program.Wrapper && (p.Program.Kind == catalog.Agent || p.Program.Kind == catalog.Supervisor)
}

// UnmaskedLine is the command line that patterns are matched against. It may hold secrets: never show or store it.
func (p *Process) UnmaskedLine() string { return strings.Join(p.Args, " ") }

// File returns the descriptor numbered fd. One that is not open has the kind Closed.
func (p *Process) File(fd int) Descriptor {
	for _, file := range p.Files {
		if file.FD == fd {
			return file
		}
	}
	return Descriptor{FD: fd, Kind: Closed}
}
