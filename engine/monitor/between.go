package monitor

import (
	"slices"

	"agentreaper/engine/agents"
	"agentreaper/engine/proc"
)

// Follow brings the agents of the last look up to date without a new scan. The case is that look's, with the present
// moment and sessions. records are those that have been read again, by PID. Samples count if Changed has reported them.
//
// It returns all the agents, and those among them that it has read again. If ok is false, only a look can tell.
func (m *Monitor) Follow(c Case, seen []*Running, records map[int]*agents.Record) (all, fresh []*Running, ok bool) {
	c.unscanned = true
	shared := c.sessionsOfDaemons(seen)
	all = slices.Clone(seen)
	for i, was := range seen {
		t, s := m.traces[was.Main().ID], *was
		s.sessions = shared[was]
		told, _ := c.fromHooks(&s)
		hasRecord := slices.ContainsFunc(s.Own, func(p *proc.Process) bool { return records[p.PID] != nil })
		if !hasRecord && !t.due && told == t.heard {
			continue
		}
		// Only a scan shows that an agent has been resumed, or has started the command that it asked about.
		if s.Head().Stopped || t.due && t.told.State == NeedsYou || !s.takeRecords(records) {
			return nil, nil, false
		}
		t.update(&c, &s)
		if t.sampler != nil && !t.sampler.animated() {
			return nil, nil, false // its commands count
		}
		all[i], fresh = &s, append(fresh, &s)
	}
	return all, fresh, true
}

// takeRecords gives the agent copies of its own processes, as others may be reading the snapshot. It fails if a record
// is of another session, which may own other processes.
func (s *Running) takeRecords(records map[int]*agents.Record) bool {
	s.Own = slices.Clone(s.Own)
	for i, p := range s.Own {
		s.Own[i] = new(*p)
		if record := records[p.PID]; record != nil {
			if p.Record == nil || !slices.Equal(record.Runs, p.Record.Runs) {
				return false
			}
			s.Own[i].Record = record
		}
	}
	return true
}

// Follow is Merge for agents that Monitor.Follow has read again. It reports whether the change must be stored at once.
// That of a record or a hook need not, as every program reads those for itself, unless it ends a state that the user set.
func (r *Roster) Follow(c Case, fresh []*Running) (mustStore bool) {
	for _, s := range fresh {
		if e := r.entryOf(c.Snapshot.Boot, s); e != nil && !e.Ended {
			mustStore = mustStore || e.Observed != s.State && (!s.Sign.isExact() || e.State != e.Observed)
			e.follow(s)
			e.followSession(s, c.Home)
		}
	}
	return mustStore
}

// SpeaksThrough reports whether the record or the hooks of the process with this PID tell the agent's state.
func (s *Running) SpeaksThrough(pid int) bool {
	has := func(p *proc.Process) bool { return p.PID == pid }
	return slices.ContainsFunc(s.Own, has) || slices.ContainsFunc(s.daemons, has)
}
