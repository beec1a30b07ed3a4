package main

import (
	"fmt"
	"os"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// footprint is what a process has used so far, and what it holds.
type footprint struct {
	cpu     time.Duration
	written int // bytes sent towards a disk
	// private is the memory that no file backs: what the process costs if the system is short of it.
	private, resident megabytes
}

type megabytes float64

func (m megabytes) String() string { return fmt.Sprintf("%7.1f MB", float64(m)) }

// footprintOf works only on Linux.
func (b *bench) footprintOf(pid int) footprint {
	// This clock is the sum of schedstat's nanoseconds over all threads, those that have exited too.
	const schedulerClock = 2
	var cpu unix.Timespec
	b.must(unix.ClockGettime(int32(^pid<<3|schedulerClock), &cpu))
	return footprint{
		cpu:      time.Duration(cpu.Nano()),
		written:  b.procField(pid, "io", "write_bytes"),
		private:  megabytes(b.procField(pid, "smaps_rollup", "Anonymous")) / 1024,
		resident: megabytes(b.procField(pid, "smaps_rollup", "Rss")) / 1024,
	}
}

func (b *bench) procField(pid int, file, name string) (value int) {
	text, err := os.ReadFile(fmt.Sprintf("/proc/%d/%s", pid, file))
	b.must(err)
	_, rest, _ := strings.Cut(string(text), "\n"+name+":")
	if _, err := fmt.Sscan(rest, &value); err != nil {
		b.Fatalf("bench: read %s in /proc/%d/%s: %v", name, pid, file, err)
	}
	return value
}
