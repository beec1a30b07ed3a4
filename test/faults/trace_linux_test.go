package faults

import (
	"os/exec"
	"runtime"
	"slices"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"agentreaper/test/stage"
)

const sendSignal, takeLock = unix.SYS_PIDFD_SEND_SIGNAL, unix.SYS_FLOCK

// leavesAMark reports whether a system call changes a file or another process. Killing a program before each of
// these in turn leaves every state that killing it at any moment could.
func leavesAMark(call uint64) bool {
	return slices.Contains([]uint64{
		unix.SYS_PWRITE64, unix.SYS_FTRUNCATE, unix.SYS_FSYNC, unix.SYS_FDATASYNC, takeLock,
		unix.SYS_MKDIRAT, unix.SYS_UNLINKAT, unix.SYS_RENAMEAT, unix.SYS_RENAMEAT2, sendSignal,
	}, call)
}

// trace runs a command to its end, and holds each of its threads before each system call while it asks before. It
// reports whether SIGKILL ended the command.
func (s *scene) trace(cmd *exec.Cmd, before func(call uint64) (kill bool)) (killed bool) {
	s.t.Helper()
	runtime.LockOSThread() // a tracer is one thread
	defer runtime.UnlockOSThread()
	cmd.SysProcAttr.Ptrace, cmd.SysProcAttr.Setpgid = true, true
	pid := s.Background(cmd).PID
	defer cmd.Process.Release() //nolint:errcheck // it is collected below
	overdue := time.AfterFunc(stage.Patience, func() { _ = cmd.Process.Kill() })
	for started := false; ; started = true {
		var status unix.WaitStatus
		thread, err := unix.Wait4(-pid, &status, unix.WALL, nil)
		s.must(err)
		if !started {
			s.must(unix.PtraceSetOptions(pid, unix.PTRACE_O_TRACESYSGOOD|unix.PTRACE_O_TRACECLONE|unix.PTRACE_O_EXITKILL))
		}
		if !status.Stopped() && thread == pid {
			if !overdue.Stop() || status.Exited() && status.ExitStatus() != 0 {
				s.t.Fatalf("%v hung or failed: wait status %#x", cmd, status)
			}
			return status.Signal() == syscall.SIGKILL
		}
		var pass syscall.Signal
		switch signal := status.StopSignal(); {
		case !status.Stopped():
			continue
		case signal == syscall.SIGTRAP|0x80:
			if call, entering := callOf(thread); entering && before(call) {
				_ = cmd.Process.Kill() // it may be on its way out already
			}
		case signal != syscall.SIGTRAP && signal != syscall.SIGSTOP: // those two come from tracing
			pass = signal
		}
		_ = unix.PtraceSyscall(thread, int(pass)) // it fails for a thread that has been killed
	}
}

func callOf(thread int) (call uint64, entering bool) {
	var info struct { // the start of struct ptrace_syscall_info
		op   uint8
		_    [23]byte
		call uint64
	}
	_, _, failure := unix.Syscall6(unix.SYS_PTRACE, unix.PTRACE_GET_SYSCALL_INFO, uintptr(thread), unsafe.Sizeof(info), uintptr(unsafe.Pointer(&info)), 0, 0)
	return info.call, failure == 0 && info.op == unix.PTRACE_SYSCALL_INFO_ENTRY
}

// atMark asks trace to kill a command before the nth call that leaves a mark.
func atMark(n int) func(call uint64) bool {
	return func(call uint64) bool {
		if leavesAMark(call) {
			n--
		}
		return n == 0
	}
}
