package scan

import (
	"strconv"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"agentreaper/engine/proc"
)

// terminalGrain is coarse on purpose: the kernel hides the rhythm of typing.
const terminalGrain = 8 * time.Second

// TerminalPath is where a terminal is found under /dev, or empty.
func TerminalPath(terminal proc.Device) string {
	const consoles, firstSerial, firstPty, lastPty = 4, 64, 136, 143
	major, minor := int(unix.Major(uint64(terminal))), int(unix.Minor(uint64(terminal)))
	switch {
	case major >= firstPty && major <= lastPty:
		return "/dev/pts/" + strconv.Itoa((major-firstPty)<<8+minor)
	case major == consoles && minor < firstSerial:
		return "/dev/tty" + strconv.Itoa(minor)
	default:
		return ""
	}
}

func lastRead(info *syscall.Stat_t) time.Time { return time.Unix(info.Atim.Unix()) }

func (*Scanner) fillActivity(p *proc.Process, activity *proc.Activity) error {
	activity.CPU = p.CPU
	counters, err := readWrites(p.PID)
	activity.Written, activity.Counted = counters.Written, err == nil // without them, CPU stands in
	return nil
}
