package main

import (
	"os"
	"path/filepath"
	"syscall"

	"golang.org/x/sys/unix"

	"agentreaper/engine/scan"
	"agentreaper/test/stage/script"
)

// startCheap starts the shell that plays a cheap part. Only a part with children needs an actor first, to start them.
func startCheap(s script.Script, how *os.ProcAttr) (*os.Process, error) {
	if len(s.Children) > 0 {
		return os.StartProcess(filepath.Join(s.World(), "bin", "actor"), s.Args, how)
	}
	child, err := os.StartProcess(s.Exe, s.Args, how)
	if err != nil {
		return nil, err
	}
	p, err := scan.Lookup(child.Pid)
	if err == nil {
		err = script.Enrol(s.World(), p.ID)
	}
	if err != nil {
		_ = child.Kill() // nobody else knows of it
		return nil, err
	}
	return child, script.Report{ID: p.ID}.Send(s.Path)
}

// turnCheap hands this process, with the far ends of its children's stdio, to the shell.
func turnCheap(s script.Script) error {
	for _, end := range held {
		if file, ok := end.(*os.File); ok {
			if _, err := unix.FcntlInt(file.Fd(), unix.F_SETFD, 0); err != nil {
				return err
			}
		}
	}
	return syscall.Exec(s.Exe, s.Args, os.Environ())
}
