package stop

import (
	"syscall"

	"golang.org/x/sys/unix"

	"agentreaper/engine/proc"
	"agentreaper/engine/scan"
)

// Signal sends signal to exactly this process, or returns scan.ErrGone.
func Signal(id proc.ID, signal syscall.Signal) error {
	// The descriptor pins whichever process has the PID now. Only after that is it safe to ask which one that is.
	pidfd, err := unix.PidfdOpen(id.PID, 0)
	if err != nil {
		return signalError(id, err)
	}
	defer unix.Close(pidfd)
	p, err := scan.Lookup(id.PID)
	if err != nil {
		return err
	}
	if p.ID != id {
		return scan.ErrGone
	}
	return signalError(id, unix.PidfdSendSignal(pidfd, signal, nil, 0))
}
