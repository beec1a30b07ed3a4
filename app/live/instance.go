package live

import (
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"time"

	"agentreaper/app/control"
	"agentreaper/engine/config"
	"agentreaper/engine/files"
)

// ErrRunning means that the user's app was running already, and has been asked to show its preview.
var ErrRunning = errors.New("it is already running")

// claim makes this program the user's one app, until it unlocks or ends. A socket alone could not: two launches would
// each take the other's for a stale one.
func claim(paths config.Paths) (unlock func(), err error) {
	if err := os.MkdirAll(paths.Data, 0o700); err != nil {
		return nil, err
	}
	// The holder of the lock may not listen yet, or may be on its way out.
	for deadline := time.Now().Add(lastWork + time.Second); ; time.Sleep(50 * time.Millisecond) {
		if unlock, err = files.Lock(filepath.Join(paths.Data, "app.lock"), 0); !errors.Is(err, files.ErrHeld) {
			return unlock, err
		}
		if _, err = control.Send(paths.Socket(), control.Show); err == nil {
			return nil, ErrRunning
		}
		if !errors.Is(err, control.ErrNotRunning) || time.Now().After(deadline) {
			return nil, fmt.Errorf("%w, but did not show its preview: %w", ErrRunning, err)
		}
	}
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
