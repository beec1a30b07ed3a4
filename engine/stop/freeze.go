package stop

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"slices"
	"syscall"
	"time"

	"agentreaper/engine/proc"
)

const (
	// thawerFlag is the thawer's only argument. It looks like a flag so that a program that fails to call Thawer refuses it.
	thawerFlag = "--thaw-when-done"
	// longestFreeze ends a freeze whose program has itself been suspended, or hangs.
	longestFreeze = time.Minute
	// thawerWait is how long a swamped machine is given to start the thawer.
	thawerWait = 10 * time.Second
)

// Freezer suspends processes, and sees that they run again however this program ends. It names each to a second
// process first, the thawer, which continues them all when the pipe between the two closes.
type Freezer struct {
	thawer *exec.Cmd
	names  io.WriteCloser
	frozen []proc.ID
}

// NewFreezer starts the thawer, and waits until it is ready.
func NewFreezer() (*Freezer, error) {
	program, err := os.Executable()
	if err != nil {
		return nil, err
	}
	ready, says, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer ready.Close()
	f := &Freezer{thawer: exec.Command(program, thawerFlag)}
	f.thawer.Dir, f.thawer.Stdout, f.thawer.SysProcAttr = "/", says, &syscall.SysProcAttr{Setsid: true}
	if f.names, err = f.thawer.StdinPipe(); err == nil {
		err = f.thawer.Start()
	}
	if err = errors.Join(err, says.Close()); err != nil {
		return nil, err
	}
	_ = ready.SetReadDeadline(time.Now().Add(thawerWait)) // a pipe supports it
	if _, err := ready.Read(make([]byte, 1)); err != nil {
		_ = f.thawer.Process.Kill() // it is our child and has not been collected, so the PID is its own
		f.Thaw()
		return nil, fmt.Errorf("start %s: %w", program, err)
	}
	return f, nil
}

// Freeze suspends a process. Freeze a parent before its children, or it may notice.
func (f *Freezer) Freeze(id proc.ID) error {
	if err := f.Include(id); err != nil {
		return err
	}
	return Signal(id, syscall.SIGSTOP)
}

// Include has the thaw continue a process that is not frozen, but may stop because another is.
func (f *Freezer) Include(id proc.ID) error {
	if _, err := fmt.Fprintln(f.names, id.PID, id.Start); err != nil {
		return err
	}
	f.frozen = append(f.frozen, id)
	return nil
}

// Thaw continues whatever was frozen and still lives, and ends the thawer.
func (f *Freezer) Thaw() {
	thaw(f.frozen) // the thawer may have been killed
	_, _ = f.names.Close(), f.thawer.Wait()
}

func thaw(frozen []proc.ID) {
	for _, id := range slices.Backward(frozen) {
		_ = Signal(id, syscall.SIGCONT) // most have ended
	}
}

// Thawer plays a Freezer's thawer and exits, if that is why this program was started. Call it at the start of main.
func Thawer() {
	if len(os.Args) != 2 || os.Args[1] != thawerFlag {
		return
	}
	signal.Ignore(syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGQUIT, syscall.SIGPIPE)
	fmt.Println()
	named := make(chan proc.ID)
	go func() {
		defer close(named)
		for {
			var id proc.ID
			if _, err := fmt.Scanln(&id.PID, &id.Start); err != nil {
				return
			}
			named <- id
		}
	}()
	var frozen []proc.ID
	for overdue := time.Tick(longestFreeze); ; {
		select {
		case <-overdue:
			thaw(frozen)
		case id, more := <-named:
			if !more {
				thaw(frozen)
				os.Exit(0)
			}
			frozen = append(frozen, id)
		}
	}
}
