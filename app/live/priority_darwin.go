package live

import (
	"runtime"

	"github.com/ebitengine/purego"
)

// inBackground gives the calling goroutine a thread of its own, in the utility class for CPU and I/O. It stops short of
// the background class, in which the very leaks that it is to reap could starve it.
func inBackground() {
	const qosClassUtility = 0x11 // sys/qos.h
	runtime.LockOSThread()
	// If this fails, sweeps only run at the usual priority.
	if setClass, err := purego.Dlsym(purego.RTLD_DEFAULT, "pthread_set_qos_class_self_np"); err == nil {
		_, _, _ = purego.SyscallN(setClass, qosClassUtility, 0)
	}
}

// relaxTimers has nothing to do: macOS groups the timers of an app in the background by itself.
func relaxTimers() {}

func withUsualTimers(work func()) { work() }
