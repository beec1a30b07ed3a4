package scan

import (
	"fmt"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"agentreaper/engine/proc"
)

// terminalGrain covers devfs, which renews a device's times once a second at most.
const terminalGrain = 2 * time.Second

// TerminalPath is where a terminal is found under /dev, or empty. Every window has a pseudo-terminal, named by its minor.
func TerminalPath(terminal proc.Device) string {
	if terminal == 0 {
		return ""
	}
	return fmt.Sprintf("/dev/ttys%03d", unix.Minor(uint64(terminal)))
}

func lastRead(info *syscall.Stat_t) time.Time { return time.Unix(info.Atimespec.Unix()) }

func (s *Scanner) fillActivity(p *proc.Process, activity *proc.Activity) error {
	err := s.system.usage(p)
	activity.CPU = p.CPU
	return err
}
