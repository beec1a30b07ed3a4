package monitor

import (
	"slices"
	"time"

	"agentreaper/engine/agents"
	"agentreaper/engine/mask"
	"agentreaper/engine/proc"
	"agentreaper/engine/words"
)

const (
	// Finished agents are kept for this long, and no more of them than mostFinished.
	keepFinished = 7 * 24 * time.Hour
	mostFinished = 500
)

// Roster is the list of agents, as it is stored.
type Roster struct {
	// Last is the latest id given out. None is given twice, so an old id never names a new agent.
	Last    int     `json:"last"`
	Entries []Entry `json:"entries"`
}

// Entry is what is stored of one agent. It changes only when the agent's state does.
type Entry struct {
	ID int `json:"id"`
	// Own are its own processes within Boot. One that was added by hand has none.
	Boot string    `json:"boot,omitzero"`
	Own  []proc.ID `json:"own,omitzero"`

	Type    string    `json:"type"`
	Project string    `json:"project,omitzero"`
	Started time.Time `json:"started"`
	OneTurn bool      `json:"one_turn,omitzero"`

	// State is what is shown. It differs from what was Observed only from when the user sets it until that changes.
	State    State     `json:"state"`
	Since    time.Time `json:"since"`
	Observed State     `json:"observed,omitzero"`
	Sign     Sign      `json:"sign,omitzero"`
	Drawn    time.Time `json:"drawn,omitzero"`
	// Ended says that its processes have gone, and Stopped that the user asked for that.
	Ended   bool `json:"ended,omitzero"`
	Stopped bool `json:"stopped,omitzero"`
	// Died says that it crashed or was killed, and has not been started again.
	Died bool `json:"died,omitzero"`

	// Session is the name that the agent gives its session, masked, and Run that session's id.
	Session   string `json:"session,omitzero"`
	Run       string `json:"run,omitzero"`
	StateFile string `json:"state_file,omitzero"`

	// The rest is the user's.
	Name    string `json:"name,omitzero"`
	Summary string `json:"summary,omitzero"`
	Todos   []Todo `json:"todos,omitzero"`
	Removed bool   `json:"removed,omitzero"` // it runs, but is not listed
}

// Todo is a note of the user's.
type Todo struct {
	Text string `json:"text"`
	Done bool   `json:"done"`
}

// Clone returns a roster that shares nothing that a change would alter.
func (r *Roster) Clone() Roster {
	clone := Roster{Last: r.Last, Entries: slices.Clone(r.Entries)}
	for i := range clone.Entries {
		clone.Entries[i].Todos = slices.Clone(clone.Entries[i].Todos)
	}
	return clone
}

func (e *Entry) runs() bool { return len(e.Own) > 0 && !e.Ended }

// entryOf matches on any of an agent's own processes, as a launcher is seen before its agent and may end before it.
func (r *Roster) entryOf(boot string, s *Running) *Entry {
	for i := len(r.Entries) - 1; i >= 0; i-- {
		e := &r.Entries[i]
		for _, p := range s.Own {
			if slices.Contains(e.Own, p.ID) && e.Boot == boot {
				return e
			}
		}
	}
	return nil
}

// Merge brings the roster up to date with a look, and reports whether that changed it. The look may be older than the
// roster, so no agent is added or ended on its word alone.
func (r *Roster) Merge(c Case, seen []*Running) (changed bool) {
	running := map[int]bool{}
	for _, s := range seen {
		e := r.entryOf(c.Snapshot.Boot, s)
		if (e == nil || e.Ended) && !c.System.Alive(s.Head().ID) {
			continue
		}
		if e == nil {
			e = r.append(Entry{Boot: c.Snapshot.Boot, Type: s.Type(), Started: s.Head().Started.Truncate(time.Second), OneTurn: s.OneTurn})
		}
		running[e.ID] = true
		changed = e.follow(s) || changed
		changed = e.followSession(s, c.Home) || changed
	}
	for i := range r.Entries {
		if e := &r.Entries[i]; e.runs() && !running[e.ID] && !c.stillRuns(e) {
			e.Ended, e.Drawn, changed = true, time.Time{}, true
			e.Died = !e.Stopped && c.crashed(e)
			e.SetState(Done, c.Snapshot.Now)
		}
	}
	for i := range r.Entries {
		if e := &r.Entries[i]; e.Died && slices.ContainsFunc(r.Entries[i+1:], e.isResumedBy) {
			e.Died, changed = false, true
		}
	}
	return r.prune(c.Snapshot.Now) || changed
}

func (e *Entry) follow(s *Running) (changed bool) {
	own := proc.IDs(s.Own)
	if e.Observed != s.State || e.Ended {
		e.Observed, e.State, e.Since, e.Sign, e.Ended, changed = s.State, s.State, s.Since, s.Sign, false, true
	}
	// A whole turn can pass between two looks.
	if e.State == e.Observed && s.Sign == ByRecord && s.Head().Record != nil && s.Head().Record.Changed.After(e.Since) {
		e.Since, changed = s.Since, true
	}
	if e.State == e.Observed && s.Sign == ByHook && (e.Sign != ByHook || s.Since.After(e.Since)) {
		e.Since, e.Sign, changed = s.Since, ByHook, true
	}
	if !s.Drawn.IsZero() && !s.Drawn.Equal(e.Drawn) {
		e.Drawn, changed = s.Drawn, true
		if e.State == e.Observed && s.Since.After(e.Since) && s.Since.Equal(s.Drawn) {
			e.Since = s.Since
		}
	}
	project := s.Head().Cwd
	if !slices.Equal(e.Own, own) || project != e.Project && project != "" {
		e.Own, e.Project, changed = own, project, true
	}
	return changed
}

func (e *Entry) followSession(s *Running, home string) (changed bool) {
	const longestName = 100
	record := s.Main().Record
	if record == nil || len(record.Runs) == 0 {
		return false
	}
	name, file := words.Clip(mask.Text(record.Name), longestName), agents.Of(e.Type).StateFile(home, s.Main().Env, s.Main().PID)
	changed = name != e.Session || record.Runs[0] != e.Run || file != e.StateFile
	e.Session, e.Run, e.StateFile = name, record.Runs[0], file
	return changed
}

// crashed reports whether an agent that has gone did not exit by itself. Of one that keeps no state file, that is known
// only if it was seen at work just before.
func (c *Case) crashed(e *Entry) bool {
	if e.StateFile != "" {
		return c.Exists != nil && c.Exists(e.StateFile)
	}
	return !e.OneTurn && slices.ContainsFunc(e.Own, func(id proc.ID) bool { return slices.Contains(c.WereWorking, id) })
}

func (e *Entry) isResumedBy(later Entry) bool {
	if later.ID <= e.ID || later.Type != e.Type {
		return false
	}
	if e.Run != "" {
		return later.Run == e.Run
	}
	return later.Project == e.Project && !later.Started.Before(e.Since.Truncate(time.Second))
}

// stillRuns reports whether an agent that a look did not list is only newer than that look, or outside its projects.
func (c *Case) stillRuns(e *Entry) bool {
	return e.Boot == c.Snapshot.Boot && slices.ContainsFunc(e.Own, func(id proc.ID) bool {
		p := c.Snapshot.Find(id)
		return (p == nil || !p.Knows(proc.Command) || p.IsAgent()) && c.System.Alive(id)
	})
}

func (r *Roster) append(e Entry) *Entry {
	r.Last++
	e.ID = r.Last
	r.Entries = append(r.Entries, e)
	return &r.Entries[len(r.Entries)-1]
}

func (r *Roster) prune(now time.Time) (changed bool) {
	finished := func(e *Entry) bool { return e.State == Done && !e.runs() }
	var kept []*Entry
	dropped := map[int]bool{}
	for i := range r.Entries {
		if e := &r.Entries[i]; finished(e) && (e.Removed || now.Sub(e.Since) > keepFinished) {
			dropped[e.ID] = true
		} else if finished(e) {
			kept = append(kept, e)
		}
	}
	if len(kept) > mostFinished {
		slices.SortStableFunc(kept, func(a, b *Entry) int { return a.Since.Compare(b.Since) })
		for _, e := range kept[:len(kept)-mostFinished] {
			dropped[e.ID] = true
		}
	}
	if len(dropped) > 0 {
		r.Entries = slices.DeleteFunc(r.Entries, func(e Entry) bool { return dropped[e.ID] })
	}
	return len(dropped) > 0
}

// lists reports whether an agent with no process is shown.
func (c *Case) lists(e *Entry) bool {
	const lately = 10 * time.Minute // ample time to tell the user of its end
	isPast := e.State == Done && !e.Died && c.Snapshot.Now.Sub(e.Since) > lately
	return (!c.OnlyCurrent || !isPast) && c.covers(e.Project)
}

// List returns the agents to show, in order. It shares nothing with the roster that a later change would alter.
func (r *Roster) List(c Case, seen []*Running) []Agent {
	running := map[int]*Running{}
	for _, s := range seen {
		if e := r.entryOf(c.Snapshot.Boot, s); e != nil && !e.Ended {
			running[e.ID] = s
		}
	}
	list := make([]Agent, 0, len(seen))
	for i := range r.Entries {
		e := &r.Entries[i]
		if s := running[e.ID]; !e.Removed && (s != nil || !e.runs() && c.lists(e)) {
			list = append(list, Agent{Entry: *e, Seen: s})
			list[len(list)-1].Todos = slices.Clone(e.Todos)
		}
	}
	slices.SortFunc(list, inOrder)
	return list
}
