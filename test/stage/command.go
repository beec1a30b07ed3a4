package stage

import (
	"bytes"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"time"

	"agentreaper/engine/scan"
	"agentreaper/test/stage/script"
)

// Result is what a command printed, and how it exited.
type Result struct {
	Stdout, Stderr string
	Code           int // -1 if a signal ended it
}

func (r Result) String() string {
	return fmt.Sprintf("exit status %d\n%s%s", r.Code, r.Stdout, r.Stderr)
}

// Command prepares "reap", "agent-reaper" or any other program to run in the project folder, as the world's user and
// with the world's environment. To add variables, append to its Env.
func (w *World) Command(name string, args ...string) *exec.Cmd {
	w.t.Helper()
	return w.command(w.realProgram(w.Path(name)), w.paths(args)...)
}

func (w *World) command(path string, args ...string) *exec.Cmd {
	cmd := exec.Command(path, args...)
	cmd.Dir, cmd.Env = w.Project, w.environment()
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: w.credential()}
	return cmd
}

// environment confines the product whatever a test has done to Env.
func (w *World) environment() []string {
	env := slices.DeleteFunc(w.paths(w.Env), func(entry string) bool { return strings.HasPrefix(entry, "AGENT_REAPER_PROJECT=") })
	return append(env, w.confinement())
}

// Reap runs reap, which must succeed, and returns its stdout.
func (w *World) Reap(args ...string) string {
	w.t.Helper()
	result := w.Run("reap", args...)
	if result.Code != 0 {
		w.t.Fatalf("reap %s: %v", strings.Join(args, " "), result)
	}
	return result.Stdout
}

// Run runs a program to its end, whatever its exit status.
func (w *World) Run(name string, args ...string) Result {
	w.t.Helper()
	return w.Finish(w.Command(name, args...))
}

// Finish is Run for a command that has been adjusted.
func (w *World) Finish(cmd *exec.Cmd) Result {
	w.t.Helper()
	var stdout, stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr, cmd.WaitDelay = &stdout, &stderr, Patience
	w.Background(cmd)
	overdue := time.AfterFunc(Patience, func() { _ = cmd.Process.Kill() })
	err := cmd.Wait()
	result := Result{Stdout: stdout.String(), Stderr: stderr.String(), Code: cmd.ProcessState.ExitCode()}
	if !overdue.Stop() {
		w.t.Fatalf("stage: %v had not finished after %v: %v", cmd, Patience, result)
	}
	if _, exited := errors.AsType[*exec.ExitError](err); !exited {
		w.must(err)
	}
	return result
}

// Background starts a command, unless it has been started, and sees that it and its descendants end with the world.
// The actor that it returns serves for Alive and Signal. Waiting for the command is the caller's choice.
func (w *World) Background(cmd *exec.Cmd) *Actor {
	w.t.Helper()
	if cmd.Process == nil {
		w.must(cmd.Start())
	}
	a := &Actor{Args: cmd.Args, Role: Real}
	// Nobody has waited for it, so its PID is still its own.
	p, err := scan.Lookup(cmd.Process.Pid)
	a.PID = cmd.Process.Pid
	if !errors.Is(err, scan.ErrGone) {
		w.must(err)
		a.ID = p.ID
		w.must(script.Enrol(w.Dir, a.ID))
	}
	return a
}
