package stop

import (
	"errors"
	"fmt"
	"syscall"

	"agentreaper/engine/proc"
	"agentreaper/engine/scan"
)

// maxTries is how often a signal is aimed again at a process that keeps calling exec.
const maxTries = 8

// auditToken names a process to macOS, which reads only two of its words.
type auditToken [8]uint32

const tokenPID, tokenVersion = 5, 7

// tokenSender signals by identity on macOS. A token holds a version, which no later process shares and exec changes.
type tokenSender struct {
	identify func(pid int) (id proc.ID, version uint32, err error)
	// byToken is nil before macOS 14.2. Only then is byPID used, straight after the check of identity.
	byToken func(auditToken, syscall.Signal) error
	byPID   func(pid int, signal syscall.Signal) error
}

func (s tokenSender) signal(id proc.ID, signal syscall.Signal) error {
	var refused auditToken
	for range maxTries {
		found, version, err := s.identify(id.PID)
		if err != nil {
			return signalError(id, err)
		}
		token := auditToken{tokenPID: uint32(id.PID), tokenVersion: version}
		switch {
		case found != id, token == refused: // the same token was refused, so it called no exec: it is on its way out
			return scan.ErrGone
		case signal == 0: // asks only whether it is there, and is not allowed with a token
			return nil
		case s.byToken == nil:
			return signalError(id, s.byPID(id.PID, signal))
		}
		if err := s.byToken(token, signal); !errors.Is(err, syscall.ESRCH) {
			return signalError(id, err)
		}
		refused = token
	}
	return fmt.Errorf("signal process %d: it called exec before each of %d tries", id.PID, maxTries)
}
