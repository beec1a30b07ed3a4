package live

import (
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"agentreaper/app/control"
	"agentreaper/engine/config"
)

// ErrRunning means that the user's app was running already, and has been asked to show its preview.
var ErrRunning = errors.New("it is already running")

// claim makes this program the user's one app, until the file is closed or the program ends. A socket alone could
// not: two launches would each take the other's for a stale one.
func claim(paths config.Paths) (*os.File, error) {
	if err := os.MkdirAll(paths.Data, 0o700); err != nil {
		return nil, err
	}
	lock, err := os.OpenFile(filepath.Join(paths.Data, "app.lock"), os.O_RDONLY|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	// The holder of the lock may not listen yet, or may be on its way out.
	for deadline := time.Now().Add(lastWork + time.Second); time.Now().Before(deadline); time.Sleep(50 * time.Millisecond) {
		if err = syscall.Flock(int(lock.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); err == nil {
			return lock, nil
		}
		if !errors.Is(err, syscall.EWOULDBLOCK) {
			return nil, errors.Join(fmt.Errorf("lock %s: %w", lock.Name(), err), lock.Close())
		}
		if _, err = control.Send(paths.Socket(), control.Show); !errors.Is(err, control.ErrNotRunning) {
			break
		}
	}
	_ = lock.Close()
	if err != nil {
		return nil, fmt.Errorf("%w, but did not show its preview: %w", ErrRunning, err)
	}
	return nil, ErrRunning
}

// listen is for the holder of the claim, who knows that any socket there is stale.
func listen(socket string) (net.Listener, error) {
	if err := os.Remove(socket); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	listener, err := net.Listen("unix", socket)
	if err != nil {
		return nil, err
	}
	if err := os.Chmod(socket, 0o600); err != nil {
		return nil, errors.Join(err, listener.Close())
	}
	return listener, nil
}
