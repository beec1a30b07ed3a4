package main

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"github.com/creack/pty"

	"agentreaper/test/stage/script"
)

func spawn(s script.Script) error {
	_, err := start(s)
	return err
}

func start(s script.Script) (*os.Process, error) {
	stdio, err := openStdio(s.Stdio)
	if err != nil {
		return nil, err
	}
	defer func(opened [3]*os.File) {
		for _, file := range opened {
			if s.Stdio != script.Inherit {
				file.Close()
			}
		}
	}(stdio)
	if s.Log != "" {
		log, err := openForWriting(s.Log, os.O_APPEND)
		if err != nil {
			return nil, err
		}
		defer log.Close()
		stdio[1], stdio[2] = log, log
	}
	how := &os.ProcAttr{Dir: s.Dir, Files: stdio[:], Sys: &syscall.SysProcAttr{Setsid: s.Setsid || s.Stdio == script.Pty, Setctty: s.Stdio == script.Pty}}
	if s.Role == script.Real {
		// A real program cannot enrol itself, so an actor does that and then turns into it.
		how.Env = os.Environ()
		return os.StartProcess(filepath.Join(s.World(), "bin", "actor"), []string{"actor", script.Become, s.Path}, how)
	}
	how.Env = environment(s, os.Getpid())
	if s.Role == script.Cheap {
		return startCheap(s, how)
	}
	return os.StartProcess(s.Exe, s.Args, how)
}

// become keeps the stdio and session that whoever started this process gave it.
func become(s script.Script) error {
	if err := os.Chdir(s.Dir); err != nil {
		return err
	}
	if s.Role == script.Real {
		self, err := enrol(s.World())
		if err != nil {
			return err
		}
		if err := (script.Report{ID: self.ID}).Send(s.Path); err != nil {
			return err
		}
	}
	return syscall.Exec(s.Exe, s.Args, environment(s, os.Getppid()))
}

func environment(s script.Script, parent int) []string {
	env := s.BaseEnv
	if env == nil {
		env = os.Environ()
	}
	env = slices.DeleteFunc(slices.Clone(env), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		_, replaced := s.Env[name]
		return replaced
	})
	for _, name := range slices.Sorted(maps.Keys(s.Env)) {
		env = append(env, name+"="+strings.ReplaceAll(s.Env[name], "{parent}", strconv.Itoa(parent)))
	}
	if s.Role != script.Real {
		env = append(env, script.Variable+"="+s.Path)
	}
	return env
}

// openStdio returns a child's three descriptors. This process keeps their far ends for as long as it lives.
func openStdio(kind script.Stdio) (stdio [3]*os.File, err error) {
	switch kind {
	case script.Inherit:
		return [3]*os.File{os.Stdin, os.Stdout, os.Stderr}, nil
	case script.Pty:
		master, terminal, err := pty.Open()
		if err == nil {
			go drain(master)
			held = append(held, master)
		}
		return [3]*os.File{terminal, terminal, terminal}, err
	}
	for fd := range stdio {
		var ours *os.File
		switch {
		case kind == script.Null, kind == script.Output && fd == 0:
			stdio[fd], err = os.OpenFile(os.DevNull, os.O_RDWR, 0)
		case kind == script.Pipes && fd == 0:
			stdio[fd], ours, err = os.Pipe()
		case kind == script.Pipes:
			ours, stdio[fd], err = os.Pipe()
		default:
			ours, stdio[fd], err = socketPair()
		}
		if err != nil {
			return stdio, err
		}
		if ours != nil {
			held = append(held, ours)
			if fd > 0 {
				go drain(ours)
			}
		}
	}
	return stdio, nil
}

func socketPair() (ours, theirs *os.File, err error) {
	pair, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	if err != nil {
		return nil, nil, err
	}
	syscall.CloseOnExec(pair[0])
	syscall.CloseOnExec(pair[1])
	err = syscall.SetNonblock(pair[0], true) // so that draining it takes no thread
	return os.NewFile(uintptr(pair[0]), "socket"), os.NewFile(uintptr(pair[1]), "socket"), err
}
