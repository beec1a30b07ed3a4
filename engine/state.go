package engine

import (
	"cmp"

	"agentreaper/engine/container"
	"agentreaper/engine/report"
	"agentreaper/engine/verdict"
)

const sweepsRemembered = 5

// state is what a judgement takes from the store.
type state struct {
	progress
	holds Holds
	check checkResult
	// saved is the memory as the store has it, which may be older than that in progress.
	saved verdict.Memory
	// unread is why the progress could not be read.
	unread   error
	problems report.Problems
	// engines limits the time that one sweep or action spends on containers.
	engines *container.Engines
}

// progress is what sweeps pass on.
type progress struct {
	Swept  int64              `json:"swept"` // when this was written, in Unix nanoseconds
	Memory verdict.Memory     `json:"memory"`
	Sweeps []report.PastSweep `json:"sweeps"`
}

func (e *Engine) load() state {
	stored, progressErr := e.store.progress.Get()
	// Unless another program has swept since, what this one has not written is newer than what is stored.
	if progressErr == nil && stored.Swept != e.progress.Swept {
		e.progress = stored
	}
	e.rememberSettings()
	upgradeErr := e.store.upgrade()
	holds, holdsErr := e.store.holds.Get()
	check, checkErr := e.store.check.Get()
	engines := container.New(e.Paths.Home)
	engines.Avoids = avoidingDisk{e.places.shut}.avoids
	return state{e.progress, holds, check, stored.Memory, progressErr, report.Problems{
		Settings: e.settings.problem, Store: cmp.Or(progressErr, upgradeErr, holdsErr, checkErr, e.store.hasRoom()), SelfCheck: check.failure(),
	}, engines}
}

// save stores the memory of a judgement, unless nothing has changed that is worth a write. If by is not empty, the
// judgement joins the list of past sweeps.
func (e *Engine) save(j judgement, stored state, by string) error {
	e.progress.Memory = j.memory
	if stored.unread != nil {
		return stored.unread // what could not be read must not be overwritten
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
