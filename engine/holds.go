package engine

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"agentreaper/engine/config"
	"agentreaper/engine/files"
	"agentreaper/engine/proc"
	"agentreaper/engine/report"
	"agentreaper/engine/store"
)

// Holds are the pause and the kept processes. Losing them would get something stopped, so they are not in the database,
// which a user may delete to forget the history.
type Holds struct {
	pause report.Pause
	kept  []keptProcess
}

type keptProcess struct {
	proc.ID
	boot string
}

// add leaves a pause that is on as it is.
func (h *Holds) add(other Holds) {
	if !h.pause.On {
		h.pause = other.pause
	}
	h.kept = append(h.kept, other.kept...)
}

func (h Holds) keptIn(boot string) (ids []proc.ID) {
	for _, kept := range h.kept {
		if kept.boot == boot {
			ids = append(ids, kept.ID)
		}
	}
	return ids
}

// Holds reads the pause and the kept processes. It does not touch the database.
func (e *Engine) Holds() (Holds, error) { return e.store.holds.Get() }

// Pause is the pause that is in force. It does not touch the database.
func (e *Engine) Pause() (report.Pause, error) {
	holds, err := e.Holds()
	return holds.pause.At(e.clock.Now()), err
}

// Restore stores holds again after the data folder was deleted.
func (e *Engine) Restore(lost Holds) error {
	return e.store.holds.Update(func(h *Holds) error { h.add(lost); return nil })
}

// SetPause pauses or resumes what is automatic, for every program.
func (e *Engine) SetPause(pause report.Pause) error {
	if err := config.CheckApp(e.Paths); err != nil && pause.On {
		return err
	}
	// An old pause that cannot be moved would come back after a resume. It does a new pause no harm.
	if err := e.store.upgrade(); err != nil && !pause.On {
		return err
	}
	return e.store.holds.Update(func(h *Holds) error { h.pause = pause; return nil })
}

// setKept spares the trees of these processes until they exit, or ends that.
func (e *Engine) setKept(boot string, ids []proc.ID, keep bool) error {
	if err := config.CheckApp(e.Paths); err != nil && keep {
		return err
	}
	return e.store.holds.Update(func(h *Holds) error {
		h.kept = slices.DeleteFunc(h.kept, func(k keptProcess) bool {
			return k.boot != boot || slices.Contains(ids, k.ID) || !e.scanner.Alive(k.ID) && !e.progress.Memory.HasTie(k.ID)
		})
		for _, id := range ids {
			if keep {
				h.kept = append(h.kept, keptProcess{id, boot})
			}
		}
		return nil
	})
}

// holdFiles keeps each hold as the name of an empty file in a folder. Such a file needs no room on a full disk, cannot be
// half written, and needs no lock.
type holdFiles string

const (
	pauseName = "paused-until-%d" // Unix seconds, or 0 for until resumed
	keptName  = "kept-%d-%d-%s"   // PID, start and boot
)

func (h Holds) names() (names []string) {
	if h.pause.On {
		names = append(names, fmt.Sprintf(pauseName, max(h.pause.Until.Unix(), 0)))
	}
	for _, k := range h.kept {
		names = append(names, fmt.Sprintf(keptName, k.PID, k.Start, k.boot))
	}
	return names
}

func (folder holdFiles) read() (h Holds, names []string, err error) {
	entries, err := os.ReadDir(string(folder))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return Holds{}, nil, fmt.Errorf("read the pause and what is kept: %w", err)
	}
	var ends []int64
	for _, entry := range entries {
		var kept keptProcess
		var end int64
		if _, err := fmt.Sscanf(entry.Name(), keptName, &kept.PID, &kept.Start, &kept.boot); err == nil {
			h.kept, names = append(h.kept, kept), append(names, entry.Name())
		} else if _, err := fmt.Sscanf(entry.Name(), pauseName, &end); err == nil {
			ends, names = append(ends, end), append(names, entry.Name())
		}
	}
	// Of two pauses that were set at the same moment, the longer counts.
	h.pause.On = len(ends) > 0
	if h.pause.On && !slices.Contains(ends, 0) {
		h.pause.Until = time.Unix(slices.Max(ends), 0)
	}
	return h, names, nil
}

func (folder holdFiles) Get() (Holds, error) {
	h, _, err := folder.read()
	return h, err
}

// Update adds before it removes, so that no sweep finds a gap between one pause and the next.
func (folder holdFiles) Update(change func(*Holds) error) error {
	h, before, err := folder.read()
	if err = errors.Join(err, change(&h), os.MkdirAll(string(folder), 0o700)); err != nil {
		return err
	}
	after := h.names()
	for _, name := range after {
		if err := os.WriteFile(filepath.Join(string(folder), name), nil, 0o600); err != nil {
			return err
		}
	}
	for _, name := range before {
		if slices.Contains(after, name) {
			continue
		}
		if err := files.Remove(filepath.Join(string(folder), name)); err != nil {
			return err
		}
	}
	return nil
}

// oldHolds is how the first release stored holds: in the database, with a copy in spared.json.
type oldHolds struct {
	Pause report.Pause `json:"pause"`
	Boot  string       `json:"kept_boot"`
	Kept  []proc.ID    `json:"kept"`
}

func (o oldHolds) none() bool { return !o.Pause.On && len(o.Kept) == 0 }

// upgrade moves the first release's holds into files.
func (folder holdFiles) upgrade(db *store.Store) error {
	const key store.Key[oldHolds] = "controls"
	old, _ := store.Get(db, key) // the copy stands in for a database that cannot be read
	inDatabase, copyPath := !old.none(), filepath.Join(string(folder), "spared.json")
	if text, err := os.ReadFile(copyPath); err == nil && !inDatabase {
		_ = json.Unmarshal(text, &old) // if that is damaged too, there is nothing left to go by
	}
	if old.none() {
		return nil
	}
	moved := Holds{pause: old.Pause}
	for _, id := range old.Kept {
		moved.kept = append(moved.kept, keptProcess{id, old.Boot})
	}
	if err := folder.Update(func(h *Holds) error { h.add(moved); return nil }); err != nil {
		return err
	}
	if err := os.RemoveAll(copyPath); err != nil || !inDatabase {
		return err
	}
	return store.Put(db, key, oldHolds{})
}
