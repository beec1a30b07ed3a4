package proc

import (
	"slices"
	"time"
)

// Moment is when and where a snapshot was taken.
type Moment struct {
	Boot string
	Now  time.Time
	// Awake is the time since boot, less sleep. Waits are counted in it, so that neither a night's sleep nor a change
	// of the clock ends them.
	Awake time.Duration
}

// Snapshot is the process table at one moment.
type Snapshot struct {
	Moment
	UID  int // the user whose processes are judged
	Self int // the PID of the program that looks

	// Processes are the living ones, oldest first.
	Processes []*Process
	// Zombies counts the user's processes that have ended and have not been collected, by the PID of their parent.
	Zombies map[int]int
	// DepartedFor is how long a TCP client stays visible after it has left.
	DepartedFor time.Duration

	byPID    map[int]*Process
	children map[int][]*Process
}

// Need asks for details of one process.
type Need struct {
	Process *Process
	Facts   Fact
}

// NewSnapshot indexes a process table. Zombies are left out: they own nothing, and cannot be stopped.
func NewSnapshot(at Moment, uid, self int, table []*Process) *Snapshot {
	s := &Snapshot{Moment: at, UID: uid, Self: self, Zombies: map[int]int{}}
	for _, p := range table {
		if p.Zombie && s.Owns(p) {
			s.Zombies[p.Parent]++
		}
	}
	s.Processes = slices.DeleteFunc(slices.Clone(table), func(p *Process) bool { return p.Zombie })
	slices.SortFunc(s.Processes, func(a, b *Process) int { return a.Compare(b.ID) })
	s.byPID = make(map[int]*Process, len(table))
	s.children = make(map[int][]*Process, len(table)/4)
	for _, p := range s.Processes {
		s.byPID[p.PID] = p
	}
	for _, p := range s.Processes {
		if s.ParentOf(p) != nil {
			s.children[p.Parent] = append(s.children[p.Parent], p)
		}
	}
	return s
}

// Owns reports whether p is one of the user's processes.
func (s *Snapshot) Owns(p *Process) bool { return p.UID == s.UID && !p.System }

// Own returns a new list of the user's processes, oldest first.
func (s *Snapshot) Own() []*Process {
	return slices.DeleteFunc(slices.Clone(s.Processes), func(p *Process) bool { return !s.Owns(p) })
}

// ByPID returns the process that now has pid, or nil.
func (s *Snapshot) ByPID(pid int) *Process { return s.byPID[pid] }

// Find returns the process with this identity, or nil if it has ended.
func (s *Snapshot) Find(id ID) *Process {
	if p := s.byPID[id.PID]; p != nil && p.ID == id {
		return p
	}
	return nil
}

// ParentOf returns p's parent, or nil if the table does not show it. The table is not read at one instant, so a
// "parent" that is newer than its child is another process with a reused PID.
func (s *Snapshot) ParentOf(p *Process) *Process {
	if parent := s.byPID[p.Parent]; parent != nil && parent != p && (parent.PID == 1 || parent.Start <= p.Start) {
		return parent
	}
	return nil
}

// Children returns p's children, oldest first.
func (s *Snapshot) Children(p *Process) []*Process { return s.children[p.PID] }

// Tree returns root and its descendants, each parent before its children. A process for which skip is true is left
// out with all below it; skip may be nil.
func (s *Snapshot) Tree(root *Process, skip func(*Process) bool) []*Process {
	tree := []*Process{root}
	for i := 0; i < len(tree); i++ {
		for _, child := range s.Children(tree[i]) {
			if child != root && (skip == nil || !skip(child)) {
				tree = append(tree, child)
			}
		}
	}
	return tree
}

// IDs returns the identities of processes, in the same order.
func IDs(processes []*Process) []ID {
	ids := make([]ID, len(processes))
	for i, p := range processes {
		ids[i] = p.ID
	}
	return ids
}
