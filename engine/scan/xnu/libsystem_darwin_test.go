package xnu_test

import (
	"bytes"
	"errors"
	"net"
	"os"
	"slices"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"agentreaper/engine/proc"
	"agentreaper/engine/scan/xnu"
)

// TestThisMac holds the running kernel's records against what this process knows of itself.
func TestThisMac(t *testing.T) {
	folder := t.TempDir()
	t.Chdir(folder)
	reader, err := xnu.Open()
	listener, listenErr := net.Listen("tcp", "127.0.0.1:0")
	near, far, pipeErr := os.Pipe()
	if err := errors.Join(err, listenErr, pipeErr); err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	defer near.Close()
	far.Close()

	var before, after unix.Rusage
	var hasPath bool
	self := table(t, reader, true)[os.Getpid()]
	id, _, identifyErr := reader.Identify(self.PID)
	session, sessionErr := unix.Getsid(0)
	if err := errors.Join(
		identifyErr, sessionErr, reader.Command(self), reader.Folder(self), reader.Launcher(self), reader.Descriptors(self),
		reader.Environment(self, func(data []byte) { hasPath = bytes.Contains(data, []byte("PATH=")) }),
		unix.Getrusage(unix.RUSAGE_SELF, &before), reader.Usage(self), unix.Getrusage(unix.RUSAGE_SELF, &after),
	); err != nil {
		t.Fatal(err)
	}
	if id != self.ID || self.Parent != os.Getppid() || self.Group != syscall.Getpgrp() || self.Session != session ||
		self.UID != os.Geteuid() || !slices.Equal(self.Args, os.Args) || !hasPath || self.Launch != proc.Ordinary {
		t.Errorf("identity %v, PATH %v, row %+v", id, hasPath, self)
	}
	got, _ := os.Stat(self.Cwd)
	if want, _ := os.Stat(folder); !os.SameFile(got, want) || self.CwdDeleted {
		t.Errorf("working in %q, deleted %v", self.Cwd, self.CwdDeleted)
	}
	// A wrong length of tick is out by a factor of 41.
	used := func(usage unix.Rusage) time.Duration { return time.Duration(usage.Utime.Nano() + usage.Stime.Nano()) }
	if self.CPU < used(before)/2 || self.CPU > 2*used(after) || self.Memory == 0 {
		t.Errorf("CPU %v, not about %v; memory %d", self.CPU, used(after), self.Memory)
	}
	expect(t, "a pipe with no writer", self.File(int(near.Fd())), proc.Pipe, proc.Broken)
	if !slices.ContainsFunc(self.Files, func(file proc.Descriptor) bool {
		return file.Link == proc.Listening && file.Local.String() == listener.Addr().String()
	}) {
		t.Errorf("no listener on %v in %+v", listener.Addr(), self.Files)
	}
}
