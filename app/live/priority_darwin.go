package live

import (
	"runtime"

	"golang.org/x/sys/unix"
)

// inBackground gives the calling goroutine a thread of its own, in the system's background band for CPU and I/O.
func inBackground() {
	const prioDarwinThread, prioDarwinBackground = 3, 0x1000 // sys/resource.h
	runtime.LockOSThread()
	_ = unix.Setpriority(prioDarwinThread, 0, prioDarwinBackground) // if refused, sweeps only run at the usual priority
}
