package engine

import (
	"cmp"
	"slices"

	"agentreaper/engine/proc"
	"agentreaper/engine/report"
	"agentreaper/engine/verdict"
)

const sweepsRemembered = 5

// state is what a judgement takes from the store.
type state struct {
	progress
	controls
	// saved is the memory as the store has it, which may be older than that in progress.
	saved    verdict.Memory
	problems report.Problems
}

// progress is what sweeps pass on.
type progress struct {
	Swept  int64              `json:"swept"` // when this was written, in Unix nanoseconds
	Memory verdict.Memory     `json:"memory"`
	Sweeps []report.PastSweep `json:"sweeps"`
}

// controls are the switches that outlive a program. They are written without the lock, so that a click never waits.
type controls struct {
	holds
	checkResult
}

func (e *Engine) load() state {
	stored, progressErr := e.store.progress.Get()
	// Unless another program has swept since, what this one has not written is newer than what is stored.
	if progressErr == nil && stored.Swept != e.progress.Swept {
		e.progress = stored
	}
	switches, err := e.store.controls.Get()
	e.useCopy(&switches)
	return state{e.progress, switches, stored.Memory, report.Problems{Store: cmp.Or(progressErr, err), SelfCheck: switches.failure()}}
}

// save stores the memory of a judgement, unless nothing has changed that is worth a write. If by is not empty, the
// judgement joins the list of past sweeps.
func (e *Engine) save(j judgement, stored state, by string) error {
	e.progress.Memory = j.memory
	if stored.problems.Store != nil {
		return stored.problems.Store // what could not be read must not be overwritten
	}
	if by != "" {
		sweep := report.PastSweep{Time: j.Snapshot.Now, By: by, Counts: j.Counts(), Reaped: report.Freed(j.Stopped).Processes}
		j.Sweeps = append([]report.PastSweep{sweep}, j.Sweeps[:min(len(j.Sweeps), sweepsRemembered-1)]...)
	} else if j.memory.SameAs(stored.saved) {
		return nil
	}
	next := progress{Swept: e.clock.Now().UnixNano(), Memory: j.memory, Sweeps: j.Sweeps}
	err := e.store.progress.Update(func(p *progress) error { *p = next; return nil })
	if err == nil {
		e.progress = next
	}
	return err
}

func (e *Engine) control(change func(*controls)) error {
	return e.store.controls.Update(func(c *controls) error {
		e.useCopy(c)
		change(c)
		e.keepCopy(c.holds)
		return nil
	})
}

// SetPause pauses or resumes what is automatic, for every program.
func (e *Engine) SetPause(pause report.Pause) error {
	return e.control(func(c *controls) { c.Pause = pause })
}

// setKept spares the trees of these processes until they exit, or ends that.
func (e *Engine) setKept(boot string, ids []proc.ID, kept bool) error {
	return e.control(func(c *controls) {
		c.Kept = slices.DeleteFunc(c.Kept, func(id proc.ID) bool {
			return c.KeptBoot != boot || slices.Contains(ids, id) || !e.scanner.Alive(id)
		})
		c.KeptBoot = boot
		if kept {
			c.Kept = append(c.Kept, ids...)
		}
	})
}
