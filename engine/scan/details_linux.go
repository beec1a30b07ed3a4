package scan

import (
	"bytes"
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
		if size += n; size < len(data) || size >= limit {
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

func (*procfs) command(p *proc.Process) error {
	// An upgrade replaces the file under a running program, which is still that program.
	exe, _ := linkIn(p.PID, "exe")
	p.Exe = strings.TrimSuffix(exe, deletedSuffix)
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
	})
}

func (*procfs) folder(p *proc.Process) error {
	cwd, err := linkIn(p.PID, "cwd")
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
	switch ours, _ := ownNamespaces(); {
	case namespace != ours:
		p.Launch = proc.Contained
	case p.Env[systemdVariable] == strconv.Itoa(p.PID):
		p.Launch = proc.Service
	}
	return err
}
