package guard

import (
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"agentreaper/engine/proc"
	"agentreaper/engine/scan"
)

// usualPath is searched when there is no PATH.
const usualPath = "/usr/local/bin:/usr/bin:/bin"

const noGroup = -1

var errNotFound = errors.New("command not found")

// command is the process that the guard started. It is in a new process group, so that no signal reaches it both
// directly and through the guard.
type command struct {
	proc.ID
	// founder gave the group its number. It is the command itself or its first companion.
	founder   proc.ID
	companion companion

	ended  bool
	status syscall.WaitStatus
	// suspending is set from passing on a TSTP, or suspending the guard, until the next CONT.
	suspending bool
}

func start(args, environment []string, inherited []int, tty *terminal) (*command, error) {
	path, err := locate(args[0])
	if err != nil {
		return nil, err
	}
	c := new(command)
	// The command leads a group only if it would have with no guard, because a leader may not start a session. setsid(1)
	// never does: it would fork and exit, and what it was to run would be stopped as a leftover.
	if !leadsGroup() || filepath.Base(path) == "setsid" {
		c.companion.join(0, inherited)
	}
	attributes := &syscall.ProcAttr{Env: environment, Files: []uintptr{0, 1, 2}, Sys: &syscall.SysProcAttr{Setpgid: true, Pgid: c.companion.pid}}
	if tty.wanted && tty.heldBy(unix.Getpgrp()) {
		attributes.Sys.Foreground, attributes.Sys.Ctty = true, tty.fd
		tty.noteLoan()
	}
	pid, err := syscall.ForkExec(path, args, attributes)
	if errors.Is(err, syscall.ENOEXEC) { // a script with no #! line
		pid, err = syscall.ForkExec("/bin/sh", append([]string{"sh", path}, args[1:]...), attributes)
	}
	if err != nil {
		c.companion.kill()
		return nil, err
	}
	c.ID = identify(pid)
	c.founder = c.ID
	if c.companion.pid != 0 {
		c.founder = identify(c.companion.pid)
	}
	if !tty.lent {
		c.companion.kill()
	}
	return c, nil
}

func leadsGroup() bool { return unix.Getpgrp() == os.Getpid() }

func identify(pid int) proc.ID {
	if p, err := scan.Lookup(pid); err == nil {
		return p.ID
	}
	return proc.ID{PID: pid}
}

// group is the process group that the command is in now, or noGroup. The one that it began in may have emptied, and its
// number be a stranger's.
func (c *command) group() int {
	if group, err := unix.Getpgid(c.PID); err == nil && !c.ended && group != unix.Getpgrp() {
		return group
	}
	return noGroup
}

// signalGroup signals the command's group or, if it has none apart from the guard's, the command alone.
func (c *command) signalGroup(number syscall.Signal) {
	if group := c.group(); group > 1 {
		_ = syscall.Kill(-group, number)
	} else if !c.ended {
		_ = syscall.Kill(c.PID, number)
	}
}

// locate searches PATH as a shell does. exec.LookPath cannot tell a file that may not be run from none at all.
func locate(name string) (string, error) {
	if strings.Contains(name, "/") {
		return name, nil
	}
	folders, isSet := os.LookupEnv("PATH")
	if !isSet {
		folders = usualPath
	}
	failure := errNotFound
	for folder := range strings.SplitSeq(folders, ":") {
		path := filepath.Join(folder, name)
		if info, err := os.Stat(path); err == nil && !info.IsDir() {
			if failure = unix.Access(path, unix.X_OK); failure == nil {
				return path, nil
			}
		}
	}
	return "", failure
}

func startStatus(err error) int {
	if errors.Is(err, errNotFound) || errors.Is(err, syscall.ENOENT) {
		return statusNotFound
	}
	return statusCannotRun
}

// collection is what one round of waiting found.
type collection struct {
	exits     int
	childless bool
	stoppedBy syscall.Signal // if the command has just been stopped
}

// collect waits for every child that has ended, the command or an adopted orphan, without blocking.
func (c *command) collect() (found collection) {
	for {
		var status syscall.WaitStatus
		pid, err := syscall.Wait4(-1, &status, syscall.WNOHANG|syscall.WUNTRACED, nil)
		// WaitStatus.Stopped is false for SIGSTOP on macOS.
		gone, isCommand := status.Exited() || status.Signaled(), pid == c.PID && !c.ended
		switch {
		case errors.Is(err, syscall.EINTR):
		case pid <= 0:
			found.childless = errors.Is(err, syscall.ECHILD)
			return found
		case pid == c.companion.pid:
			c.companion.note(status)
		case gone:
			found.exits++
			if isCommand {
				c.ended, c.status = true, status
			}
		case isCommand:
			found.stoppedBy = syscall.Signal(status >> 8 & 0xff)
		}
	}
}

func (c *command) exitStatus() int {
	switch {
	case !c.ended:
		return statusSignalled + int(syscall.SIGKILL)
	case c.status.Signaled():
		return statusSignalled + int(c.status.Signal())
	default:
		return c.status.ExitStatus()
	}
}

// inheritedDescriptors lists those above stderr that the command will inherit in turn.
func inheritedDescriptors() []int {
	folder, err := os.Open(descriptorFolder)
	if err != nil {
		return nil // without the list, they only stay open for longer
	}
	defer folder.Close()
	// os.ReadDir also asks what each is, which macOS refuses for a kqueue.
	names, _ := folder.Readdirnames(0)
	var inherited []int
	for _, name := range names {
		if fd, _ := strconv.Atoi(name); fd > unix.Stderr {
			if flags, err := unix.FcntlInt(uintptr(fd), unix.F_GETFD, 0); err == nil && flags&unix.FD_CLOEXEC == 0 {
				inherited = append(inherited, fd)
			}
		}
	}
	return inherited
}

// closeInherited drops the guard's copies of all but stderr, so that when the command closes a pipe, the far end sees it.
func closeInherited(inherited []int) {
	if null, err := unix.Open(os.DevNull, unix.O_RDWR|unix.O_CLOEXEC, 0); err == nil {
		_, _ = unix.Dup2(null, unix.Stdin), unix.Dup2(null, unix.Stdout)
		inherited = append(inherited, null)
	}
	for _, fd := range inherited {
		_ = unix.Close(fd)
	}
}
