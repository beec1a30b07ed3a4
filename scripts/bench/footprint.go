package main

import (
	"fmt"
	"time"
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

func (b *bench) footprintOf(pid int) footprint {
	used, err := readFootprint(pid)
	b.must(err)
	return used
}
