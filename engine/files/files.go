// Package files locks, replaces and removes files that several programs share, and finds and runs other programs.
package files

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"agentreaper/engine/words"
)

// ErrHeld means that a lock was not free within the time limit.
var ErrHeld = errors.New("another reap or agent-reaper has held the lock")

// Lock keeps other programs and goroutines from locking path until unlock is called or this program ends, however it
// ends. The path is a folder, or a file that is created with its folder if need be. With a wait of zero, it tries once.
func Lock(path string, wait time.Duration) (unlock func(), err error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	// It polls, because a blocking flock cannot be given a time limit.
	began := time.Now()
	for pause := 200 * time.Microsecond; ; pause = min(2*pause, 20*time.Millisecond) {
		// The path is opened anew each time, because its holder may have deleted it.
		file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o600)
		if errors.Is(err, unix.EISDIR) {
			file, err = os.Open(path)
		}
		if err != nil {
			return nil, err
		}
		if err = unix.Flock(int(file.Fd()), unix.LOCK_EX|unix.LOCK_NB); err == nil {
			return sync.OnceFunc(func() { _ = file.Close() }), nil
		}
		_ = file.Close()
		if !errors.Is(err, unix.EWOULDBLOCK) && !errors.Is(err, unix.EINTR) {
			return nil, fmt.Errorf("lock %s: %w", path, err)
		}
		if time.Since(began) >= wait {
			return nil, fmt.Errorf("%w on %s for %s: it may be suspended", ErrHeld, path, words.Span(wait))
		}
		time.Sleep(pause)
	}
}

// Replace gives path its new content in one step, readable only by the user. A link, as dotfile managers make, is kept.
// Writers of one path must take turns, under a lock. Readers need none.
func Replace(path string, content []byte) error {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	// The name is fixed, so that a writer that is killed leaves one file at most, which the next takes over.
	draft := filepath.Join(filepath.Dir(path), "."+filepath.Base(path)+".new")
	file, err := os.OpenFile(draft, os.O_WRONLY|os.O_CREATE|os.O_TRUNC|unix.O_NOFOLLOW|unix.O_NONBLOCK, 0o600)
	if err != nil {
		return err
	}
	_, err = file.Write(content)
	if err = errors.Join(err, file.Sync(), file.Close()); err == nil {
		err = os.Rename(draft, path)
	}
	if err != nil {
		_ = os.Remove(draft)
	}
	return err
}

// Remove removes files, and goes on past a failure. One that is not there is no failure.
func Remove(paths ...string) (err error) {
	for _, path := range paths {
		if failure := os.Remove(path); !errors.Is(failure, os.ErrNotExist) {
			err = errors.Join(err, failure)
		}
	}
	return err
}

// IsAt reports whether path still leads to file.
func IsAt(file os.FileInfo, path string) bool {
	now, err := os.Stat(path)
	return err == nil && os.SameFile(file, now)
}
