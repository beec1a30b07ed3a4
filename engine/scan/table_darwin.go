package scan

import (
	"errors"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"agentreaper/engine/proc"
	"agentreaper/engine/scan/xnu"
)

func newSource() (source, error) {
	reader, err := xnu.Open()
	return macOS{reader}, err
}

var bootID = sync.OnceValues(func() (string, error) { return unix.Sysctl("kern.bootsessionuuid") })

// Now returns the present moment.
func Now() (proc.Moment, error) {
	boot, err := bootID()
	// CLOCK_MONOTONIC runs on through sleep here, unlike on Linux.
	var awake unix.Timespec
	err = errors.Join(err, unix.ClockGettime(unix.CLOCK_UPTIME_RAW, &awake))
	return proc.Moment{Boot: boot, Now: time.Now(), Awake: time.Duration(awake.Nano())}, err
}

// OSBuild names the running system.
func OSBuild() string {
	// Both names exist on every macOS that Go supports.
	version, _ := unix.Sysctl("kern.osproductversion")
	build, _ := unix.Sysctl("kern.osversion")
	return "macOS " + version + " " + build
}

// Lookup reads one row of the table.
func Lookup(pid int) (*proc.Process, error) {
	system, err := newSource()
	if err != nil {
		return nil, err
	}
	return system.lookup(pid)
}

// Executable returns the file of the program that a process runs, or nothing if that cannot be read.
func Executable(pid int) string {
	reader, err := xnu.Open()
	if err != nil {
		return ""
	}
	return reader.Executable(pid)
}
