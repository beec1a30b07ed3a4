package stage

import (
	"testing"

	"golang.org/x/sys/unix"
)

func TestANamespaceHasItsOwnPIDsAndMounts(t *testing.T) {
	t.Parallel()
	if !InNamespace(t) {
		return
	}
	w := New(t)
	first, second := Program("first"), Program("second")
	w.Start(first)
	if parent := lookUp(t, first).Parent; parent != 1 {
		t.Errorf("process %d adopted the orphan, want PID 1", parent)
	}
	w.Kill(first)
	w.StartAs(first.PID, second)
	if second.PID != first.PID || !second.Alive() {
		t.Errorf("%v did not take the place of %v", second, first)
	}
	w.must(unix.Mount("tmpfs", w.Tmp, "tmpfs", 0, ""))
	w.must(unix.Unmount(w.Tmp, 0))
}
