package store

import (
	"database/sql"
	"encoding/json"
	"reflect"
	"slices"
	"strconv"

	"agentreaper/engine/monitor"
)

// Each agent is a document of its own, so that a change of one writes no other. rosterKey holds the last id. The first
// release kept every agent there too: those are read from there until the next change moves them out.
const (
	rosterKey Key[monitor.Roster] = "agents"
	// The key of every agent lies between these, since "0" follows "/".
	agentPrefix, afterAgents = "agent/", "agent0"
)

// storedRoster is the roster as one connection last read or wrote it.
type storedRoster struct {
	monitor.Roster
	version int64 // the database's data_version then
	inOne   bool  // some agents are still under rosterKey
}

// Roster returns the list of agents. It is decoded only if another program has written since the last call.
func (s *Store) Roster() (roster monitor.Roster, err error) {
	err = s.read(func(c *connection) error {
		stored, err := c.loadRoster()
		if err == nil {
			roster = stored.Clone()
		}
		return err
	})
	return roster, err
}

// UpdateRoster changes the list of agents as Update changes a document. It writes only the agents that have changed.
func (s *Store) UpdateRoster(change func(*monitor.Roster) error) error {
	var refusal error
	err := s.use(func(c *connection) error {
		err := c.write(func(c *connection) error {
			stored, err := c.loadRoster()
			if err != nil {
				return err
			}
			next := stored.Clone()
			if refusal = change(&next); refusal != nil {
				return nil
			}
			return c.saveRoster(stored, next.Clone())
		})
		if err != nil {
			c.roster = nil
		}
		return err
	})
	if refusal != nil {
		return refusal
	}
	return err
}

func (c *connection) loadRoster() (*storedRoster, error) {
	var version int64
	if err := c.row("PRAGMA data_version").Scan(&version); err != nil {
		return nil, err
	}
	if c.roster != nil && c.roster.version == version {
		return c.roster, nil
	}
	roster, _, err := load(c, rosterKey)
	if err != nil {
		return nil, err
	}
	inOne := len(roster.Entries) > 0
	err = c.each(func(rows *sql.Rows) {
		var (
			encoded sql.RawBytes
			entry   monitor.Entry
		)
		if rows.Scan(&encoded) == nil && json.Unmarshal(encoded, &entry) == nil && entry.ID > 0 {
			roster.Entries, roster.Last = append(roster.Entries, entry), max(roster.Last, entry.ID)
		}
	}, "SELECT value FROM documents WHERE key > ? AND key < ?", agentPrefix, afterAgents)
	if err != nil {
		return nil, err
	}
	slices.SortFunc(roster.Entries, func(a, b monitor.Entry) int { return a.ID - b.ID })
	c.roster = &storedRoster{roster, version, inOne}
	return c.roster, nil
}

// saveRoster keeps next, which the caller must not use again.
func (c *connection) saveRoster(stored *storedRoster, next monitor.Roster) error {
	dropped := make(map[int]*monitor.Entry, len(stored.Entries))
	for i := range stored.Entries {
		dropped[stored.Entries[i].ID] = &stored.Entries[i]
	}
	for i := range next.Entries {
		entry := &next.Entries[i]
		if stored.inOne || !reflect.DeepEqual(entry, dropped[entry.ID]) {
			// Times must not keep this program's own clock, which stands still while the machine sleeps.
			entry.Started, entry.Since, entry.Drawn = entry.Started.Round(0), entry.Since.Round(0), entry.Drawn.Round(0)
			if err := replace(c, agentKey(entry.ID), *entry); err != nil {
				return err
			}
		}
		delete(dropped, entry.ID)
	}
	for id := range dropped {
		if err := c.exec("DELETE FROM documents WHERE key = ?", string(agentKey(id))); err != nil {
			return err
		}
	}
	c.roster = &storedRoster{Roster: next, version: stored.version}
	if stored.inOne || next.Last != stored.Last || len(dropped) > 0 {
		return replace(c, rosterKey, monitor.Roster{Last: next.Last})
	}
	return nil
}

func agentKey(id int) Key[monitor.Entry] { return Key[monitor.Entry](agentPrefix + strconv.Itoa(id)) }

func replace[T any](c *connection, key Key[T], value T) error {
	encoded, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return c.exec("INSERT INTO documents VALUES (?, ?) ON CONFLICT DO UPDATE SET value = excluded.value", string(key), encoded)
}
