package stop

import (
	"path/filepath"
	"slices"

	"golang.org/x/sys/unix"

	"agentreaper/engine/proc"
)

// plainScreen undoes what a full-screen program switches on. Each part does nothing to a terminal that is plain already.
const plainScreen = "\x1b[?2026l" + // output that is held back
	"\x1b[<9u\x1b7\x1b[?1049l\x1b[<9u" + // the second screen, without moving the cursor; and each screen's key reports
	"\x1b[>4m" + // xterm's key reports
	"\x1b[?1000l\x1b[?1002l\x1b[?1003l\x1b[?1006l\x1b[?1004l\x1b[?2031l" + // reports of the mouse, the focus and the theme
	"\x1b[m\x1b[?25h\x1b[J" // colours, a hidden cursor, and what was drawn below it

// Terminals are those that agents held when they were stopped. An agent that is killed cannot reset its own.
type Terminals map[proc.Device]int

// Hold opens the terminal that p draws on, if it is in the foreground of one. Its descriptors must have been read.
func (t Terminals) Hold(p *proc.Process) {
	if _, held := t[p.TTY]; held || !p.Foreground || p.File(1).Kind != proc.Terminal {
		return
	}
	linux, _ := filepath.Glob("/dev/pts/[0-9]*") // the patterns are sound
	others, _ := filepath.Glob("/dev/tty[s0-9]*")
	for _, path := range slices.Concat(linux, others) {
		var info unix.Stat_t
		if unix.Stat(path, &info) != nil || proc.Device(info.Rdev) != p.TTY {
			continue
		}
		if fd, err := unix.Open(path, unix.O_WRONLY|unix.O_NOCTTY|unix.O_NONBLOCK|unix.O_CLOEXEC, 0); err == nil {
			t[p.TTY] = fd
		}
		return
	}
}

// NeedsForeground reports whether p heads a job that has put a held terminal in raw mode. If p were frozen, its shell
// would take the terminal back. The job would then be stopped as it reset the modes on its way out, and need KILL.
func (t Terminals) NeedsForeground(p, parent *proc.Process) bool {
	fd, held := t[p.TTY]
	if !held || !p.Foreground || parent == nil || parent.Session != p.Session || parent.Group == p.Group {
		return false
	}
	modes, err := unix.IoctlGetTermios(fd, getModes)
	return err == nil && modes.Lflag&unix.ICANON == 0
}

// KeysSendSignals reports whether Ctrl-C on a terminal is a signal, rather than a key for a full-screen program to read.
func KeysSendSignals(fd int) bool {
	modes, err := unix.IoctlGetTermios(fd, getModes)
	return err == nil && modes.Lflag&unix.ISIG != 0
}

// Restore makes each terminal fit for a shell again, and closes it. Errors mean that its window has closed already.
func (t Terminals) Restore() {
	for _, fd := range t {
		_, _ = unix.Write(fd, []byte(plainScreen))
		// Most shells have put their own modes back. None of them turns off the keys that send signals.
		if modes, err := unix.IoctlGetTermios(fd, getModes); err == nil && modes.Lflag&unix.ISIG == 0 {
			modes.Lflag |= unix.ISIG | unix.ICANON | unix.ECHO | unix.IEXTEN
			modes.Iflag |= unix.ICRNL
			modes.Oflag |= unix.OPOST
			_ = unix.IoctlSetTermios(fd, setModes, modes)
		}
		_ = unix.Close(fd)
	}
}
