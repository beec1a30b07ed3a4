// Package job divides the user's processes into jobs, and tells whose each is, where it works and what it listens on.
// It is pure: all that it learns of the machine comes through Case.
package job

import (
	"net/netip"
	"time"

	"agentreaper/engine/proc"
	"agentreaper/engine/verdict"
)

// Kind is what sort of thing a job is. The values are public: they appear in JSON output.
type Kind string

// The kinds of job.
const (
	Agent     Kind = "agent"     // an agent's own processes, or those of its daemon
	Server    Kind = "server"    // what an agent started as a server
	Task      Kind = "task"      // one command of an agent
	Detached  Kind = "detached"  // a tree whose parent has gone
	Program   Kind = "program"   // what a person's shell, an app or a daemon runs
	Shell     Kind = "shell"     // a shell that a person types in
	App       Kind = "app"       // an editor, a browser, a terminal
	Daemon    Kind = "daemon"    // a shared daemon
	Container Kind = "container" // one with no living client. Its one member is a stand-in, which is in no snapshot
	Foreign   Kind = "foreign"   // one process of another user, or of the system
)

// OwnerKind is who answers for a job. The values are public: they appear in JSON output.
type OwnerKind string

// The kinds of owner.
const (
	ByAgent      OwnerKind = "agent"
	ByEndedAgent OwnerKind = "ended-agent"
	ByService    OwnerKind = "service"
	ByUser       OwnerKind = "user"
)

// Owner is whose a job is. An agent that no other agent started is its own.
type Owner struct {
	Kind  OwnerKind
	Agent string // the agent's type
	Run   string // the session or thread, if variables show it
	// Process is the root of the living agent's job. Under a daemon it is the session that the work is for, or the
	// daemon if that cannot be told. It is nil if an agent may live, but none is known.
	Process *proc.Process
	// Runner is the root of the agent's job that really started it: the daemon, or else Process.
	Runner *proc.Process
	// Guessed says that Process is only the likeliest of several.
	Guessed bool
	// Hook says that a hook of the agent detached it, so that it may serve other sessions too.
	Hook bool
}

// Job is one thing that somebody started.
type Job struct {
	Kind Kind
	// Members are its processes, the root first and each parent before its children. No other job has any of them.
	Members []*proc.Process
	// Name and Command are as the user would type them, with secrets masked: "vite" and "npm run dev".
	Name, Command string
	Owner         Owner
	Place         Place
	Ports         []Port // in the order of their numbers

	// Finding is the verdict on it, and never nil. That of an agent also holds the servers and commands below it.
	Finding *verdict.Finding
	// Next is what happens to it if nobody acts, and ReadyIn how soon. A job goes with a leftover agent that runs it.
	Next    verdict.Next
	ReadyIn time.Duration
	// Spared says why the whitelist or a keep spares it, and Untouchable why not even a person may stop it from here.
	// Each is a sentence, or empty.
	Spared, Untouchable string
	// Kept says that the user has spared it until it exits.
	Kept bool

	// CPUPercent is its recent share of one core, and Memory counts no shared page twice. Both are zero until measured.
	CPUPercent float64
	Memory     uint64

	origin verdict.Origin
}

// Root is the top of the job. Its identity names the job from one look to the next.
func (j *Job) Root() *proc.Process { return j.Members[0] }

// Targets are the processes that an action on the job covers.
func (j *Job) Targets() []proc.ID { return proc.IDs(j.Finding.Members) }

// IsHost reports whether the job is there to run others, for people or agents who may come back to it.
func (j *Job) IsHost() bool {
	return j.Kind == Agent || j.Kind == Shell || j.Kind == App || j.Kind == Daemon
}

// WorksUnder reports whether the job works in a folder or below it, even if that has been deleted.
func (j *Job) WorksUnder(folder string) bool {
	return proc.IsUnder(j.Place.Folder, folder) || proc.IsUnder(j.Root().Cwd, folder)
}

// PortNumbers lists the numbers of its ports.
func (j *Job) PortNumbers() []int {
	numbers := make([]int, len(j.Ports))
	for i, port := range j.Ports {
		numbers[i] = port.Number
	}
	return numbers
}

// Port is a TCP port that a job listens on.
type Port struct {
	Number    int
	Addresses []netip.Addr
	Holder    *proc.Process
	Job       *Job
	// Container is the name of the container that publishes it, if one does. Holder is then its client or its stand-in.
	Container string
	// Clients are those outside the job that are connected now, each once.
	Clients []Client
}

// Client is a program that is connected to a port.
type Client struct {
	Process *proc.Process // nil if it is on another machine, or is not the user's
	Name    string        // the program's, or else the address that it connects from
}
