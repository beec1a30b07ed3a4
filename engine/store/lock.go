package store

import (
	"fmt"
	"path/filepath"
	"time"

	"agentreaper/engine/files"
)

// sweepTimeout is far more than a queue of sweeps takes, each with a grace period.
const sweepTimeout = 2 * time.Minute

// Lock waits until no other program or goroutine is sweeping, and keeps them out until unlock is called or this
// program ends, however it ends.
func (s *Store) Lock() (unlock func(), err error) {
	unlock, err = files.Lock(filepath.Join(s.folder, "sweep.lock"), sweepTimeout)
	if err != nil {
		return nil, fmt.Errorf("take the sweep lock: %w", err)
	}
	return unlock, nil
}
