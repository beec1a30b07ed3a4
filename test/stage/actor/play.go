package main

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/signal"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"time"

	"agentreaper/engine/proc"
	"agentreaper/engine/scan"
	"agentreaper/test/stage/script"
)

// lifetime ends an actor whose keeper was itself killed.
const lifetime = time.Hour

// What the garbage collector must not close or free.
var (
	held    []io.Closer
	ballast []byte
	growth  [][]byte
)

func enrol(world string) (*proc.Process, error) {
	self, err := scan.Lookup(os.Getpid())
	if err != nil {
		return nil, err
	}
	return self, script.Enrol(world, self.ID)
}

func play(s script.Script) error {
	// A process that leaks is one that outlives a hang-up and a broken pipe.
	shrugged := []os.Signal{syscall.SIGHUP, syscall.SIGPIPE}
	if s.IgnoresTerm {
		shrugged = append(shrugged, syscall.SIGTERM)
	}
	signal.Notify(make(chan os.Signal, 1), shrugged...)
	time.AfterFunc(lifetime, func() { os.Exit(1) })

	self, err := enrol(s.World())
	if err != nil {
		return err
	}
	address, err := listen(s.Listen)
	if err := errors.Join(err, writeFiles(s.Files, self), hold(s.Holds)); err != nil {
		return err
	}
	for _, child := range s.Children {
		if err := withScript(child, spawn); err != nil {
			return err
		}
	}
	if err := connect(s.ClientOf); err != nil {
		return err
	}
	ballast = make([]byte, s.MemoryMB<<20)
	for i := 0; i < len(ballast); i += 4096 {
		ballast[i] = 1
	}
	if err := (script.Report{ID: self.ID, Address: address}).Send(s.Path); err != nil {
		return err
	}
	return act(s, self.Parent)
}

func act(s script.Script, parent int) error {
	switch s.Role {
	case script.Leave:
		return nil
	case script.Wrap:
		collectChildren()
		return nil
	case script.Fork:
		return keepForking(s)
	case script.Cheap:
		return turnCheap(s)
	}
	go collectChildren()
	switch s.Role {
	case script.Follow:
		for os.Getppid() == parent {
			time.Sleep(100 * time.Millisecond)
		}
		return nil
	case script.Spin:
		runtime.LockOSThread() // on Linux a priority is one thread's
		if err := syscall.Setpriority(syscall.PRIO_PROCESS, 0, 19); err != nil {
			return err
		}
		for turns := 0; ; turns++ {
		}
	case script.Churn:
		for {
			for began := time.Now(); time.Since(began) < 5*time.Millisecond; {
				runtime.Gosched()
			}
			time.Sleep(20 * time.Millisecond)
		}
	case script.Turns:
		return takeTurns(s)
	case script.Grow:
		for range 400 {
			growth = append(growth, bytes.Repeat([]byte{1}, 2<<20))
			time.Sleep(100 * time.Millisecond)
		}
	case script.Write:
		for step := 1; ; step++ {
			fmt.Println("step", step, "done")
			time.Sleep(20 * time.Millisecond)
		}
	}
	select {}
}

// collectChildren returns when there are none left.
func collectChildren() {
	for {
		if _, err := syscall.Wait4(-1, nil, 0, nil); errors.Is(err, syscall.ECHILD) {
			return
		}
	}
}

// keepForking starts idle copies of the actor for ever, and ends the oldest so that their number stays small.
func keepForking(s script.Script) error {
	const most = 10
	twin := script.Script{Exe: s.Exe, Args: s.Args, IgnoresTerm: s.IgnoresTerm}
	var twins []*os.Process
	for n := 0; ; n++ {
		twin.Path = s.Path + "." + strconv.Itoa(n)
		if err := twin.Save(); err != nil {
			return err
		}
		child, err := start(twin)
		if err != nil {
			return err
		}
		if twins = append(twins, child); len(twins) > most {
			_ = twins[0].Kill() // it may have been reaped already
			_, _ = twins[0].Wait()
			twins = twins[1:]
		}
		time.Sleep(50 * time.Millisecond)
	}
}

func writeFiles(files map[string]string, self *proc.Process) error {
	fill := strings.NewReplacer("{self}", strconv.Itoa(self.PID), "{parent}", strconv.Itoa(self.Parent), "{start}", recordedStart(self))
	for path, text := range files {
		file, err := openForWriting(fill.Replace(path), os.O_TRUNC)
		if err != nil {
			return err
		}
		_, err = file.WriteString(fill.Replace(text))
		if err := errors.Join(err, file.Close()); err != nil {
			return err
		}
	}
	return nil
}

func openForWriting(path string, flag int) (*os.File, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return nil, err
	}
	return os.OpenFile(path, os.O_WRONLY|os.O_CREATE|flag, 0o644)
}

func hold(path string) error {
	if path == "" {
		return nil
	}
	file, err := openForWriting(path, os.O_APPEND)
	if err != nil {
		return err
	}
	held = append(held, file)
	return syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
}

func networkOf(address string) string {
	if filepath.IsAbs(address) {
		return "unix"
	}
	return "tcp"
}

// listen keeps each client's connection until the client closes it.
func listen(address string) (string, error) {
	if address == "" {
		return "", nil
	}
	if networkOf(address) == "unix" {
		if err := os.MkdirAll(filepath.Dir(address), 0o755); err != nil {
			return "", err
		}
	}
	listener, err := net.Listen(networkOf(address), address)
	if err != nil {
		return "", err
	}
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			go func() {
				drain(client)
				client.Close()
			}()
		}
	}()
	return listener.Addr().String(), nil
}

func connect(server string) error {
	if server == "" {
		return nil
	}
	for ; ; time.Sleep(5 * time.Millisecond) {
		if report, ready := script.ReportOn(server); ready {
			connection, err := net.Dial(networkOf(report.Address), report.Address)
			held = append(held, connection)
			return err
		}
	}
}

func drain(from io.Reader) { _, _ = io.Copy(io.Discard, from) }
