package selfcheck

import (
	"errors"
	"fmt"
	"io"
	"net"
	"net/netip"
	"os"
	"path/filepath"
	"strconv"
	"syscall"
	"time"

	"github.com/creack/pty"
)

// serviceVariable is how systemd marks a service. The subject inherits one that names another process.
const serviceVariable = "SYSTEMD_EXEC_PID"

// scene is the two children, and the far end of everything that they hold.
type scene struct {
	program  string
	launcher *os.Process

	launcherPID, subjectPID int

	given [fdCount]*os.File
	far   [fdCount]io.WriteCloser

	socketPath string
	// listener and client are the two ends of the TCP connection, unless noLoopback says why there is none.
	listener, client netip.AddrPort
	noLoopback       error
	// visitedPort is where the subject listens, and has had a client that left.
	visitedPort int
}

// open leaves nothing on disk by the time that it returns. Call close whether or not it fails.
func (s *scene) open() error {
	// The user's own temporary folder may have too long a path for a socket.
	folder, err := os.MkdirTemp("/tmp", "agent-reaper-check")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(folder) }()
	s.socketPath = filepath.Join(folder, "socket")
	if err := errors.Join(s.openFiles(folder), s.openSockets()); err != nil {
		return err
	}
	return s.start()
}

func (s *scene) openFiles(folder string) error {
	var failed [4]error
	s.given[fdPipeIn], s.far[fdPipeIn], failed[0] = os.Pipe()
	s.far[fdPipeOut], s.given[fdPipeOut], failed[1] = os.Pipe()
	s.far[fdTerminal], s.given[fdTerminal], failed[2] = pty.Open()
	s.given[fdLog], failed[3] = os.Create(filepath.Join(folder, "log"))
	return errors.Join(failed[:]...)
}

func (s *scene) openSockets() error {
	for _, fd := range []int{fdSocket, fdSubjectLifeline, fdLauncherLifeline} {
		if err := s.openPair(fd); err != nil {
			return err
		}
	}
	if _, err := s.connect("unix", s.socketPath, fdUnixListener, fdUnixClient); err != nil {
		return err
	}
	client, err := s.connect("tcp4", "127.0.0.1:0", fdTCPListener, fdTCPClient)
	s.noLoopback = err
	if err == nil {
		s.listener, s.client = addressOf(client.RemoteAddr()), addressOf(client.LocalAddr())
	}
	return nil
}

func addressOf(address net.Addr) netip.AddrPort {
	parsed, _ := netip.ParseAddrPort(address.String()) // a TCP address always is one
	return parsed
}

func (s *scene) openPair(fd int) error {
	// No child that another goroutine starts may inherit an end.
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	pair, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	if err != nil {
		return err
	}
	syscall.CloseOnExec(pair[0])
	syscall.CloseOnExec(pair[1])
	err = syscall.SetNonblock(pair[1], true) // or a read could have no deadline
	s.given[fd], s.far[fd] = os.NewFile(uintptr(pair[0]), "socket"), os.NewFile(uintptr(pair[1]), "socket")
	return err
}

// connect makes the children a server, and this process its client.
func (s *scene) connect(network, address string, listenerFD, clientFD int) (net.Conn, error) {
	listener, err := net.Listen(network, address)
	if err != nil {
		return nil, err
	}
	defer listener.Close()
	client, err := net.DialTimeout(network, listener.Addr().String(), time.Second)
	if err != nil {
		return nil, err
	}
	s.far[clientFD] = client
	accepted, err := listener.Accept()
	if err != nil {
		return nil, err
	}
	defer accepted.Close()
	type socket interface{ File() (*os.File, error) }
	if s.given[listenerFD], err = listener.(socket).File(); err != nil {
		return nil, err
	}
	s.given[clientFD], err = accepted.(socket).File()
	return client, err
}

func (s *scene) start() (err error) {
	if s.program, err = os.Executable(); err != nil {
		return err
	}
	given := s.given
	for fd := range given {
		if given[fd] == nil {
			given[fd] = given[fdLog] // keeps the numbering when there is no loopback
		}
	}
	// With no agent's marker and no project, the children are no finding for a reaper that sees them.
	s.launcher, err = os.StartProcess(s.program, childArgs(s.program, launcherRole), &os.ProcAttr{
		Dir: "/", Env: []string{"PATH=/usr/bin:/bin", serviceVariable + "=" + strconv.Itoa(os.Getpid())}, Files: given[:],
		Sys: &syscall.SysProcAttr{Setsid: true, Setctty: true, Ctty: fdTerminal},
	})
	if err != nil {
		return err
	}
	s.launcherPID = s.launcher.Pid
	s.closeGiven()
	s.subjectPID, err = s.readNumber()
	return err
}

// work has the subject show each sign of work, and waits until it has.
func (s *scene) work() (err error) {
	if s.noLoopback == nil {
		if _, err := s.far[fdTCPClient].Write(make([]byte, workSize)); err != nil {
			return err
		}
	}
	if _, err := s.far[fdSubjectLifeline].Write([]byte{'\n'}); err != nil {
		return err
	}
	s.visitedPort, err = s.readNumber()
	return err
}

// readNumber returns the next number that the subject says.
func (s *scene) readNumber() (number int, err error) {
	lifeline := s.far[fdSubjectLifeline].(*os.File)
	if err := lifeline.SetReadDeadline(time.Now().Add(startPatience)); err != nil {
		return 0, err
	}
	if _, err := fmt.Fscanln(lifeline, &number); err != nil {
		return 0, fmt.Errorf("%s did not answer as a child: %w", s.program, err)
	}
	return number, nil
}

func (s *scene) closeGiven() {
	for _, file := range s.given {
		file.Close()
	}
}

// closeFar closes the far ends of the descriptors below limit.
func (s *scene) closeFar(limit int) {
	for _, end := range s.far[:limit] {
		if end != nil {
			end.Close()
		}
	}
}

func (s *scene) close() {
	s.closeGiven()
	s.closeFar(fdCount)
	if s.launcher != nil {
		go s.launcher.Wait() //nolint:errcheck // only collects a launcher that the check gave up on
	}
}
