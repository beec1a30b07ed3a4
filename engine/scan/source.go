// Package scan reads the machine's processes into a snapshot: a cheap pass over all, then details on demand.
package scan

import (
	"errors"
	"iter"
	"time"

	"agentreaper/engine/proc"
)

// ErrGone means that a process has ended.
var ErrGone = errors.New("the process has ended")

// source is what one operating system tells about processes. Each system's file provides it through newSource,
// along with these functions:
//
//	Now() (proc.Moment, error)
//	Lookup(pid int) (*proc.Process, error)    one row of the table, or ErrGone
//	Executable(pid int) string                the program's file, or empty
//	OSBuild() string                          changes when the system is updated
//
// A method that fills in a detail returns an error rather than a guess. It may be called for several processes at once.
type source interface {
	gauges

	// table returns a new row for every process, with no detail that the caller has not been told of in Known. Unless
	// fresh is set, a row may repeat an earlier reading of a process that shows no sign of change.
	table(fresh bool) ([]*proc.Process, error)
	lookup(pid int) (*proc.Process, error)

	// command fills in Exe and Args.
	command(p *proc.Process) error
	// environment fills in EnvHidden, and Env with the variables that wanted accepts.
	environment(p *proc.Process, wanted func(name []byte) bool) error
	usage(p *proc.Process) error
	// work fills in Counters.
	work(p *proc.Process) error
	folder(p *proc.Process) error
	// launcher fills in Launch. The environment has been read by then.
	launcher(p *proc.Process) error
	// descriptors fills in Files, but may leave the state of sockets to connections.
	descriptors(p *proc.Process) error
	// stdio fills in Channels.
	stdio(p *proc.Process) error
	// connections completes the sockets of processes whose descriptors were just read, from the system's own tables.
	connections(processes []*proc.Process) error
	// departedFor is how long connections goes on counting a TCP client that has left.
	departedFor() time.Duration
	// windowOwners returns the PIDs that have a window, on a system where no descriptor shows that.
	windowOwners() (map[int]bool, error)

	// sockets names the TCP and Unix sockets that a process holds, and reads nothing about its other descriptors.
	sockets(pid int) iter.Seq[socketName]
	// tcp lists the TCP sockets that listen or are connected. own are the user's processes.
	tcp(own []*proc.Process) ([]tcpSocket, error)
	// memoryShare is a process's memory, with each shared page divided among those that share it.
	memoryShare(p *proc.Process) (uint64, error)
	// farEnd names the other end of a connection, unless none of the user's processes can hold it.
	farEnd(connection proc.Descriptor) (socketName, bool)
}
