package scan

import (
	"os"
	"syscall"

	"agentreaper/engine/proc"
)

// Activity reads a process, and the terminal with that number unless it is zero. It needs no snapshot.
func (s *Scanner) Activity(id proc.ID, terminal proc.Device) (proc.Activity, error) {
	p, err := s.system.lookup(id.PID)
	if err != nil {
		return proc.Activity{}, err
	}
	if p.ID != id || p.Zombie {
		return proc.Activity{}, ErrGone
	}
	activity := proc.Activity{Stopped: p.Stopped, Grain: terminalGrain}
	if err := s.fillActivity(p, &activity); err != nil {
		return proc.Activity{}, err
	}
	// A terminal that has been closed gives its number to the next.
	if p.TTY == terminal {
		if info, err := os.Stat(TerminalPath(terminal)); err == nil {
			activity.Output, activity.Input = info.ModTime(), lastRead(info.Sys().(*syscall.Stat_t))
		}
	}
	activity.At, err = Now()
	return activity, err
}
