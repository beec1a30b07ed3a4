package scan

import (
	"os"
	"os/exec"
	"testing"
	"time"

	"agentreaper/engine/proc"
)

// A program with several threads loses its command line with the first of them, some time before it is a zombie.
func TestAProgramWithThreadsIsNeverUnreadableAsItEnds(t *testing.T) {
	const asChild = "SCAN_TEST_CHILD"
	if os.Getenv(asChild) != "" {
		_, _ = os.Stdout.Write([]byte{'.'})
		time.Sleep(time.Minute)
		return
	}
	scanner, err := New("", nil)
	if err != nil {
		t.Fatal(err)
	}
	for range 30 {
		child := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
		child.Env = append(os.Environ(), asChild+"=1")
		ready, _ := child.StdoutPipe()
		if err := child.Start(); err != nil {
			t.Fatal(err)
		}
		_, _ = ready.Read(make([]byte, 1))
		if threadsAreEnding(child.Process.Pid) {
			t.Error("a living program is taken to be ending")
		}
		_ = child.Process.Kill()
		for {
			now, err := scanner.system.lookup(child.Process.Pid)
			if err != nil || now.Zombie || now.Exiting {
				break
			}
			if scanner.system.command(&proc.Process{ID: now.ID}) != nil {
				if now, err = scanner.system.lookup(now.PID); err == nil && !now.Zombie && !now.Exiting {
					t.Error("it has no command line, and is not taken to be ending")
				}
				break
			}
		}
		_ = child.Wait()
	}
}
