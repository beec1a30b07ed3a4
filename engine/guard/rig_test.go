package guard_test

import (
	"bytes"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"agentreaper/test/stage"
)

// patient is a grace that no test waits out: a tree that ends under it has ended by TERM.
const patient = "--grace-ms=600000"

type world struct {
	*stage.World
	t *testing.T
}

func newWorld(t *testing.T) world {
	t.Helper()
	t.Parallel()
	return world{stage.New(t), t}
}

func (w world) must(errs ...error) {
	w.t.Helper()
	if err := errors.Join(errs...); err != nil {
		w.t.Fatal(err)
	}
}

// transcript is output that can be read while it is being written.
type transcript struct {
	mutex sync.Mutex
	text  bytes.Buffer
}

func (s *transcript) Write(data []byte) (int, error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.text.Write(data)
}

func (s *transcript) String() string {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.text.String()
}

// run is a guard in the background.
type run struct {
	*stage.Actor
	w      world
	cmd    *exec.Cmd
	output *transcript
}

func (w world) launch(cmd *exec.Cmd) run {
	w.t.Helper()
	output := new(transcript)
	if cmd.Stdout == nil {
		cmd.Stdout = output
	}
	if cmd.Stderr == nil {
		cmd.Stderr = output
	}
	cmd.WaitDelay = time.Second // what is spared may hold the pipes
	return run{w.Background(cmd), w, cmd, output}
}

// guardTree guards a tree of actors, and returns once all of them stand.
func (w world) guardTree(root *stage.Actor, flags ...string) run {
	w.t.Helper()
	r := w.launch(w.Command("reap", slices.Concat([]string{"guard"}, flags, []string{"--"}, w.Line(root))...))
	w.Await(root)
	return r
}

func (w world) script(script string, flags ...string) *exec.Cmd {
	w.t.Helper()
	return w.Command("reap", slices.Concat([]string{"guard"}, flags, []string{"--", "sh", "-c", script})...)
}

// guardScript guards a shell script, and returns once that has printed "ready".
func (w world) guardScript(script string, flags ...string) run {
	w.t.Helper()
	r := w.launch(w.script(script, flags...))
	r.awaitOutput("ready")
	return r
}

func (r run) awaitOutput(text string) {
	r.w.t.Helper()
	r.w.Until("the output "+text, func() bool { return strings.Contains(r.output.String(), text) })
}

func (r run) expectExit(status int) {
	r.w.t.Helper()
	r.w.Until("the guard to exit", func() bool { return !r.Alive() })
	_ = r.cmd.Wait()
	if got := r.cmd.ProcessState.ExitCode(); got != status {
		r.w.t.Fatalf("exit status %d (%v), want %d:\n%s", got, r.cmd.ProcessState, status, r.output)
	}
}

func (w world) expectGone(actors ...*stage.Actor) {
	w.t.Helper()
	for _, a := range actors {
		if a.Alive() {
			w.t.Errorf("%v survived", a)
		}
	}
}

func (w world) expectAlive(actors ...*stage.Actor) {
	w.t.Helper()
	for _, a := range actors {
		if !a.Alive() {
			w.t.Errorf("%v has ended", a)
		}
	}
}

func (w world) expectResult(got stage.Result, status int, text string) {
	w.t.Helper()
	if got.Code != status || !strings.Contains(got.Stdout+got.Stderr, text) {
		w.t.Errorf("got %v\nwant exit status %d and %q", got, status, text)
	}
}

func (w world) read(name string) string {
	text, _ := os.ReadFile(filepath.Join(w.Project, name))
	return string(text)
}

func tree() *stage.Actor {
	return stage.Program("stack", stage.Program("api", stage.Program("worker")))
}
