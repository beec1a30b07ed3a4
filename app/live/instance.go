package live

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log"
	"net"
	"os"
	"sync"
	"syscall"
	"time"

	"agentreaper/app/control"
	"agentreaper/engine/config"
	"agentreaper/engine/files"
)

// ErrRunning means that the user's app was running already, and has been asked to show its preview.
var ErrRunning = errors.New("it is already running")

// claim makes this program the user's one app: it holds a lock, and listens on a socket. A socket alone would not do,
// because two launches would each take the other's for a stale one.
type claim struct {
	paths config.Paths

	mu           sync.Mutex
	unlock       func() // nil once the claim is given up
	listener     *net.UnixListener
	lock, socket fs.FileInfo
}

func takeClaim(paths config.Paths) (*claim, error) {
	c := &claim{paths: paths}
	// The holder of the lock may not listen yet, or may be on its way out.
	for deadline := time.Now().Add(lastWork + time.Second); ; time.Sleep(50 * time.Millisecond) {
		if err := c.takeLock(); !errors.Is(err, files.ErrHeld) {
			return c, err
		}
		_, err := control.Send(paths.Socket(), control.Show)
		if err == nil {
			return nil, ErrRunning
		}
		leaving := errors.Is(err, control.ErrNotRunning) || errors.Is(err, syscall.ECONNRESET) || errors.Is(err, syscall.EPIPE) || errors.Is(err, io.EOF)
		if !leaving || time.Now().After(deadline) {
			return nil, fmt.Errorf("%w, but did not show its preview: %w", ErrRunning, err)
		}
	}
}

func (c *claim) takeLock() error {
	unlock, err := files.Lock(c.paths.AppLock(), 0)
	if err != nil {
		return err
	}
	if c.unlock != nil {
		c.unlock()
	}
	c.unlock = unlock
	c.lock, err = os.Stat(c.paths.AppLock())
	return err
}

// renew makes the lock and the socket again if they have been deleted, and reports whether the lock had been. The error
// is files.ErrHeld if another app has started in between.
func (c *claim) renew(answer func(control.Request) (control.Status, error)) (wasLost bool, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.unlock == nil {
		return false, files.ErrHeld
	}
	wasLost = !files.IsAt(c.lock, c.paths.AppLock())
	if wasLost {
		if err := c.takeLock(); err != nil {
			return true, fmt.Errorf("nothing is reaped, because the app cannot make its data folder again: %w", err)
		}
	}
	if wasLost || c.listener != nil && !files.IsAt(c.socket, c.paths.Socket()) {
		c.listen(answer)
	}
	return wasLost, nil
}

// listen is for the holder of the lock, who knows that any socket there is stale.
func (c *claim) listen(answer func(control.Request) (control.Status, error)) {
	c.closeSocket()
	socket := c.paths.Socket()
	_ = os.Remove(socket) // if it stays, listening fails and says so
	listener, err := net.ListenUnix("unix", &net.UnixAddr{Name: socket, Net: "unix"})
	if err == nil {
		c.listener = listener
		c.socket, _ = os.Stat(socket) // if it has gone already, the next renewal makes it again
		err = os.Chmod(socket, 0o600)
		go control.Serve(listener, answer)
	}
	if err != nil {
		log.Printf("`reap` cannot reach the app: %v", err)
	}
}

// closeSocket leaves the file alone if it is another app's by now.
func (c *claim) closeSocket() {
	if c.listener != nil {
		c.listener.SetUnlinkOnClose(files.IsAt(c.socket, c.paths.Socket()))
		_ = c.listener.Close()
		c.listener = nil
	}
}

func (c *claim) stopListening() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.closeSocket()
}

func (c *claim) giveUp() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.closeSocket()
	c.unlock()
	c.unlock = nil
}
