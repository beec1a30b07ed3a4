package live

import (
	"net"
	"os"
	"testing"

	"agentreaper/engine/config"
	"agentreaper/engine/files"
)

func TestALaunchTakesOverFromAnAppThatDiesAsItIsAsked(t *testing.T) {
	folder, err := os.MkdirTemp("/tmp", "claim") // on macOS, t.TempDir is too long for a socket
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = os.RemoveAll(folder) }()
	paths := config.Paths{Data: folder}
	unlock, lockErr := files.Lock(paths.AppLock(), 0)
	listener, err := net.Listen("unix", paths.Socket())
	if lockErr != nil || err != nil {
		t.Fatal(lockErr, err)
	}
	go func() {
		if conn, err := listener.Accept(); err == nil {
			_, _ = listener.Close(), conn.Close()
		}
		unlock()
	}()
	claim, err := takeClaim(paths)
	if err != nil {
		t.Fatal(err)
	}
	claim.giveUp()
}
