package live

import (
	"runtime"
	"sync"
	"syscall"
	"time"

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

// timerSlack is how late the kernel may end one of the app's sleeps. Whenever Go runs anything, a thread of its own
// wakes every 20 µs to check on it. With the usual slack, that makes half of the app's wake-ups.
const timerSlack = 2 * time.Millisecond

// usualSlack is what the app was started with, in nanoseconds.
var usualSlack = sync.OnceValues(func() (int, error) { return unix.PrctlRetInt(unix.PR_GET_TIMERSLACK, 0, 0, 0, 0) })

// relaxTimers gives every thread timerSlack. If that is refused, the app only wakes more often.
func relaxTimers() {
	if _, err := usualSlack(); err == nil {
		_, _, _ = syscall.AllThreadsSyscall(unix.SYS_PRCTL, unix.PR_SET_TIMERSLACK, uintptr(timerSlack), 0)
	}
}

// withUsualTimers is for work that may start a program for the user, such as a browser, which would inherit the slack.
func withUsualTimers(work func()) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	usual, _ := usualSlack() // zero is the thread's default
	relaxed, _ := unix.PrctlRetInt(unix.PR_GET_TIMERSLACK, 0, 0, 0, 0)
	_ = unix.Prctl(unix.PR_SET_TIMERSLACK, uintptr(usual), 0, 0, 0)
	work()
	_ = unix.Prctl(unix.PR_SET_TIMERSLACK, uintptr(relaxed), 0, 0, 0)
}
