package live

import (
	"runtime"

	"golang.org/x/sys/unix"
)

// inBackground gives the calling goroutine a thread of its own, at low CPU and I/O priority. It stops short of the idle
// classes, in which the very leaks that it is to reap could starve it.
func inBackground() {
	const (
		niceness         = 5
		ioprioWhoProcess = 1
		lowestBestEffort = 2<<13 | 7
	)
	runtime.LockOSThread()
	// If either is refused, sweeps only run at the usual priority.
	_ = unix.Setpriority(unix.PRIO_PROCESS, unix.Gettid(), niceness)
	_, _, _ = unix.Syscall(unix.SYS_IOPRIO_SET, ioprioWhoProcess, uintptr(unix.Gettid()), lowestBestEffort)
}
