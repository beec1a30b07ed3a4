package selfcheck

import (
	"runtime"
	"slices"
	"testing"

	"golang.org/x/sys/unix"

	"agentreaper/test/stage"
)

func TestPassesWithLoopbackDown(t *testing.T) {
	if !stage.InNamespace(t) {
		return
	}
	// A new network has its loopback down. It is this thread's alone, and is inherited by the children.
	runtime.LockOSThread()
	if err := unix.Unshare(unix.CLONE_NEWNET); err != nil {
		t.Fatal(err)
	}
	probes := Run(newScanner(t))
	if Failure(probes) != nil || !slices.ContainsFunc(probes, func(p Probe) bool { return p.Name == "TCP clients" && p.Untried != "" }) {
		t.Errorf("%+v", probes)
	}
}
