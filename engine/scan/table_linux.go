package scan

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
	"sync"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"agentreaper/engine/proc"
)

// tick is the unit of times in /proc. It is part of the kernel's interface, and the same on amd64 and arm64.
const tick = 10 * time.Millisecond

// refreshEvery is the number of scans in which every row is read again, whether or not it showed a sign of change.
const refreshEvery = 32

// procfs reads processes from /proc.
type procfs struct {
	scans int
	fresh bool // the latest scan was to trust nothing
	rows  map[int]*row
	// unmoved holds the working folders that this scan has found where they were at the last.
	unmoved sync.Map
}

// row is the last reading of one process.
type row struct {
	stat
	sinceRead
	uid int
	// inode is that of /proc/PID. The listing gives it for free, and a reused PID never keeps it.
	inode uint64
	// readAt is the scan that last read the row, and the next scans up to hotUntil read it again if the process has run.
	readAt, hotUntil int
	listedAt         int
	err              error
}

// procFolder is /proc, opened once: paths relative to it are a quarter cheaper to resolve.
var procFolder = sync.OnceValues(func() (int, error) {
	return unix.Open("/proc", unix.O_RDONLY|unix.O_DIRECTORY|unix.O_CLOEXEC, 0)
})

var ownUID = sync.OnceValue(os.Geteuid)

var bootID = sync.OnceValues(func() (string, error) {
	id, err := os.ReadFile("/proc/sys/kernel/random/boot_id")
	return strings.TrimSpace(string(id)), err
})

// Now returns the present moment.
func Now() (proc.Moment, error) {
	boot, err := bootID()
	return proc.Moment{Boot: boot, Now: time.Now(), Awake: clock(unix.CLOCK_MONOTONIC)}, err
}

func clock(id int32) time.Duration {
	var now unix.Timespec
	_ = unix.ClockGettime(id, &now) // fails only for a clock that does not exist
	return time.Duration(now.Nano())
}

func bootTime() time.Time { return time.Now().Round(0).Add(-clock(unix.CLOCK_BOOTTIME)) }

// OSBuild names the running kernel.
func OSBuild() string {
	var name unix.Utsname
	_ = unix.Uname(&name) // fails only for a bad pointer
	return "Linux " + unix.ByteSliceToString(name.Release[:]) + " " + unix.ByteSliceToString(name.Version[:])
}

// Lookup reads one row of the table.
func Lookup(pid int) (*proc.Process, error) {
	var r row
	r.read(pid)
	if r.err != nil {
		return nil, r.err
	}
	p := new(proc.Process)
	r.fill(p, bootTime())
	r.fillUsage(p)
	if r.state == 'Z' && !p.Zombie {
		p.Exiting = threadsAreEnding(pid)
	}
	return p, nil
}

func (*procfs) lookup(pid int) (*proc.Process, error) { return Lookup(pid) }

func (f *procfs) table(fresh bool) ([]*proc.Process, error) {
	f.scans, f.fresh = f.scans+1, fresh
	f.unmoved.Clear()
	listed, err := listProcesses()
	if err != nil {
		return nil, fmt.Errorf("list /proc: %w", err)
	}
	rows, due, ended := f.match(listed)
	f.read(due)
	f.read(f.woken(rows))
	f.read(f.orphaned(rows, ended))

	boot := bootTime()
	table, all := make([]*proc.Process, 0, len(rows)), make([]proc.Process, len(rows))
	for i, r := range rows {
		// A row that cannot be read is left out. Its children then have no parent to be seen, which protects them.
		if r.err == nil {
			r.fill(&all[i], boot)
			table = append(table, &all[i])
		}
	}
	return table, nil
}

// match returns the row of each listed process, the PIDs of those that need reading, and the PIDs of the rows that it
// has dropped because their process has ended.
func (f *procfs) match(listed []listing) (rows []*row, due []int, ended map[int]bool) {
	if f.rows == nil {
		f.rows = make(map[int]*row, len(listed))
	}
	rows, ended = make([]*row, len(listed)), map[int]bool{}
	for i, entry := range listed {
		r := f.rows[entry.pid]
		// The kernel also gives a process a new inode after it has dropped the old one to free memory.
		if r != nil && r.inode != entry.inode && r.hasSlept() {
			r.inode = entry.inode
		}
		if r == nil || r.inode != entry.inode {
			r = &row{inode: entry.inode}
			f.rows[entry.pid] = r
			if f.scans > 1 {
				r.hotUntil = f.scans + 1 // a newborn has yet to call exec or setsid
			}
		}
		rows[i], r.listedAt = r, f.scans
		// A shell at its prompt can turn into an agent, through exec, at any age.
		atPrompt := r.foreground && r.group == r.pid
		if f.fresh || r.readAt == 0 || r.err != nil || atPrompt || entry.pid%refreshEvery == f.scans%refreshEvery {
			due = append(due, entry.pid)
		}
	}
	if len(f.rows) > len(listed) {
		for pid, r := range f.rows {
			if r.listedAt != f.scans {
				ended[pid] = true
				delete(f.rows, pid)
			}
		}
	}
	return rows, due, ended
}

// woken lists the hot rows not read in this scan whose process may have run, and marks the others as asleep. Their
// parents are treated alike, since the end of a parent changes a row without waking its process.
func (f *procfs) woken(rows []*row) (pids []int) {
	parents := make(map[int]bool)
	check := func(r *row) {
		switch {
		case r.readAt == f.scans:
		case r.hasSlept():
			r.asleepAt = f.scans
		default:
			pids = append(pids, r.pid)
		}
	}
	for _, r := range rows {
		if r.hotUntil >= f.scans {
			check(r)
			parents[r.parent] = true
		}
	}
	for pid := range parents {
		if parent := f.rows[pid]; parent != nil && parent.hotUntil < f.scans {
			check(parent)
		}
	}
	return pids
}

// orphaned lists the rows not read in this scan whose parent has ended. A newer process may have its PID by now.
func (f *procfs) orphaned(rows []*row, ended map[int]bool) []int {
	for _, r := range rows {
		if r.err != nil || r.zombie() {
			ended[r.pid] = true
		}
	}
	var pids []int
	for _, r := range rows {
		if r.readAt == f.scans || r.parent == 0 {
			continue
		}
		if parent := f.rows[r.parent]; ended[r.parent] || parent != nil && parent.readAt == f.scans && parent.start > r.start {
			pids = append(pids, r.pid)
		}
	}
	return pids
}

func (f *procfs) read(pids []int) {
	inParallel(pids, func(pid int) { f.readRow(f.rows[pid], pid) })
}

func (f *procfs) readRow(r *row, pid int) {
	var ran time.Duration
	if f.scans > 1 || r.hotUntil >= f.scans { // most commands scan only once
		ran = runningTime(pid)
	}
	if f.fresh || !r.stoodStill(ran) {
		r.sinceRead = sinceRead{ran: ran}
	}
	r.readAt = f.scans
	if r.read(pid); !f.fresh && r.stoodStill(ran) {
		r.asleepAt = f.scans
	}
}

// current returns p's row as of the latest scan. If p is from another snapshot, that scan may have no row for it.
func (f *procfs) current(p *proc.Process) (*row, error) {
	r := f.rows[p.PID]
	if r == nil {
		r = &row{readAt: -1, sinceRead: sinceRead{asleepAt: -1}}
	}
	r.hotUntil = f.scans + 1
	if r.readAt != f.scans && r.asleepAt != f.scans {
		f.readRow(r, p.PID)
	}
	if r.err == nil && r.start != p.Start {
		return nil, ErrGone
	}
	return r, r.err
}

func (f *procfs) usage(p *proc.Process) error {
	r, err := f.current(p)
	if err == nil {
		r.fillUsage(p)
	}
	return err
}

func (r *row) read(pid int) {
	fd, err := openIn(pid, "stat")
	if err != nil {
		r.err = err
		return
	}
	defer unix.Close(fd)
	buffer := buffers.Get().(*[]byte)
	defer buffers.Put(buffer)
	n, err := unix.Read(fd, *buffer)
	if err == nil {
		err = r.parse((*buffer)[:n])
	}
	var info unix.Stat_t
	if err == nil {
		err = unix.Fstat(fd, &info)
	}
	// The file belongs to root if the process forbids looking into it. Its folder, which costs more to ask, never does.
	folder, _ := procFolder()
	if err == nil && int(info.Uid) != ownUID() && !r.kernel {
		err = unix.Fstatat(folder, strconv.Itoa(pid), &info, 0)
	}
	r.uid, r.err = int(info.Uid), goneOr(err)
}

func (r *row) fill(p *proc.Process, boot time.Time) {
	p.ID = proc.ID{PID: r.pid, Start: r.start}
	p.Parent, p.Group, p.Session, p.UID = r.parent, r.group, r.session, r.uid
	p.Name, p.TTY, p.Foreground = r.name, r.tty, r.foreground
	p.Exiting, p.Threads = r.exiting, int(r.threads)
	p.Started = boot.Add(time.Duration(r.start) * tick)
	p.Stopped, p.Zombie, p.System = r.state == 'T' || r.state == 't', r.zombie(), r.kernel
}

func (r *row) fillUsage(p *proc.Process) {
	p.CPU = time.Duration(r.ticks) * tick
	p.Memory = r.pages * uint64(os.Getpagesize())
}

type listing struct {
	pid   int
	inode uint64
}

func listProcesses() ([]listing, error) {
	fd, err := unix.Open("/proc", unix.O_RDONLY|unix.O_DIRECTORY|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	defer unix.Close(fd)
	listed := make([]listing, 0, 1024)
	err = eachNumbered(fd, func(pid int, inode uint64) bool { listed = append(listed, listing{pid, inode}); return true })
	return listed, err
}

// eachNumbered visits the entries of a folder whose names are numbers, until visit returns false. Package os does not
// give their inodes.
func eachNumbered(folder int, visit func(number int, inode uint64) bool) error {
	const sizeAt, nameAt = unsafe.Offsetof(unix.Dirent{}.Reclen), unsafe.Offsetof(unix.Dirent{}.Name)
	var buffer [8 << 10]byte
	for {
		n, err := unix.Getdents(folder, buffer[:])
		if n <= 0 {
			return err
		}
		for rest := buffer[:n]; len(rest) > 0; rest = rest[binary.NativeEndian.Uint16(rest[sizeAt:]):] {
			name, _, _ := bytes.Cut(rest[nameAt:], []byte{0})
			if number, ok := decimal(name); ok && !visit(int(number), binary.NativeEndian.Uint64(rest)) {
				return nil
			}
		}
	}
}

func pathIn(pid int, name string) string { return strconv.Itoa(pid) + "/" + name }

func openIn(pid int, name string) (int, error) {
	folder, err := procFolder()
	if err != nil {
		return -1, err
	}
	fd, err := unix.Openat(folder, pathIn(pid, name), unix.O_RDONLY|unix.O_CLOEXEC, 0)
	return fd, goneOr(err)
}

func goneOr(err error) error {
	if errors.Is(err, unix.ENOENT) || errors.Is(err, unix.ESRCH) {
		return ErrGone
	}
	return err
}

// zombie is false for a process whose first thread has ended while others run, which the kernel also shows as Z.
func (s *stat) zombie() bool { return (s.state == 'Z' || s.state == 'X') && s.threads <= 1 }
