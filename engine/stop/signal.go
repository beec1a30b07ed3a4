package stop

import (
	"errors"
	"fmt"
	"syscall"

	"agentreaper/engine/proc"
	"agentreaper/engine/scan"
)

func signalError(id proc.ID, err error) error {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, syscall.ESRCH):
		return scan.ErrGone
	default:
		return fmt.Errorf("signal process %d: %w", id.PID, err)
	}
}
