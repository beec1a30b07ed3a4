package scan

import (
	"bytes"
	"os"
	"slices"

	"golang.org/x/sys/unix"

	"agentreaper/engine/proc"
)

// Baseline lists the processes that are older than a child of the caller's. Listing them costs a twentieth of reading them,
// and none of them can descend from that child. The zero Baseline holds none.
type Baseline struct{ listed []listing }

// BaselineBefore must be called soon after child was started: it relies on PIDs being given out in turn, and on their not
// having gone all the way round since.
func BaselineBefore(child int) Baseline {
	listed, listErr := listProcesses()
	load, loadErr := os.ReadFile("/proc/loadavg")
	latest, ok := decimal(bytes.TrimSpace(load[bytes.LastIndexByte(load, ' ')+1:]))
	if listErr != nil || loadErr != nil || !ok {
		return Baseline{}
	}
	return Baseline{slices.DeleteFunc(listed, func(entry listing) bool { return givenBetween(child, int(latest), entry.pid) })}
}

func givenBetween(first, last, pid int) bool {
	if last < first {
		return pid >= first || pid <= last
	}
	return pid >= first && pid <= last
}

// Since returns a snapshot, with Usage, of the caller and of all that may descend from the child. It
// may hold other processes too.
func (b Baseline) Since() (*proc.Snapshot, error) {
	at, err := Now()
	if err != nil {
		return nil, err
	}
	listed, err := listProcesses()
	if err != nil {
		return nil, err
	}
	self := os.Getpid()
	ownSession, _ := unix.Getsid(0)
	rows := make([]*row, 0, 16)
	for _, entry := range listed {
		if entry.pid == self || !b.holds(entry) && !b.inForeignSession(entry.pid, ownSession, listed) {
			rows = append(rows, &row{stat: stat{pid: entry.pid}})
		}
	}
	inParallel(rows, func(r *row) { r.read(r.pid) })

	boot := bootTime()
	table := make([]*proc.Process, 0, len(rows))
	for _, r := range rows {
		if r.err == nil {
			p := &proc.Process{Known: proc.Usage}
			r.fill(p, boot)
			r.fillUsage(p)
			table = append(table, p)
		}
	}
	return proc.NewSnapshot(at, os.Geteuid(), self, table), nil
}

func (b Baseline) holds(entry listing) bool { return entry == find(b.listed, entry.pid) }

// inForeignSession relies on a descendant's session being the caller's own, or one that a descendant has founded.
func (b Baseline) inForeignSession(pid, ownSession int, now []listing) bool {
	session, err := unix.Getsid(pid)
	if err != nil || session == ownSession {
		return false
	}
	leader := find(now, session)
	return leader.pid != 0 && b.holds(leader)
}

// find returns the entry for pid, or an empty one. The kernel lists processes in the order of their PIDs.
func find(listed []listing, pid int) listing {
	if i, found := slices.BinarySearchFunc(listed, pid, func(entry listing, pid int) int { return entry.pid - pid }); found {
		return listed[i]
	}
	return listing{}
}
