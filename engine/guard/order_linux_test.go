package guard_test

import (
	"syscall"
	"testing"
)

// On Linux, TERM dooms a child as it is sent, so a parent that then sends KILL finds its status settled.
func TestChildrenGetTermBeforeTheirParents(t *testing.T) {
	w := newWorld(t)
	guard := w.guardScript(`for each in $(seq 100); do sleep 600 & child=$!; done
trap 'kill -KILL $child 2>/dev/null; wait $child; echo "child $?"; exit' TERM
echo ready; while :; do :; done`, patient)
	w.Signal(guard.Actor, syscall.SIGTERM)
	guard.awaitOutput("child 143")
}
