package guard

import (
	"slices"
	"time"

	"agentreaper/engine/proc"
	"agentreaper/engine/stop"
)

const (
	// filterLimit is the longest that filters are waited for. A leak that spins looks like a filter at work.
	filterLimit = 30 * time.Second
	// filterInterval is how often they are checked for progress.
	filterInterval = 50 * time.Millisecond
	// forkTime is how long a shell may take, on a busy machine, to turn a copy of itself into a filter.
	forkTime = time.Second
)

// isFilter reports whether p may have some of the command's output left to process, as gzip has when
// `exec > >(gzip >log.gz); make` exits. It reads a pipe that was made under the guard, and its own output is not dead.
func (t *teardown) isFilter(p *proc.Process, now time.Time) bool {
	return !p.File(1).IsDead() && slices.ContainsFunc(p.Files, func(file proc.Descriptor) bool {
		inherited := slices.ContainsFunc(t.ownFiles, func(own proc.Descriptor) bool {
			return file.Handle != 0 && own.Handle == file.Handle || file.Path != "" && own.Path == file.Path
		})
		switch {
		case inherited || !file.IsChannel():
			return false
		case file.FD == 0:
			return true
		default:
			return !file.Writes && (file.Path != "" || now.Sub(p.Started) < forkTime && stop.IsShell(p))
		}
	})
}

// effort changes whenever a filter does anything.
type effort struct {
	cpu    time.Duration
	counts uint64
}

// awaitFilters returns when the filters have ended, when none has done anything for the length of the grace, or when
// something calls for a teardown.
func (t *teardown) awaitFilters() {
	var last effort
	limit, lastChange := time.After(max(filterLimit, t.Grace)), time.Now()
	for {
		t.command.collect()
		current, running := t.filtersEffort()
		if current != last {
			last, lastChange = current, time.Now()
		}
		if !running || time.Since(lastChange) >= t.Grace {
			return
		}
		select {
		case <-t.children:
		case <-time.After(filterInterval):
		case caught := <-t.signals:
			if slices.Contains(endingSignals, caught) {
				return
			}
		case <-t.triggers:
			return
		case <-limit:
			return
		}
	}
}

func (t *teardown) filtersEffort() (total effort, running bool) {
	snapshot, members, _ := t.family.members()
	var filters []*proc.Process
	for _, p := range members {
		if t.noteFilter(snapshot, p) {
			filters = append(filters, p)
		}
	}
	t.read(snapshot, proc.Usage|proc.Work, filters)
	for _, p := range filters {
		total.cpu += p.CPU
		total.counts += p.Start + p.Counters.Written + p.Counters.Collected + p.Counters.SystemCalls
	}
	return total, len(filters) > 0
}

// noteFilter reports whether p is a filter or descends from one, and remembers that. Ask about parents first.
func (t *teardown) noteFilter(snapshot *proc.Snapshot, p *proc.Process) bool {
	if t.filters == nil || t.decisions[p.ID] == spared {
		return false
	}
	parent := snapshot.ParentOf(p)
	if parent != nil && t.filters[parent.ID] || t.isFilter(p, snapshot.Now) {
		t.filters[p.ID] = true
	}
	return t.filters[p.ID]
}
