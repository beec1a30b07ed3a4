// Package xnu reads processes from the macOS kernel. All of it but the binding to libSystem is portable, so that any
// system can test it against constructed records.
//
// Offsets are those of Apple's sys/sysctl.h, sys/proc_info.h, sys/proc_info_private.h and sys/resource.h, and are the
// same on arm64 and x86_64. A process that has ended gives syscall.ESRCH.
package xnu

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"sync"
	"syscall"
	"time"

	"agentreaper/engine/proc"
)

// Kernel is every call that is made to macOS. Each method is one system call, named after its C function. Those
// that return a number and take a buffer return how much they wrote.
type Kernel interface {
	// Sysctl with no buffer returns the size that is needed.
	Sysctl(name []int32, into []byte) (int, error)
	SysctlByName(name string, into []byte) (int, error)
	PIDInfo(pid, flavor int, into []byte) (int, error)
	PIDFDInfo(pid, fd, flavor int, into []byte) (int, error)
	PIDPath(pid int, into []byte) (int, error)
	PIDRusage(pid, flavor int, into []byte) error
	Getsid(pid int) (int, error)
	Lstat(path string) error
	// WindowList is CGWindowListCopyWindowInfo, which asks the window server. It fails outside a graphical session.
	WindowList() ([]Window, error)
}

// Timebase is the length of a Mach tick: Numer/Denom nanoseconds.
type Timebase struct{ Numer, Denom uint32 }

func (t Timebase) duration(ticks uint64) time.Duration {
	numer, denom := uint64(t.Numer), uint64(t.Denom)
	return time.Duration(ticks/denom*numer + ticks%denom*numer/denom)
}

// Reader reads one machine. Table and AddDepartedClients must not overlap another call; the other methods may overlap each other.
type Reader struct {
	kernel  Kernel
	tick    Timebase
	launchd func() (lineage, error)

	rows, sockets listing
	serials       map[birth]uint64 // of the last table's processes
	sessions      map[proc.ID]int  // of the last table's processes that lead none
	hungUp        map[int]bool     // the last table's sessions that have lost their terminal
}

// NewReader returns a Reader that has made no call yet.
func NewReader(kernel Kernel, tick Timebase) *Reader {
	r := &Reader{kernel: kernel, tick: tick}
	r.launchd = sync.OnceValues(func() (lineage, error) { return r.lineage(1) })
	return r
}

// record is a C structure.
type record []byte

func (r record) u16(at int) uint16 { return binary.LittleEndian.Uint16(r[at:]) }
func (r record) u32(at int) uint32 { return binary.LittleEndian.Uint32(r[at:]) }
func (r record) u64(at int) uint64 { return binary.LittleEndian.Uint64(r[at:]) }
func (r record) i32(at int) int    { return int(int32(r.u32(at))) }

func (r record) text(at, size int) string {
	text, _, _ := bytes.Cut(r[at:at+size], []byte{0})
	return string(text)
}

// padded rounds a size up to a multiple of 8.
func padded(size int) int { return (size + 7) &^ 7 }

// listing is the buffer for one of the kernel's tables. It is kept, because asking for the size first would make the
// kernel walk the table twice.
type listing []byte

// fill returns what is valid until the next fill.
func (l *listing) fill(call func(into []byte) (int, error)) (record, error) {
	const firstGuess, most = 768 << 10, 128 << 20 // enough for 1,200 processes, and for every PID
	if *l == nil {
		*l = make(listing, firstGuess)
	}
	for {
		n, err := call(*l)
		switch {
		case err == nil:
			return record((*l)[:n]), nil
		case !errors.Is(err, syscall.ENOMEM) || len(*l) >= most:
			return nil, err
		}
		*l = make(listing, 2*len(*l))
	}
}

// exact refuses an answer of another size than expected: its layout has changed, and its fields would be misread.
func exact(size int, call func(into []byte) (int, error)) (record, error) {
	into := make(record, size)
	n, err := call(into)
	if err != nil {
		return nil, err
	}
	if n != size {
		return nil, fmt.Errorf("the kernel answered with %d bytes, not %d", n, size)
	}
	return into, nil
}

func (r *Reader) pidInfo(pid, flavor, size int) (record, error) {
	return exact(size, func(into []byte) (int, error) { return r.kernel.PIDInfo(pid, flavor, into) })
}
