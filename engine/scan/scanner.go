package scan

import (
	"errors"
	"os"
	"time"

	"golang.org/x/sys/unix"

	"agentreaper/engine/catalog"
	"agentreaper/engine/proc"
)

const (
	// lasting are the details that change only when a process calls exec, rewrites its title or redirects its stdio.
	lasting = proc.Command | proc.Environment | proc.Launcher | proc.Stdio
	// settlingTime is how old a process must be before those are trusted to last.
	settlingTime = 5 * time.Second
)

// Scanner takes snapshots. From its second on, the cost is in proportion to what has changed. It is for one goroutine.
type Scanner struct {
	system  source
	home    string
	catalog *catalog.Catalog
	// settled holds the last reading of each process whose lasting details are known.
	settled map[proc.ID]*proc.Process
	windows windowList
	holders holderIndex
	// listened are the processes that held a listener or a client's connection at the last search.
	listened map[proc.ID]bool
	// connected is who then held each client's end of a connection, by its handle.
	connected map[uint64]proc.ID
}

// windowList is the owners of windows, as they were listed for one snapshot.
type windowList struct {
	snapshot *proc.Snapshot
	owners   map[int]bool
	err      error
}

// New returns a scanner for the user whose home folder is home.
func New(home string, c *catalog.Catalog) (*Scanner, error) {
	system, err := newSource()
	if err != nil {
		return nil, err
	}
	return &Scanner{system: system, home: home, catalog: c, settled: map[proc.ID]*proc.Process{}}, nil
}

// Table returns a fresh snapshot with no details.
func Table() (*proc.Snapshot, error) {
	scanner, err := New("", nil)
	if err != nil {
		return nil, err
	}
	return scanner.Snapshot(true)
}

// OwnFiles returns this process's descriptors, without the state of its sockets, which costs far more.
func OwnFiles() ([]proc.Descriptor, error) {
	system, err := newSource()
	if err != nil {
		return nil, err
	}
	self := &proc.Process{ID: proc.ID{PID: os.Getpid()}}
	err = system.descriptors(self)
	return self.Files, err
}

// Hidden reports whether a process runs that no table shows. Linux's hidepid hides even the user's own, if they forbid
// looking into them.
func Hidden(pid int) bool {
	exists := func() bool { _, err := unix.Getsid(pid); return err == nil }
	if !exists() {
		return false
	}
	_, err := Lookup(pid)
	return err != nil && exists()
}

// Snapshot reads the process table. Unless fresh is set, it trusts what earlier ones read of processes that show no
// sign of change. That is good enough to look, but whatever leads to a signal starts from a fresh one.
func (s *Scanner) Snapshot(fresh bool) (*proc.Snapshot, error) {
	at, err := Now()
	if err != nil {
		return nil, err
	}
	table, err := s.system.table(fresh)
	if err != nil {
		return nil, err
	}
	// These are about an earlier snapshot, and would keep all of it in memory.
	s.windows, s.holders = windowList{}, holderIndex{clients: s.holders.clients}
	before := s.settled
	s.settled = make(map[proc.ID]*proc.Process, len(before))
	for _, p := range table {
		if old := before[p.ID]; old != nil && !fresh && old.Name == p.Name {
			p.Exe, p.Args, p.Program, p.Channels = old.Exe, old.Args, old.Program, old.Channels
			p.Env, p.EnvHidden, p.StartedIn, p.Launch = old.Env, old.EnvHidden, old.StartedIn, old.Launch
			p.Known |= old.Known & lasting
			if old.Parent != p.Parent {
				p.Known, p.Launch = p.Known&^proc.Launcher, proc.Ordinary
			}
			s.settled[p.ID] = p
		}
	}
	snapshot := proc.NewSnapshot(at, os.Geteuid(), os.Getpid(), table)
	snapshot.DepartedFor = s.system.departedFor()
	return snapshot, nil
}

// Read fills in details of a snapshot. What cannot be read is marked as failed.
func (s *Scanner) Read(snapshot *proc.Snapshot, needs []proc.Need) {
	// A process may be named more than once, and must be read by one thread.
	merged, position := make([]proc.Need, 0, len(needs)), make(map[*proc.Process]int, len(needs))
	for _, need := range needs {
		if need.Facts&proc.OwnRecord != 0 {
			need.Facts |= proc.Command | proc.Environment | proc.Folder
		}
		if need.Facts&proc.Launcher != 0 {
			need.Facts |= proc.Environment
		}
		need.Facts = need.Process.Unasked(need.Facts)
		if i, named := position[need.Process]; named {
			merged[i].Facts |= need.Facts
		} else if need.Facts != 0 {
			position[need.Process] = len(merged)
			merged = append(merged, need)
		}
	}
	inParallel(merged, s.read)

	var opened []*proc.Process
	for _, need := range merged {
		p := need.Process
		if need.Facts&p.Known&proc.Descriptors != 0 {
			opened = append(opened, p)
			p.Window = s.windowOf(snapshot, p)
		}
		if p.Known&lasting != 0 && snapshot.Now.Sub(p.Started) > settlingTime {
			s.settled[p.ID] = p
		}
		if need.Facts&proc.Folder != 0 && p.Cwd == "/" {
			s.lendFolder(snapshot, p)
		}
	}
	if len(opened) > 0 && s.system.connections(opened) != nil {
		for _, p := range opened {
			p.Known, p.Failed = p.Known&^proc.Descriptors, p.Failed|proc.Descriptors
		}
	}
}

// ReadAll reads facts of each of processes.
func (s *Scanner) ReadAll(snapshot *proc.Snapshot, facts proc.Fact, processes []*proc.Process) {
	needs := make([]proc.Need, len(processes))
	for i, p := range processes {
		needs[i] = proc.Need{Process: p, Facts: facts}
	}
	s.Read(snapshot, needs)
}

func (s *Scanner) read(need proc.Need) {
	p := need.Process
	for fact := proc.Command; fact != 0; fact <<= 1 {
		if need.Facts&fact == 0 {
			continue
		}
		if s.readOne(p, fact) == nil {
			p.Known |= fact
			continue
		}
		p.Failed |= fact
		now, err := s.system.lookup(p.PID)
		p.Gone = errors.Is(err, ErrGone) || err == nil && (now.ID != p.ID || now.Zombie || now.Exiting)
	}
}

func (s *Scanner) readOne(p *proc.Process, fact proc.Fact) error {
	switch fact {
	case proc.Command:
		if err := s.system.command(p); err != nil {
			return err
		}
		p.Program = s.catalog.Identify(p.Exe, p.Args)
		return nil
	case proc.Environment:
		return s.system.environment(p, s.catalog.IsMarker)
	case proc.Usage:
		return s.system.usage(p)
	case proc.Folder:
		return s.system.folder(p)
	case proc.Launcher:
		return s.system.launcher(p)
	case proc.Descriptors:
		return s.system.descriptors(p)
	case proc.Stdio:
		return s.system.stdio(p)
	case proc.Work:
		return s.system.work(p)
	default:
		return s.record(p)
	}
}

// lendFolder gives p its command's folder, if it is `reap guard --init`. That holds no folder of its own, but still
// belongs to the project, which may be whitelisted.
func (s *Scanner) lendFolder(snapshot *proc.Snapshot, p *proc.Process) {
	children := snapshot.Children(p)
	if len(children) == 0 {
		return
	}
	s.ReadAll(snapshot, proc.Command, []*proc.Process{p})
	if p.Program.Kind == catalog.Reaper {
		s.ReadAll(snapshot, proc.Folder, children[:1])
		p.Cwd, p.CwdDeleted = children[0].Cwd, children[0].CwdDeleted
	}
}

func (s *Scanner) windowOf(snapshot *proc.Snapshot, p *proc.Process) proc.Window {
	if s.windows.snapshot != snapshot {
		owners, err := s.system.windowOwners()
		s.windows = windowList{snapshot, owners, err}
	}
	switch {
	case s.windows.err != nil:
		return proc.WindowUnknown
	case s.windows.owners[p.PID]:
		return proc.HasWindow
	default:
		return proc.NoWindow
	}
}

// Exists reports whether there is a regular file at a path that a process has named.
func Exists(path string) bool {
	info, err := WithTimeout(path, os.Lstat)
	return err == nil && info.Mode().IsRegular()
}

// Command reads one row of the table, with its Exe and Args.
func Command(pid int) (*proc.Process, error) {
	system, err := newSource()
	if err != nil {
		return nil, err
	}
	p, err := system.lookup(pid)
	if err != nil {
		return nil, err
	}
	return p, system.command(p)
}
