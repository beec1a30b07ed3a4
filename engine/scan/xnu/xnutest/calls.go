package xnutest

import (
	"maps"
	"slices"
	"strings"
	"syscall"

	"agentreaper/engine/scan/xnu"
)

// enter counts a call, and finds the living process that it asks about.
func (m *Mac) enter(call string, pid int, sameUser bool) (*Process, error) {
	m.lock.Lock()
	defer m.lock.Unlock()
	m.calls[call]++
	if m.Intercept != nil {
		if err := m.Intercept(call, pid); err != nil {
			return nil, err
		}
	}
	p := m.processes[pid]
	switch {
	case p == nil || p.Zombie:
		return nil, syscall.ESRCH
	case sameUser && p.UID != m.User:
		return nil, syscall.EPERM
	case m.InSandbox && !p.Sandboxed && (strings.HasPrefix(call, "proc_") || call == "kern.procargs2"):
		return nil, syscall.EPERM
	default:
		return p, nil
	}
}

func answer(into, data []byte) (int, error) {
	if len(into) < len(data) {
		return 0, syscall.ENOMEM
	}
	return copy(into, data), nil
}

// Sysctl answers kern.proc.all, kern.proc.pid and kern.procargs2.
func (m *Mac) Sysctl(name []int32, into []byte) (int, error) {
	var rows []byte
	pid := int(name[len(name)-1])
	switch {
	case slices.Equal(name, []int32{1, 14, 0}):
		if _, err := m.enter("kern.proc.all", 1, false); err != nil {
			return 0, err
		}
		for _, pid := range slices.Backward(slices.Sorted(maps.Keys(m.processes))) {
			rows = append(rows, m.processes[pid].row()...)
		}
	case slices.Equal(name, []int32{1, 14, 1, int32(pid)}):
		if _, err := m.enter("kern.proc.pid", 1, false); err != nil {
			return 0, err
		}
		if p := m.processes[pid]; p != nil {
			rows = p.row()
		}
	case slices.Equal(name, []int32{1, 49, int32(pid)}):
		p, err := m.enter("kern.procargs2", pid, true)
		if err != nil || p.ArgsRefused {
			return 0, syscall.EINVAL
		}
		return p.startup(into), nil
	default:
		return 0, syscall.ENOENT
	}
	return answer(into, rows)
}

func (p *Process) row() record {
	r, flags, device := make(record, 648), 0x4004, -1
	if p.hasTTY {
		flags |= 0x2
		if p.session.tty != nil {
			device = p.session.tty.device
		}
	}
	r.put64(0, int(p.Started.Unix()))
	r.put32(8, p.Started.Nanosecond()/1000)
	r.put32(32, flags)
	r[36] = 2
	switch {
	case p.Zombie:
		r[36] = 5
	case p.Stopped:
		r[36] = 4
	}
	r.put32(40, p.PID)
	copy(r[243:], p.name())
	r.put32(420, p.UID)
	r.put32(560, p.parent.PID)
	r.put32(564, p.Group)
	r.put32(572, device)
	if p.session.leader == p.PID {
		r.put32(612, 0x2)
	}
	return r
}

func terminated(texts ...string) (data []byte) {
	for _, text := range texts {
		data = append(append(data, text...), 0)
	}
	return data
}

func pad(data []byte) []byte { return append(data, make([]byte, -len(data)&7)...) }

func (p *Process) startup(into record) int {
	args := terminated(p.Args...)
	if p.title != "" {
		clear(args)
		copy(args[:len(args)-1], p.title)
	}
	data := append(pad(terminated(p.Exe)), args...)
	if !p.restricted() {
		data = append(pad(append(data, terminated(p.Env...)...)), terminated("ptr_munge=", "executable_file=0x1a,0x2b")...)
	}
	if into == nil {
		return (4 + len(data) + 3) &^ 3
	}
	into.put32(0, len(p.Args))
	return 4 + copy(into[4:], data[max(0, len(data)-len(into)+4):])
}

// SysctlByName answers net.inet.tcp.pcblist_n, and the Numbers.
func (m *Mac) SysctlByName(name string, into []byte) (int, error) {
	if _, err := m.enter(name, 1, false); err != nil {
		return 0, err
	}
	if number, known := m.Numbers[name]; known {
		r := make(record, 8)
		r.put64(0, number)
		if number>>32 == 0 {
			r = r[:4]
		}
		return answer(into, r)
	}
	if name != "net.inet.tcp.pcblist_n" {
		return 0, syscall.ENOENT
	}
	item := func(size, kind int) record {
		r := record(pad(make(record, size)))
		r.put32(0, size)
		r.put32(4, kind)
		return r
	}
	list := item(24, len(m.Departed))
	for _, ends := range m.Departed {
		endpoints, progress := item(104, 0x10), item(204, 0x20)
		endpoints[44] = endpoints.putAddress(64, 18, ends[0])
		endpoints.putAddress(48, 16, ends[1])
		progress.put32(36, 10)
		list = slices.Concat(list, endpoints, item(108, 0x1), item(32, 0x2), item(32, 0x4), item(136, 0x8), progress)
	}
	return answer(into, append(list, item(24, len(m.Departed))...))
}

// PIDInfo answers the flavors 1, 4, 9 and 17.
func (m *Mac) PIDInfo(pid, flavor int, into []byte) (int, error) {
	p, err := m.enter("proc_pidinfo", pid, flavor != 17)
	if err != nil {
		return 0, err
	}
	var r record
	switch flavor {
	case 1:
		r = make(record, 8*len(p.Files))
		for i, fd := range slices.Sorted(maps.Keys(p.Files)) {
			r.put32(8*i, fd)
			r.put32(8*i+4, p.Files[fd].fdType)
		}
		return copy(into, r), nil
	case 4:
		r = make(record, 96)
		r.put32(76, p.UnixCalls)
	case 9:
		r = make(record, 2352)
		r.put16(4, 0o040755)
		r.put16(6, 2) // APFS says so of a deleted folder too
		copy(r[152:], p.Cwd)
	case 17:
		r = p.lineage()
	default:
		return 0, syscall.EINVAL
	}
	return answer(into, r)
}

func (p *Process) lineage() record {
	r := make(record, 56)
	r.put64(16, p.serial)
	r.put64(24, p.parentSerial)
	r.put32(32, p.version)
	if !p.mac.Before154 {
		r.put32(36, p.firstParentVersion)
	}
	return r
}

// PIDFDInfo answers the flavors 2, 3 and 6.
func (m *Mac) PIDFDInfo(pid, fd, flavor int, into []byte) (int, error) {
	p, err := m.enter("proc_pidfdinfo", pid, true)
	if err != nil {
		return 0, err
	}
	file := p.Files[fd]
	if file == nil {
		return 0, syscall.EBADF
	}
	r, fits := m.describe(file)
	switch {
	case flavor != fits:
		return 0, syscall.EBADF
	case file.Revoked:
		return 0, syscall.ENOENT
	default:
		return answer(into, r)
	}
}

// PIDPath fails for a program whose file has gone.
func (m *Mac) PIDPath(pid int, into []byte) (int, error) {
	p, err := m.enter("proc_pidpath", pid, false)
	if err != nil {
		return 0, err
	}
	if p.ExeDeleted || !strings.HasPrefix(p.Exe, "/") {
		return 0, syscall.ENOENT
	}
	return answer(into, []byte(p.Exe))
}

// PIDRusage answers versions 2 and 4.
func (m *Mac) PIDRusage(pid, flavor int, into []byte) error {
	p, err := m.enter("proc_pid_rusage", pid, true)
	if err != nil {
		return err
	}
	size, known := map[int]int{2: 160, 4: 296}[flavor]
	if !known {
		return syscall.EINVAL
	}
	r := make(record, 296)
	r.put64(16, int(p.Ticks-p.Ticks/4))
	r.put64(24, int(p.Ticks/4))
	r.put64(64, int(3*p.Footprint))
	r.put64(72, int(p.Footprint))
	r.put64(96, int(p.ChildTicks-p.ChildTicks/4))
	r.put64(104, int(p.ChildTicks/4))
	r.put64(136, p.ChildElapsed)
	r.put64(232, p.LogicalWrites)
	_, err = answer(into, r[:size])
	return err
}

// Getsid answers for any user's process.
func (m *Mac) Getsid(pid int) (int, error) {
	p, err := m.enter("getsid", pid, false)
	if err != nil {
		return 0, err
	}
	return p.session.leader, nil
}

// Lstat finds every path but the working folders that have been deleted.
func (m *Mac) Lstat(path string) error {
	if _, err := m.enter("lstat", 1, false); err != nil {
		return err
	}
	for _, p := range m.processes {
		if p.Cwd == path && p.CwdDeleted {
			return syscall.ENOENT
		}
	}
	return nil
}

// WindowList answers with Windows.
func (m *Mac) WindowList() ([]xnu.Window, error) {
	if _, err := m.enter("CGWindowListCopyWindowInfo", 1, false); err != nil {
		return nil, err
	}
	return m.Windows, nil
}
