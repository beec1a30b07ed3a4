package stop

import (
	"os"
	"strconv"
	"strings"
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

// catchesTerm reports whether a process is known to have a handler for TERM.
func catchesTerm(pid int) bool { return hasTermIn(pid, "SigCgt") }

// showsPendingTerm says that hasPendingTerm works here.
const showsPendingTerm = true

// hasPendingTerm reports whether a suspended process has been sent TERM.
func hasPendingTerm(pid int) bool { return hasTermIn(pid, "ShdPnd") }

func hasTermIn(pid int, set string) bool {
	status, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/status") // fails once it has gone
	_, rest, _ := strings.Cut(string(status), "\n"+set+":\t")
	mask, _, _ := strings.Cut(rest, "\n")
	signals, err := strconv.ParseUint(mask, 16, 64)
	return err == nil && signals&(1<<(syscall.SIGTERM-1)) != 0
}
