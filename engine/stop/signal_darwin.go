package stop

import (
	"sync"
	"syscall"
	"unsafe"

	"github.com/ebitengine/purego"
	"golang.org/x/sys/unix"

	"agentreaper/engine/proc"
	"agentreaper/engine/scan/xnu"
)

var sender = sync.OnceValues(func() (tokenSender, error) {
	reader, err := xnu.Open()
	if err != nil {
		return tokenSender{}, err
	}
	s := tokenSender{identify: reader.Identify, byPID: unix.Kill}
	if send, err := xnu.Function("proc_signal_with_audittoken"); err == nil {
		s.byToken = func(token auditToken, signal syscall.Signal) error {
			// It returns the error's number itself, in half of a register.
			if result, _, _ := purego.SyscallN(send, uintptr(unsafe.Pointer(&token)), uintptr(signal)); int32(result) != 0 {
				return syscall.Errno(int32(result))
			}
			return nil
		}
	}
	return s, nil
})

// Signal sends signal to exactly this process, or returns scan.ErrGone.
func Signal(id proc.ID, signal syscall.Signal) error {
	s, err := sender()
	if err != nil {
		return err
	}
	return s.signal(id, signal)
}

// catchesTerm reports whether a process has a handler for TERM. One that cannot be read, as from a sandbox, may have.
func catchesTerm(pid int) bool {
	info, err := unix.SysctlKinfoProc("kern.proc.pid", pid)
	return err != nil || info.Proc.P_sigcatch&(1<<(syscall.SIGTERM-1)) != 0
}

// showsPendingTerm is false because macOS keeps pending signals with each thread, and tells nobody of them.
const showsPendingTerm = false

func hasPendingTerm(int) bool { return false }
