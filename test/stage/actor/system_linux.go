package main

import (
	"fmt"
	"os"
	"os/signal"
	"strconv"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"agentreaper/engine/proc"
)

// recordedStart is a process's start as Claude Code writes it in its session record.
func recordedStart(p *proc.Process) string { return strconv.FormatUint(p.Start, 10) }

func adoptOrphans() error { return unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) }

// leadNamespace runs command, collects every orphan, and exits as the command does.
func leadNamespace(command []string) error {
	if os.Getpid() != 1 {
		return fmt.Errorf("process %d leads no namespace", os.Getpid())
	}
	if err := unix.Mount("", "/", "", unix.MS_REC|unix.MS_PRIVATE, ""); err != nil {
		return fmt.Errorf("make the mounts private: %w", err)
	}
	if err := unix.Mount("proc", "/proc", "proc", unix.MS_NOSUID|unix.MS_NODEV|unix.MS_NOEXEC, ""); err != nil {
		return fmt.Errorf("mount /proc: %w", err)
	}
	child, err := syscall.ForkExec(command[0], command, &syscall.ProcAttr{Env: os.Environ(), Files: []uintptr{0, 1, 2}})
	if err != nil {
		return err
	}
	signal.Notify(make(chan os.Signal, 1), os.Interrupt) // Ctrl-C is for the command
	for {
		var status syscall.WaitStatus
		if pid, _ := syscall.Wait4(-1, &status, 0, nil); pid == child {
			// The keepers of a command that failed have yet to remove their folders, and would end with this process.
			time.AfterFunc(10*time.Second, func() { os.Exit(status.ExitStatus()) })
			collectChildren()
			os.Exit(status.ExitStatus())
		}
	}
}
