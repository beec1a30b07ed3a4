package verdict

import (
	"slices"
	"time"

	"agentreaper/engine/catalog"
	"agentreaper/engine/proc"
)

// Totals add up what some processes have done since they started. Most are the sums of proc.Counters.
type Totals struct {
	CPU         time.Duration `json:"cpu,omitzero"`
	Written     uint64        `json:"written,omitzero"`
	WriteCalls  uint64        `json:"write_calls,omitzero"`
	Stored      uint64        `json:"stored,omitzero"`
	Collected   uint64        `json:"collected,omitzero"`
	SystemCalls uint64        `json:"system_calls,omitzero"`
	// Runs changes whenever one of them that the catalogue does not know has run, however briefly.
	Runs uint64 `json:"runs,omitzero"`
	// Moved is the bytes that their connections to the outside have carried.
	Moved uint64 `json:"moved,omitzero"`
	// Logs and Files are the sizes of what they have open for writing, and Changed is when one of the Files last was.
	Logs    uint64  `json:"logs,omitzero"`
	Files   uint64  `json:"files,omitzero"`
	Changed int64   `json:"changed,omitzero"`
	Newest  proc.ID `json:"newest,omitzero"`
}

// share is one part of a tree as it is now: its totals, and what a sentence about them would name.
type share struct {
	Totals
	log, file  proc.Descriptor // the latest to be written
	connection proc.Descriptor // the one that has carried most
	uncounted  proc.Descriptor // a connection whose bytes the system does not count
	hasWorker  bool
}

// shares divides a tree into the program that it is about, with its launchers, and the other members. A headless
// browser writes to its profile and starts helpers whether it is used or not, so only its own CPU time is counted.
func (t *tree) shares() (own, others share) {
	head, ofBrowser := t.head(), t.browserParts()
	files, connections := map[uint64]bool{}, map[end]bool{}
	for _, p := range t.members {
		s := &others
		if slices.Contains(head, p) {
			s = &own
		}
		if ofBrowser[p.PID] {
			if !ofBrowser[p.Parent] {
				s.CPU += p.CPU
			}
			continue
		}
		s.addCounters(p)
		if p.Program.Kind == catalog.Worker && p != t.main() {
			own.hasWorker, others.hasWorker = true, true
		}
		for _, file := range p.Files {
			key := end{kind: file.Kind, local: file.Local, remote: file.Remote}
			switch {
			case file.Kind == proc.Regular && (file.Writes || file.FD == 1 || file.FD == 2) && !files[file.Inode]:
				files[file.Inode] = true
				s.addFile(file)
			case t.isOutbound(file) && !file.Counted:
				s.uncounted = file
			case t.isOutbound(file) && !connections[key]:
				connections[key] = true
				s.Moved += file.Moved
				if file.Moved >= s.connection.Moved {
					s.connection = file
				}
			}
		}
	}
	return own, others
}

// browserParts are the PIDs of a tree's headless browsers, and of all below them.
func (t *tree) browserParts() map[int]bool {
	var parts map[int]bool
	for _, p := range t.members {
		if isRealBrowser(p) && parts == nil {
			parts = map[int]bool{}
		}
		if isRealBrowser(p) || parts[p.Parent] {
			parts[p.PID] = true
		}
	}
	return parts
}

func (s *share) addCounters(p *proc.Process) {
	s.CPU += p.CPU
	s.Written += p.Counters.Written
	s.WriteCalls += p.Counters.WriteCalls
	s.Stored += p.Counters.Stored
	s.Collected += p.Counters.Collected
	s.SystemCalls += p.Counters.SystemCalls
	if p.Program.Kind == catalog.Unlisted && !p.Program.Channel && !p.Program.Wrapper {
		s.Runs += p.Counters.Ran + p.Counters.SystemCalls
	}
	if p.Compare(s.Newest) > 0 {
		s.Newest = p.ID
	}
}

func (s *share) addFile(file proc.Descriptor) {
	size, latest := &s.Files, &s.file
	if file.FD <= 2 || catalog.IsLog(file.Path) {
		size, latest = &s.Logs, &s.log
	} else {
		s.Changed = max(s.Changed, file.Modified.UnixNano())
	}
	*size += uint64(file.Size)
	if latest.Path == "" || file.Modified.After(latest.Modified) {
		*latest = file
	}
}
