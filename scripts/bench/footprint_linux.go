package main

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

func readFootprint(pid int) (footprint, error) {
	// This clock is the sum of schedstat's nanoseconds over all threads, those that have exited too.
	const schedulerClock = 2
	var cpu unix.Timespec
	cpuErr := unix.ClockGettime(int32(^pid<<3|schedulerClock), &cpu)
	written, writtenErr := procField(pid, "io", "write_bytes")
	private, privateErr := procField(pid, "smaps_rollup", "Anonymous")
	resident, residentErr := procField(pid, "smaps_rollup", "Rss")
	used := footprint{cpu: time.Duration(cpu.Nano()), written: written, private: megabytes(private) / 1024, resident: megabytes(resident) / 1024}
	return used, errors.Join(cpuErr, writtenErr, privateErr, residentErr)
}

func procField(pid int, file, name string) (value int, _ error) {
	text, err := os.ReadFile(fmt.Sprintf("/proc/%d/%s", pid, file))
	if err != nil {
		return 0, err
	}
	_, rest, _ := strings.Cut(string(text), "\n"+name+":")
	if _, err := fmt.Sscan(rest, &value); err != nil {
		return 0, fmt.Errorf("read %s in /proc/%d/%s: %w", name, pid, file, err)
	}
	return value, nil
}
