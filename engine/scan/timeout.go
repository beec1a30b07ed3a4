package scan

import (
	"errors"
	"io/fs"
	"sync"
	"time"
)

// answerTime is how long a file system may take before it is held to hang.
const answerTime = time.Second

// ErrHangs means that a file system has not answered, as a network drive does not once its server has gone.
var ErrHangs = errors.New("the file system does not answer")

// hanging holds the paths for which a thread still waits.
var hanging sync.Map

// WithTimeout returns the outcome of look, which touches a path that the user's processes chose, or gives up with
// ErrHangs. Nothing can call back a thread that waits for a mount, so look must change nothing, and the path is not
// tried again until that thread has returned.
func WithTimeout[T any](path string, look func(path string) (T, error)) (T, error) {
	if _, hangs := hanging.Load(path); !hangs {
		var (
			value T
			err   error
		)
		done, overdue := make(chan struct{}), time.NewTimer(answerTime)
		defer overdue.Stop()
		go func() {
			defer close(done)
			value, err = look(path)
		}()
		select {
		case <-done:
			return value, err
		case <-overdue.C:
		}
		hanging.Store(path, nil)
		go func() {
			<-done
			hanging.Delete(path)
		}()
	}
	return *new(T), &fs.PathError{Op: "read", Path: path, Err: ErrHangs}
}
