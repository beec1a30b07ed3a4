package store

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"syscall"
	"time"

	"agentreaper/engine/words"
)

// sweepTimeout is far more than a queue of sweeps takes, each with a grace period.
const sweepTimeout = 2 * time.Minute

// Lock waits until no other program or goroutine is sweeping, and keeps them out until unlock is called or this
// program ends, however it ends.
func (s *Store) Lock() (unlock func(), err error) {
	if err = os.MkdirAll(s.folder, 0o700); err == nil {
		unlock, err = lock(filepath.Join(s.folder, "sweep.lock"), os.O_RDWR|os.O_CREATE, sweepTimeout)
	}
	if err != nil {
		return nil, fmt.Errorf("take the sweep lock: %w", err)
	}
	return unlock, nil
}

// lock polls, because a blocking flock cannot be given a time limit.
func lock(path string, flag int, timeout time.Duration) (unlock func(), err error) {
	began := time.Now()
	for pause := 200 * time.Microsecond; ; pause = min(2*pause, 20*time.Millisecond) {
		file, err := os.OpenFile(path, flag, 0o600)
		if err != nil {
			return nil, err
		}
		if err = syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); err == nil {
			return sync.OnceFunc(func() { _ = file.Close() }), nil
		}
		_ = file.Close()
		if !errors.Is(err, syscall.EWOULDBLOCK) && !errors.Is(err, syscall.EINTR) {
			return nil, fmt.Errorf("lock %s: %w", path, err)
		}
		if time.Since(began) > timeout {
			return nil, fmt.Errorf("another reap or agent-reaper has held %s for %s: it may be suspended", path, words.Span(timeout))
		}
		time.Sleep(pause)
	}
}
