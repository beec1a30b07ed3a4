package selfcheck

import (
	"fmt"
	"os"
	"os/signal"
	"syscall"
)

// marker is a child's first argument. It looks like a flag so that a program that fails to call Child refuses it.
const marker = "--self-check-child"

// A check has two children. The launcher leads a terminal's session and starts the subject, which it leaves an orphan.
const launcherRole, subjectRole = "launcher", "subject"

// The descriptors that both children are given.
const (
	fdPipeIn = iota
	fdPipeOut
	fdLog
	fdTerminal
	fdSocket
	fdUnixListener
	fdUnixClient
	fdTCPListener
	fdTCPClient
	// Each child ends when its lifeline closes, so none outlives a check that was killed.
	fdSubjectLifeline
	fdLauncherLifeline
	fdCount
)

// Child plays a child of the self-check and exits, if that is why this program was started. Call it first in main.
func Child() {
	if len(os.Args) != 3 || os.Args[1] != marker {
		return
	}
	switch os.Args[2] {
	case launcherRole:
		launch()
	case subjectRole:
		signal.Ignore(syscall.SIGHUP)
		_, _ = syscall.Write(fdSubjectLifeline, fmt.Appendln(nil, os.Getpid())) // the check notices silence
		hangOn(fdSubjectLifeline)
	}
	os.Exit(0)
}

func launch() {
	fds := make([]uintptr, fdCount)
	for fd := range fds {
		fds[fd] = uintptr(fd)
	}
	if _, err := syscall.ForkExec(os.Args[0], childArgs(os.Args[0], subjectRole), &syscall.ProcAttr{Env: os.Environ(), Files: fds}); err != nil {
		return
	}
	_ = syscall.Close(fdSubjectLifeline) // so that the check hears of a subject that dies
	hangOn(fdLauncherLifeline)
}

func childArgs(program, role string) []string { return []string{program, marker, role} }

func hangOn(lifeline uintptr) { _, _ = os.NewFile(lifeline, "lifeline").Read(make([]byte, 1)) }
