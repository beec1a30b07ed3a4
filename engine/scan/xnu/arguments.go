package xnu

import (
	"bytes"
	"errors"
	"path"
	"strings"
	"sync"
	"syscall"

	"agentreaper/engine/proc"
)

// commandLimit is the most that is kept of a command line. macOS allows a megabyte.
const commandLimit = 128 << 10

var errBadArguments = errors.New("malformed kern.procargs2")

// startup is what a process was given by exec, as far as it has left it alone.
type startup struct {
	path        []byte // as passed to exec, so perhaps relative
	arguments   []byte // separated by NULs
	environment []byte // the same; empty if the system withholds it
}

// decodeStartup splits kern.procargs2: a count, the path padded to 8 bytes, that many arguments, then the variables.
func decodeStartup(data record) (startup, error) {
	const countSize = 4
	if len(data) < countSize {
		return startup{}, errBadArguments
	}
	count, rest := data.i32(0), []byte(data[countSize:])
	end := bytes.IndexByte(rest, 0)
	if end < 0 || count < 0 {
		return startup{}, errBadArguments
	}
	s := startup{path: rest[:end]}
	rest = rest[min(padded(end+1), len(rest)):]
	after := rest
	for ; count > 0 && len(after) > 0; count-- {
		_, after, _ = bytes.Cut(after, []byte{0})
	}
	size := len(rest) - len(after)
	if title, others, _ := bytes.Cut(rest[:size], []byte{0}); isOverrun(s.path, title, others) {
		size = len(title)
	}
	s.arguments, s.environment = bytes.TrimRight(rest[:size], "\x00"), rest[size:]
	return s, nil
}

// isOverrun reports whether counting arguments has run on into the environment, with its secrets. That happens when
// a process has written a long title over its arguments, and so over the NULs between them.
func isOverrun(program, title, others []byte) bool {
	if others = bytes.Trim(others, "\x00"); len(others) == 0 || path.Base(string(title)) == path.Base(string(program)) {
		return false
	}
	for entry := range bytes.SplitSeq(others, []byte{0}) {
		if equals := bytes.IndexByte(entry, '='); equals <= 0 || entry[0] == '-' || bytes.ContainsAny(entry[:equals], " ?") {
			return false
		}
	}
	return true
}

var buffers = sync.Pool{New: func() any { return new(make([]byte, 32<<10)) }}

// readStartup hands use what is valid only during the call.
func (r *Reader) readStartup(pid int, use func(startup)) error {
	buffer := buffers.Get().(*[]byte)
	defer buffers.Put(buffer)
	name, data := []int32{ctlKern, kernProcArgs2, int32(pid)}, *buffer
	n, err := r.kernel.Sysctl(name, data)
	// A buffer that is too small is filled with the tail, and no error says so.
	if err == nil && n == len(data) {
		if n, err = r.kernel.Sysctl(name, nil); err == nil {
			data = make([]byte, n+1)
			n, err = r.kernel.Sysctl(name, data)
		}
	}
	if err != nil {
		return err
	}
	if n == len(data) {
		return errBadArguments
	}
	s, err := decodeStartup(data[:n])
	if err == nil {
		use(s)
	}
	return err
}

// Command fills in Exe and Args.
func (r *Reader) Command(p *proc.Process) error {
	p.Exe, p.Args = r.Executable(p.PID), nil
	err := r.readStartup(p.PID, func(s startup) {
		// An upgrade removes the file under a running program, which is still that program.
		if p.Exe == "" && bytes.HasPrefix(s.path, []byte{'/'}) {
			p.Exe = string(s.path)
		}
		if len(s.arguments) > 0 {
			p.Args = strings.Split(string(s.arguments[:min(len(s.arguments), commandLimit)]), "\x00")
		}
	})
	if err == nil && p.Args == nil {
		return errBadArguments
	}
	return r.goneOr(p, err)
}

// Executable returns the file of the program that a process runs, or nothing if it has gone.
func (r *Reader) Executable(pid int) string {
	exe := make([]byte, pathSize)
	n, _ := r.kernel.PIDPath(pid, exe) // a failure writes nothing
	return string(exe[:n])
}

// Environment hands use the NUL-separated variables, which are valid only during the call. There are none for a
// process whose environment the system withholds.
func (r *Reader) Environment(p *proc.Process, use func(variables []byte)) error {
	return r.goneOr(p, r.readStartup(p.PID, func(s startup) { use(s.environment) }))
}

// goneOr resolves EINVAL, which kern.procargs2 gives both for a process that has ended and for another user's.
func (r *Reader) goneOr(p *proc.Process, err error) error {
	if errors.Is(err, syscall.EINVAL) {
		if _, err := r.kernel.Getsid(p.PID); errors.Is(err, syscall.ESRCH) {
			return err
		}
	}
	return err
}
