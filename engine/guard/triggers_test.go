package guard_test

import (
	"os"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"agentreaper/test/stage"
)

const terminated = 128 + int(syscall.SIGTERM)

func TestTheCommandsExitEndsWhatItLeft(t *testing.T) {
	w := newWorld(t)
	root := tree()
	guard := w.guardTree(root, patient)
	w.Signal(root, syscall.SIGKILL)
	guard.expectExit(128 + int(syscall.SIGKILL))
	w.expectGone(root.Tree()...)
}

func TestASignalEndsTheTree(t *testing.T) {
	for _, signal := range []syscall.Signal{syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP} {
		t.Run(signal.String(), func(t *testing.T) {
			w := newWorld(t)
			root := tree()
			guard := w.guardTree(root, patient)
			w.Signal(guard.Actor, signal)
			guard.expectExit(terminated)
			w.expectGone(root.Tree()...)
		})
	}
}

func TestTheParentsExitEndsTheTree(t *testing.T) {
	w := newWorld(t)
	root := tree()
	guard := &stage.Actor{Args: append([]string{"reap", "guard", patient, "--"}, w.Line(root)...), Role: stage.Real}
	parent := stage.Program("owner", guard)
	w.Start(parent)
	w.Await(root)
	w.Kill(parent)
	w.Until("the guard to exit", func() bool { return !guard.Alive() })
	w.expectGone(root.Tree()...)
}

func TestAWatchedProcesssExitEndsTheTree(t *testing.T) {
	w := newWorld(t)
	first, second, root := stage.Program("first"), stage.Program("second"), tree()
	w.Start(first, second)
	guard := w.guardTree(root, patient, "--watch-pid", strconv.Itoa(first.PID), "--watch-pid", strconv.Itoa(second.PID))
	w.Kill(second)
	guard.expectExit(terminated)
	w.expectGone(root.Tree()...)
	w.expectAlive(first)
}

func TestAWatchedPathsGoingEndsTheTree(t *testing.T) {
	for name, remove := range map[string]func(w world) error{
		"deleted":      func(w world) error { return os.RemoveAll(w.Project) },
		"moved":        func(w world) error { return os.Rename(w.Project, w.Project+".old") },
		"parent moved": func(w world) error { return os.Rename(w.Path("{home}/code"), w.Path("{home}/old")) },
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			root := tree()
			guard := w.guardTree(root, patient, "--watch-path", ".")
			w.must(remove(w))
			guard.expectExit(terminated)
			w.expectGone(root.Tree()...)
		})
	}
}

func TestNothingStartsForAnOwnerThatHasGone(t *testing.T) {
	w := newWorld(t)
	owner := stage.Program("owner")
	w.Start(owner)
	w.Kill(owner)
	w.expectResult(w.Finish(w.script("echo > started", "--watch-pid", strconv.Itoa(owner.PID))), 1, "there is no process")
	w.expectResult(w.Finish(w.script("echo > started", "--watch-path", "missing")), 1, "watch missing: no such file")
	if w.read("started") != "" {
		t.Error("the command ran")
	}
}

func TestTimeoutNamesItselfAndExits124(t *testing.T) {
	w := newWorld(t)
	w.expectResult(w.Finish(w.script("sleep 600", "--timeout", "0.1")), 124, "--timeout of 100ms passed")
	w.expectResult(w.Finish(w.script("exit 3", "--timeout", "1h")), 3, "")
}

func TestTheCommandLivesAsLongAsItsHeartbeat(t *testing.T) {
	w := newWorld(t)
	const timeout = 3 * time.Second
	guard := w.guardScript("echo ready; sleep 600", "--heartbeat", "beat", "--heartbeat-timeout", timeout.String())
	var last time.Time
	for began := time.Now(); time.Since(began) < timeout+time.Second; time.Sleep(20 * time.Millisecond) {
		last = time.Now()
		w.WriteFile("{project}/beat", "")
	}
	guard.expectExit(124)
	// A file's stamp comes from a coarse clock.
	if silence := time.Since(last); silence < timeout-100*time.Millisecond {
		t.Errorf("it was stopped after only %v of silence", silence)
	}
	guard.awaitOutput("--heartbeat beat was not touched for 3s")
}

func TestAHeartbeatThatNeverComesEndsTheTree(t *testing.T) {
	w := newWorld(t)
	w.expectResult(w.Finish(w.script("sleep 600", "--heartbeat", "no/such/file", "--heartbeat-timeout", "50ms")), 124, "--heartbeat")
}

func TestMaxMemoryAddsUpTheWholeTree(t *testing.T) {
	w := newWorld(t)
	hog := func() *stage.Actor { return &stage.Actor{Args: []string{"hog"}, MemoryMB: 60, Setsid: true} }
	first, second := hog(), hog()
	script := strings.Join(slices.Concat([]string{"("}, w.Line(first), []string{"&); read go; exec"}, w.Line(second)), " ")
	cmd := w.script(script, "--max-memory", "110M")
	input, err := cmd.StdinPipe()
	w.must(err)
	guard := w.launch(cmd)
	w.Await(first)
	time.Sleep(time.Second) // several samples, of which none may count
	w.expectAlive(first, guard.Actor)
	w.must(input.Close())
	guard.expectExit(124)
	guard.awaitOutput("--max-memory of 110 MB was exceeded")
	w.expectGone(first)
}

func TestAStderrThatNobodyReadsDoesNotHoldUpALimit(t *testing.T) {
	w := newWorld(t)
	unread, full, err := os.Pipe()
	w.must(err)
	defer unread.Close()
	defer full.Close()
	cmd := w.script("yes >&2", "--timeout", "300ms")
	cmd.Stderr = full
	w.launch(cmd).expectExit(124)
}
