package selfcheck

import (
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"os/signal"
	"runtime"
	"syscall"
	"time"
)

// marker is a child's first argument. It looks like a flag so that a program that fails to call Child refuses it.
const marker = "--self-check-child"

// The launcher leads a terminal's session and starts the subject, which it leaves an orphan. The brief child is the
// subject's own, and ends at once.
const launcherRole, subjectRole, briefRole = "launcher", "subject", "brief"

// workSize is how many bytes the subject receives, and how many it logs: more than its runtime writes for itself.
const workSize = 1000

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
		playSubject()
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
	_ = syscall.Close(fdSubjectLifeline) // so that the check learns of a subject that dies
	awaitByte(os.NewFile(fdLauncherLifeline, "lifeline"))
}

// playSubject gives its PID, and when it is told to, shows each sign of work once. It reports no errors, since the
// check notices both silence and a sign that is missing.
func playSubject() {
	signal.Ignore(syscall.SIGHUP)
	lifeline, log, client := os.NewFile(fdSubjectLifeline, "lifeline"), os.NewFile(fdLog, "log"), os.NewFile(fdTCPClient, "client")
	_, _ = fmt.Fprintln(lifeline, os.Getpid())
	if !awaitByte(lifeline) {
		return
	}
	data := make([]byte, workSize)
	_, _ = io.ReadFull(client, data)
	_, _ = log.Write(data)
	_ = exec.Command(os.Args[0], marker, briefRole).Run()
	// Neither end may be the checking process's: macOS 27 shows a process its own departed clients, and no others.
	port := 0
	if listener, err := net.ListenTCP("tcp4", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)}); err == nil {
		defer func() { _ = listener.Close() }()
		port = connectAndLeave(listener)
	}
	_, _ = fmt.Fprintln(lifeline, port)
	awaitByte(lifeline)
	runtime.KeepAlive([]*os.File{log, client}) // or the collector would close them
}

// connectAndLeave returns the port of the listener, or zero if it could not connect.
func connectAndLeave(listener *net.TCPListener) int {
	client, err := net.DialTimeout("tcp4", listener.Addr().String(), time.Second)
	if err != nil {
		return 0
	}
	accepted, err := listener.Accept()
	client.Close()
	if err != nil {
		return 0
	}
	defer accepted.Close()
	_, _ = io.Copy(io.Discard, accepted)
	return int(addressOf(listener.Addr()).Port())
}

func childArgs(program, role string) []string { return []string{program, marker, role} }

// awaitByte waits for a byte, and reports whether one came before the lifeline closed.
func awaitByte(lifeline *os.File) bool {
	_, err := lifeline.Read(make([]byte, 1))
	return err == nil
}
