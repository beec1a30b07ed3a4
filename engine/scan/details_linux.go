package scan

import (
	"bytes"
	"errors"
	"os"
	"strconv"
	"strings"
	"sync"

	"golang.org/x/sys/unix"

	"agentreaper/engine/proc"
)

// The most that is read of a command line and of an environment. Linux allows megabytes of each.
const commandLimit, environmentLimit = 128 << 10, 2 << 20

// systemdVariable holds the PID of the very process that systemd started.
const systemdVariable = "SYSTEMD_EXEC_PID"

const deletedSuffix = " (deleted)"

var buffers = sync.Pool{New: func() any { return new(make([]byte, 16<<10)) }}

// readIn hands use up to limit bytes of a process's file. They are valid only during the call.
func readIn(pid int, name string, limit int, use func([]byte)) error {
	fd, err := openIn(pid, name)
	if err != nil {
		return err
	}
	defer unix.Close(fd)
	buffer := buffers.Get().(*[]byte)
	defer buffers.Put(buffer)
	for data, size := *buffer, 0; ; data = append(data, make([]byte, len(data))...) {
		n, err := unix.Read(fd, data[size:])
		if err != nil {
			return goneOr(err)
		}
		// These files fill the buffer if they can, so a short read is the end.
		size += n
		if size < len(data) || size >= limit {
			use(data[:size])
			return nil
		}
	}
}

func readLink(folder int, name string) (string, error) {
	var buffer [unix.PathMax]byte
	n, err := unix.Readlinkat(folder, name, buffer[:])
	if err != nil {
		return "", goneOr(err)
	}
	return string(buffer[:n]), nil
}

func linkIn(pid int, name string) (string, error) {
	folder, err := procFolder()
	if err != nil {
		return "", err
	}
	return readLink(folder, pathIn(pid, name))
}

// Executable returns the file of the program that a process runs, or nothing if that cannot be read.
func Executable(pid int) string {
	// An upgrade replaces the file under a running program, which is still that program.
	exe, _ := linkIn(pid, "exe")
	return strings.TrimSuffix(exe, deletedSuffix)
}

func (*procfs) command(p *proc.Process) error {
	p.Exe = Executable(p.PID)
	err := readIn(p.PID, "cmdline", commandLimit, func(data []byte) {
		if data = bytes.TrimRight(data, "\x00"); len(data) > 0 {
			p.Args = strings.Split(string(data), "\x00")
		}
	})
	if err == nil && p.Args == nil {
		return ErrGone // only a process on its way out, or in the middle of exec, has no arguments
	}
	return err
}

func (*procfs) environment(p *proc.Process, wanted func([]byte) bool) error {
	return readIn(p.PID, "environ", environmentLimit, func(data []byte) {
		p.Env, p.EnvHidden = pickVariables(data, wanted)
		p.StartedIn = startedIn(data)
	})
}

var errBadIO = errors.New("malformed /proc/PID/io")

func (f *procfs) work(p *proc.Process) error {
	r, err := f.current(p)
	if err != nil {
		return err
	}
	asleep := f.asleep(p) != nil
	if asleep && r.counters != nil {
		p.Counters = *r.counters
		return nil
	}
	p.Counters, err = readWrites(p.PID)
	p.Counters.Collected, p.Counters.Ran = r.childFaults, uint64(runningTime(p.PID))
	if asleep && err == nil {
		r.counters = new(p.Counters)
	}
	return err
}

// readWrites returns the counters of a process's writes. A kernel can be built without them.
func readWrites(pid int) (counters proc.Counters, err error) {
	whole := true
	err = readIn(pid, "io", 1024, func(data []byte) {
		field := func(name string) uint64 {
			_, rest, _ := bytes.Cut(data, []byte("\n"+name+": "))
			digits, _, _ := bytes.Cut(rest, []byte{'\n'})
			value, ok := decimal(digits)
			whole = whole && ok
			return value
		}
		counters = proc.Counters{Written: field("wchar"), WriteCalls: field("syscw"), Stored: field("write_bytes")}
	})
	if !whole {
		return proc.Counters{}, errBadIO
	}
	return counters, err
}

// windowOwners has nothing to add: here a window is a connection to the display, which the descriptors show.
func (*procfs) windowOwners() (map[int]bool, error) { return map[int]bool{}, nil }

func (f *procfs) folder(p *proc.Process) error {
	cwd, err := f.folderLink(p)
	p.Cwd, p.CwdDeleted = strings.CutSuffix(cwd, deletedSuffix)
	return err
}

var ownNamespaces = sync.OnceValues(func() (pids, network string) {
	pids, _ = linkIn(os.Getpid(), "ns/pid")
	network, _ = linkIn(os.Getpid(), "ns/net")
	return pids, network
})

func (*procfs) launcher(p *proc.Process) error {
	namespace, err := linkIn(p.PID, "ns/pid")
	ours, _ := ownNamespaces()
	switch {
	case namespace != ours:
		p.Launch = proc.Contained
	case p.Env[systemdVariable] == strconv.Itoa(p.PID):
		p.Launch = proc.Service
	}
	return err
}
