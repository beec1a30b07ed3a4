package guard_test

import (
	"strings"
	"syscall"
	"testing"
)

func TestAFilterFinishesTheCommandsOutput(t *testing.T) {
	for name, script := range map[string]string{
		"compressed":             "exec > >(gzip | gzip -d > log); seq 100000",
		"an instant exit":        "exec > >(cat > log); echo 100000",
		"slow to start":          "exec > >(sleep 0.3; cat > log); echo 100000",
		"a named pipe":           "mkfifo pipe; (exec 5< pipe; sleep 0.3; cat <&5 > log) & echo 100000 > pipe",
		"a leak holds it open":   "exec > >(sort -n > log); sleep 600 & seq 100000",
		"at work past the grace": "exec > >(while read n; do sleep 0.1; echo $n; done > log); seq 99980 100000",
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.launch(w.Command("reap", "guard", "--", "bash", "-c", script)).expectExit(0)
			if log := w.read("log"); !strings.HasSuffix(log, "100000\n") {
				t.Errorf("the log ends with %q", log[max(0, len(log)-20):])
			}
		})
	}
}

func TestALeakIsNotWaitedForAsAFilter(t *testing.T) {
	for name, test := range map[string]struct{ line, grace string }{
		"it does nothing":            {`reap guard $0 -- sh -c 'echo | sleep 600 &'`, "--grace-ms=100"},
		"it reads the guard's input": {`echo | reap guard $0 -- bash -c 'sleep 600 <&0 &'`, patient},
		"its output is dead":         {`reap guard $0 -- sh -c 'echo | sh -c "echo; exec sleep 600" | sh -c "read up; : > up" & until [ -e up ]; do sleep 0.05; done'`, patient},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			// cat ends only once the leak has let go of its stderr.
			w.launch(w.Command("sh", "-c", "{ "+test.line+"; } 2>&1 | cat", test.grace)).expectExit(0)
		})
	}
}

func TestTermEndsTheWaitForAFilter(t *testing.T) {
	w := newWorld(t)
	guard := w.launch(w.Command("reap", "guard", patient, "--", "bash", "-c", ": > >(cat; sleep 0.2; echo ready; exec sleep 600); exit 3"))
	guard.awaitOutput("ready")
	w.Signal(guard.Actor, syscall.SIGTERM)
	guard.expectExit(3)
}
