package engine

import (
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"agentreaper/engine/agents"
	"agentreaper/engine/monitor"
	"agentreaper/engine/proc"
	"agentreaper/engine/report"
	"agentreaper/engine/scan"
)

// Cue is a reason to bring the list of agents up to date.
type Cue int

// The cues.
const (
	// RecordWritten says that something has changed in one of the list's Folders.
	RecordWritten Cue = iota
	// CheckDue says that the list's NextCheck has passed.
	CheckDue
	// Confirming asks for both kinds of reading, and for a list even if nothing has changed.
	Confirming
)

// following is the last list of agents, with what it rests on.
type following struct {
	list *report.AgentList
	c    monitor.Case
	seen []*monitor.Running
	// readAt is when the record folders were last searched for changes.
	readAt time.Time
}

// FollowAgents brings the last list of agents up to date without a scan, at the cost of a few system calls for each.
// The list is nil if nothing has changed, or if it takes a new look to tell, as when an agent has started.
func (e *Engine) FollowAgents(cue Cue) (list *report.AgentList, needsLook bool) {
	last := &e.following
	if last.list == nil {
		return nil, true
	}
	sampled := cue != RecordWritten && e.monitor.Changed(e.scanner, e.thresholds())
	if cue == CheckDue && !sampled {
		return nil, false
	}
	c, snapshot := last.c, *last.c.Snapshot
	now := e.clock.Now()
	snapshot.Moment = proc.Moment{Boot: snapshot.Boot, Now: now, Awake: snapshot.Awake + now.Sub(snapshot.Now)}
	c.Snapshot = &snapshot

	records := map[int]*agents.Record{}
	if cue != CheckDue {
		// A change that left no trace is a removal, or is on a disk with another clock.
		if found, known := e.rereadRecords(&c, records); !known || !found && cue == RecordWritten {
			return nil, true
		}
	}
	seen, fresh, ok := e.monitor.Follow(c, last.seen, records)
	if !ok {
		last.list = nil
		return nil, true
	}
	next := *last.list
	if e.roster.Follow(c, fresh) && next.Problem == nil {
		next.Problem = e.ChangeRoster(func(r *monitor.Roster) error { r.Merge(c, seen); return nil })
	}
	next.Agents, next.Snapshot, next.NextCheck = e.asLastDescribed(e.roster.List(c, seen)), &snapshot, e.monitor.NextCheck()
	next.Sure = !slices.ContainsFunc(seen, func(s *monitor.Running) bool { return s.Guessed })
	last.list, last.c, last.seen = &next, c, seen
	return &next, false
}

// rereadRecords reads the records and sessions that have been written since the last call. known is false if one is of
// no listed agent, or cannot be read.
func (e *Engine) rereadRecords(c *monitor.Case, records map[int]*agents.Record) (found, known bool) {
	last := &e.following
	since := last.readAt
	last.readAt = c.Snapshot.Now
	for _, folder := range last.list.Folders {
		// The files of both kinds are named after a PID.
		written, err := scan.WithTimeout(folder, func(string) (writes, error) { return writtenIn(folder, since) })
		if err != nil {
			return false, false
		}
		isSessions := folder == last.list.SessionFolder
		if isSessions && written.renamed {
			sessions := e.scanner.Sessions(c.Snapshot)
			// A daemon's new session may be that of a terminal which no scan has seen yet.
			if hasNewSession(c.Sessions, sessions) {
				return false, false
			}
			c.Sessions, found = sessions, true
		}
		for _, pid := range written.pids {
			if !slices.ContainsFunc(last.seen, func(s *monitor.Running) bool { return s.SpeaksThrough(pid) }) {
				return false, false
			}
			found = true
			if isSessions {
				continue
			}
			p := *c.Snapshot.ByPID(pid)
			p.Record, p.Known, p.Failed = nil, p.Known&^proc.OwnRecord, p.Failed&^proc.OwnRecord
			e.scanner.ReadAll(c.Snapshot, proc.OwnRecord, []*proc.Process{&p})
			if p.Record == nil {
				return false, false
			}
			records[pid] = p.Record
		}
	}
	return found, true
}

func hasNewSession(before, after map[proc.ID][]agents.Session) bool {
	for id, sessions := range after {
		for _, session := range sessions {
			if !slices.ContainsFunc(before[id], func(old agents.Session) bool { return old.ID == session.ID }) {
				return true
			}
		}
	}
	return false
}

// writes are what has changed in a folder of files that are named after PIDs.
type writes struct {
	pids    []int // zero for a file with another name
	renamed bool  // a file has come, gone or been replaced
}

func writtenIn(folder string, since time.Time) (w writes, _ error) {
	// A file's time comes from a clock that lags by a tick, and some disks keep only every other second.
	isNewer := func(info os.FileInfo) bool {
		lag := 20 * time.Millisecond
		if info.ModTime().Nanosecond() == 0 {
			lag = 2 * time.Second
		}
		return info.ModTime().Add(lag).After(since)
	}
	info, err := os.Stat(folder)
	if err != nil {
		return w, err
	}
	entries, err := os.ReadDir(folder)
	w.renamed = isNewer(info)
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && isNewer(info) {
			name := entry.Name()
			pid, _ := strconv.Atoi(strings.TrimSuffix(name, strings.TrimLeft(name, "0123456789")))
			w.pids = append(w.pids, pid)
		}
	}
	return w, err
}
