package guard

import (
	"errors"
	"os"
	"slices"
	"syscall"

	"golang.org/x/sys/unix"
)

// companion is an idle cat in the command's process group. It founds the group for a command that must not lead it.
// While that group has the terminal, its death tells the guard of a Ctrl-C, which the guard could not otherwise hear.
type companion struct {
	pid   int // 0 if there is none
	input *os.File
	// heard is the key's signal that ended the last one, until the guard has acted on it.
	heard syscall.Signal
}

// join starts a companion in a group, or in a new one for 0. It is kept from holding the inherited descriptors open.
// Where there is no cat, the guard does without.
func (c *companion) join(group int, inherited []int) {
	c.dismiss()
	path := "/bin/cat"
	if unix.Access(path, unix.X_OK) != nil {
		path, _ = locate("cat")
	}
	null, err := os.OpenFile(os.DevNull, os.O_WRONLY, 0)
	if err != nil {
		return
	}
	defer null.Close()
	// The pipe ends it if the guard is killed.
	output, input, err := os.Pipe()
	if err != nil {
		return
	}
	defer output.Close()
	const closed = ^uintptr(0)
	files := slices.Repeat([]uintptr{closed}, slices.Max(append(inherited, unix.Stderr))+1)
	files[0], files[1], files[2] = output.Fd(), null.Fd(), null.Fd()
	attributes := &syscall.ProcAttr{Dir: "/", Files: files, Sys: &syscall.SysProcAttr{Setpgid: true, Pgid: group}}
	if c.pid, err = syscall.ForkExec(path, []string{"cat"}, attributes); err != nil {
		_ = input.Close()
		return
	}
	c.input = input
}

// note takes in what a wait has said about the companion.
func (c *companion) note(status syscall.WaitStatus) {
	if !status.Exited() && !status.Signaled() {
		_ = syscall.Kill(c.pid, syscall.SIGCONT) // a suspended one would hear nothing
		return
	}
	_ = c.input.Close()
	c.pid = 0
	if by := status.Signal(); by == syscall.SIGINT || by == syscall.SIGQUIT {
		c.heard = by
	}
}

// dismiss ends the companion by closing its input, as a KILL could overtake a Ctrl-C that is on its way.
func (c *companion) dismiss() {
	for c.pid != 0 {
		_ = c.input.Close()
		_ = syscall.Kill(c.pid, syscall.SIGCONT)
		var status syscall.WaitStatus
		if _, err := syscall.Wait4(c.pid, &status, syscall.WUNTRACED, nil); err == nil {
			c.note(status)
		} else if !errors.Is(err, syscall.EINTR) {
			c.pid = 0
		}
	}
}

// kill ends a companion that has nothing to listen for, without waiting for it to load.
func (c *companion) kill() {
	if c.pid != 0 {
		_ = syscall.Kill(c.pid, syscall.SIGKILL)
		c.dismiss()
	}
}
