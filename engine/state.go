package engine

import (
	"slices"
	"time"

	"agentreaper/engine/proc"
	"agentreaper/engine/stop"
	"agentreaper/engine/store"
	"agentreaper/engine/verdict"
)

const (
	// progressKey is written only under the sweep lock. controlsKey is written without, so that a click never waits.
	progressKey store.Key[progress] = "progress"
	controlsKey store.Key[controls] = "controls"

	sweepsRemembered = 5
)

// state is what engines share through the store.
type state struct {
	progress
	controls
	// loaded says that the above are as the store has them, and rosterLoaded that the list of agents is.
	loaded, rosterLoaded bool
}

// progress is what sweeps pass on.
type progress struct {
	Swept  int64          `json:"swept"` // when this was written, in Unix nanoseconds
	Memory verdict.Memory `json:"memory"`
	Sweeps []PastSweep    `json:"sweeps"`
}

// controls are the switches that outlive a program.
type controls struct {
	mercies
	// Checked names the system and the version of this program on which the self-check last passed.
	Checked string `json:"checked"`
	// Failed names those on which it last failed, and Failure says how.
	Failed  string `json:"failed,omitzero"`
	Failure string `json:"failure,omitzero"`
}

// load brings the state up to date with what other programs have stored.
func (e *Engine) load() error {
	s, err := e.Store()
	if err != nil {
		return err
	}
	if e.noteChanges(); e.state.loaded {
		return nil
	}
	stored, err := store.Get(s, progressKey)
	if err != nil {
		return err
	}
	// Unless someone else has swept since, the samples that were not worth a write are newer than the stored ones.
	if stored.Swept != e.state.Swept {
		e.state.progress, e.saved = stored, stored.Memory
	}
	if e.state.controls, err = store.Get(s, controlsKey); err != nil {
		return err
	}
	e.useSpare(s, &e.state.controls)
	e.state.loaded = true
	return nil
}

// save stores a sweep's memory, unless nothing has changed that is worth a write.
func (e *Engine) save(memory verdict.Memory, sweep *PastSweep) error {
	e.state.Memory = memory
	if sweep != nil {
		e.state.Sweeps = append([]PastSweep{*sweep}, e.state.Sweeps[:min(len(e.state.Sweeps), sweepsRemembered-1)]...)
	} else if memory.SameAs(e.saved) {
		return nil
	}
	before := e.state.Swept
	e.state.Swept = time.Now().UnixNano()
	if err := store.Put(e.store, progressKey, e.state.progress); err != nil {
		// What could not be written stays newer than the store, whose quarantines may have been reset since.
		e.state.Swept, e.state.loaded = before, false
		return err
	}
	e.saved = memory
	return nil
}

func (e *Engine) control(change func(*controls)) error {
	s, err := e.Store()
	if err != nil {
		return err
	}
	return store.Update(s, controlsKey, func(c *controls) error {
		e.useSpare(s, c)
		change(c)
		e.keepSpare(c.mercies)
		e.state.controls = *c
		return nil
	})
}

// SetPause pauses or resumes what is automatic, for every program.
func (e *Engine) SetPause(pause Pause) error {
	return e.control(func(c *controls) { c.Pause = pause })
}

// keep spares the trees of these processes until they exit.
func (e *Engine) keep(boot string, ids []proc.ID) error {
	return e.control(func(c *controls) {
		c.Kept = slices.DeleteFunc(c.Kept, func(id proc.ID) bool {
			return c.KeptBoot != boot || slices.Contains(ids, id) || !stop.Alive(id)
		})
		c.KeptBoot, c.Kept = boot, append(c.Kept, ids...)
	})
}

// Release ends the keeping of these processes.
func (e *Engine) Release(ids []proc.ID) error {
	return e.control(func(c *controls) {
		c.Kept = slices.DeleteFunc(c.Kept, func(id proc.ID) bool { return slices.Contains(ids, id) })
	})
}

// Outdated reports whether another program has written to the store since this engine last read it.
func (e *Engine) Outdated() bool {
	e.noteChanges()
	return !e.state.loaded
}

func (e *Engine) noteChanges() {
	if e.store != nil && e.store.Changed() {
		e.state.loaded, e.state.rosterLoaded = false, false
	}
}
