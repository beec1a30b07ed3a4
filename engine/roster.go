package engine

import (
	"slices"
	"time"

	"agentreaper/engine/monitor"
	"agentreaper/engine/proc"
	"agentreaper/engine/store"
)

const rosterKey store.Key[monitor.Roster] = "agents"

func (e *Engine) loadRoster() error {
	s, err := e.Store()
	if err != nil {
		return err
	}
	if e.noteChanges(); e.state.rosterLoaded {
		return nil
	}
	stored, err := store.Get(s, rosterKey)
	if err == nil {
		e.agents.roster, e.state.rosterLoaded = stored, true
	}
	return err
}

// ChangeRoster changes the stored list of agents, in one transaction.
func (e *Engine) ChangeRoster(change func(*monitor.Roster) error) error {
	s, err := e.Store()
	if err != nil {
		return err
	}
	var changed monitor.Roster
	err = store.Update(s, rosterKey, func(r *monitor.Roster) error {
		defer func() { changed = *r }()
		return change(r)
	})
	if err == nil {
		e.agents.roster = changed
	}
	return err
}

// ChangeAgent changes one entry of the stored list.
func (e *Engine) ChangeAgent(id int, change func(*monitor.Entry) error) error {
	return e.ChangeRoster(func(r *monitor.Roster) error {
		entry, err := r.Find(id)
		if err != nil {
			return err
		}
		return change(entry)
	})
}

// MarkDone shows an agent as done. One that still runs is shown so until its state next changes.
func (e *Engine) MarkDone(id int) error {
	return e.ChangeAgent(id, func(entry *monitor.Entry) error { entry.SetState(monitor.Done, time.Now()); return nil })
}

// RemoveAgent takes an agent off the list, and leaves it running.
func (e *Engine) RemoveAgent(id int) error {
	return e.ChangeAgent(id, func(entry *monitor.Entry) error { entry.Remove(); return nil })
}

// ClearAgents empties the list, and returns how many it held.
func (e *Engine) ClearAgents() (count int, err error) {
	err = e.ChangeRoster(func(r *monitor.Roster) error { count = r.Clear(e.projects); return nil })
	return count, err
}

// noteStop keeps the end of agents that are about to be stopped from being reported as their death.
func (e *Engine) noteStop(boot string, members []*proc.Process) {
	if slices.ContainsFunc(members, (*proc.Process).IsAgent) {
		// A failure costs only a needless notification.
		_ = e.ChangeRoster(func(r *monitor.Roster) error { r.NoteStop(boot, proc.IDs(members)); return nil })
	}
}
