package xnu

import (
	"errors"
	"fmt"
	"syscall"
	"time"

	"agentreaper/engine/proc"
)

// The names of sysctl values.
const (
	ctlKern, kernProc, kernProcArgs2 = 1, 14, 49
	kernProcAll, kernProcPID         = 0, 1
)

// struct kinfo_proc.
const (
	rowSize = 648

	rowSeconds, rowMicroseconds, rowFlags, rowState, rowPID, rowName = 0, 8, 32, 36, 40, 243
	rowUID, rowParent, rowGroup, rowTerminal, rowSessionFlags        = 420, 560, 564, 572, 612
	rowTerminalGroup                                                 = 576

	nameSize = 16

	hadTerminal, partOfKernel = 0x2, 0x200 // P_CONTROLT, P_SYSTEM
	leadsSession              = 0x2        // EPROC_SLEADER
	stopped, zombie           = 4, 5       // SSTOP, SZOMB
)

// noDevice is NODEV.
const noDevice = 1<<32 - 1

// terminalDevice keeps a terminal's number, except the console's: that is zero, which would mean no terminal.
func terminalDevice(number uint32) proc.Device {
	switch number {
	case noDevice:
		return 0
	case 0:
		return 1 << 32
	}
	return proc.Device(number)
}

// birth tells a row from any other that has had its PID.
type birth struct {
	pid          int
	microseconds int64
}

// decodeRow leaves Start at zero, and Session too unless the process leads one. The kernel's flag for having a terminal outlasts the
// terminal, which is how hungUp is known.
func decodeRow(row record, p *proc.Process) (hungUp bool) {
	p.PID = row.i32(rowPID)
	p.Parent, p.Group, p.UID = row.i32(rowParent), row.i32(rowGroup), int(row.u32(rowUID))
	p.Name, p.TTY = row.text(rowName, nameSize), terminalDevice(row.u32(rowTerminal))
	p.Started = time.Unix(int64(row.u64(rowSeconds)), 1000*int64(row.u32(rowMicroseconds)))
	p.Stopped, p.Zombie = row[rowState] == stopped, row[rowState] == zombie
	p.Foreground = p.TTY != 0 && row.i32(rowTerminalGroup) == p.Group
	const exiting = 0x2000 // P_WEXIT
	p.System, p.Exiting = row.u32(rowFlags)&partOfKernel != 0, row.u32(rowFlags)&exiting != 0
	if row.u32(rowSessionFlags)&leadsSession != 0 {
		p.Session = p.PID
	}
	return row.u32(rowFlags)&hadTerminal != 0 && p.TTY == 0 && !p.Zombie
}

// Table returns a row for every process. That takes one call, one for each new process, and one for each group whose
// session is not yet known: the table does not show sessions, but a group lies within one, and a process changes its
// session only by coming to lead one. With fresh, no session is taken from the last table.
//
// An agent's sandbox refuses every question about a process outside it. Such a row stays, marked Refused, since a
// row that was left out would make a live agent look dead. Nothing more can be read of it, and it cannot be signalled.
func (r *Reader) Table(fresh bool) ([]*proc.Process, error) {
	rows, err := r.rows.fill(func(into []byte) (int, error) {
		return r.kernel.Sysctl([]int32{ctlKern, kernProc, kernProcAll}, into)
	})
	if err == nil && (len(rows) == 0 || len(rows)%rowSize != 0) {
		err = fmt.Errorf("%d bytes are no whole number of rows", len(rows))
	}
	if err != nil {
		return nil, fmt.Errorf("read the process table: %w", err)
	}
	all := make([]proc.Process, len(rows)/rowSize)
	table, sessionOf := make([]*proc.Process, 0, len(all)), map[int]int{}
	serials := make(map[birth]uint64, len(all))
	var hungUp []*proc.Process
	for i := range all {
		p := &all[i]
		if decodeRow(rows[i*rowSize:], p) {
			hungUp = append(hungUp, p)
		}
		if p.PID <= 0 {
			continue // the kernel itself, whose number means "the caller" to getsid
		}
		born := birth{p.PID, p.Started.UnixMicro()}
		p.Start = r.serials[born]
		if err := r.askSerial(p); err != nil && !errors.Is(err, syscall.EPERM) {
			return nil, err
		}
		p.Refused = p.Start == 0 && !p.Zombie
		serials[born] = p.Start
		if p.Session == 0 && !fresh {
			p.Session = r.sessions[p.ID]
		}
		if p.Session != 0 {
			sessionOf[p.Group] = p.Session
		}
		table = append(table, p)
	}
	sessions := make(map[proc.ID]int, len(r.sessions))
	for _, p := range table {
		if p.Session == 0 {
			p.Session = sessionOf[p.Group]
		}
		if err := r.askSession(p); err != nil && !p.Refused {
			return nil, err
		}
		// One that leads a session may have called setsid since its row was read, and then speaks for no group.
		if p.Session != 0 && !p.LeadsSession() {
			sessions[p.ID], sessionOf[p.Group] = p.Session, p.Session
		}
	}
	r.serials, r.sessions, r.hungUp = serials, sessions, map[int]bool{}
	for _, p := range hungUp {
		r.hungUp[p.Session] = true
	}
	return table, nil
}

// askSerial fills in a Start that is not yet known, with the kernel's serial number for the process. The start time
// will not do, because setting the clock back would make a child look older than its parent.
func (r *Reader) askSerial(p *proc.Process) error {
	if p.Start != 0 || p.Zombie {
		return nil
	}
	own, err := r.lineage(p.PID)
	p.Start = own.serial
	return noteEnded(p, err)
}

// askSession fills in a Session that is not yet known.
func (r *Reader) askSession(p *proc.Process) error {
	if p.Session != 0 || p.Zombie {
		return nil
	}
	session, err := r.kernel.Getsid(p.PID)
	if err == nil {
		p.Session = session
	}
	return noteEnded(p, err)
}

// noteEnded makes a zombie of a process that has ended since its row was read.
func noteEnded(p *proc.Process, err error) error {
	p.Zombie = errors.Is(err, syscall.ESRCH)
	if err != nil && !p.Zombie {
		return fmt.Errorf("read process %d: %w", p.PID, err)
	}
	return nil
}

// Lookup returns one row, with the usage if this user may read it.
func (r *Reader) Lookup(pid int) (*proc.Process, error) {
	if pid <= 0 || pid != int(int32(pid)) {
		return nil, syscall.ESRCH
	}
	row, err := exact(rowSize, func(into []byte) (int, error) {
		n, err := r.kernel.Sysctl([]int32{ctlKern, kernProc, kernProcPID, int32(pid)}, into)
		if err == nil && n == 0 {
			err = syscall.ESRCH
		}
		return n, err
	})
	if err != nil {
		return nil, err
	}
	p := new(proc.Process)
	decodeRow(row, p)
	_ = r.Usage(p) // refused for another user's process, whose row is still wanted
	return p, errors.Join(r.askSerial(p), r.askSession(p))
}
