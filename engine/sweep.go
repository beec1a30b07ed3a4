package engine

import (
	"cmp"
	"time"

	"agentreaper/engine/report"
	"agentreaper/engine/verdict"
)

// BySweep is who decides in the app's own sweeps. Those that stop nothing are not put on record.
const BySweep = "sweep"

const (
	// drainSettle lets what ends with its agent do so, and finish writing, before a drain's sample begins.
	drainSettle = 500 * time.Millisecond
	// drainSample is how long a tree must be neither busy nor writing.
	drainSample = 2 * time.Second
)

// Stop judges afresh, and stops what the intent covers then. by says who asked, for the history. An error may come with
// a report, of what was found.
func (e *Engine) Stop(intent verdict.Intent, by string) (*report.Report, error) {
	switch intent.Purpose {
	case verdict.Sweep:
		return e.Sweep(by)
	case verdict.StopAgents:
		return e.stopAgents(intent, by)
	case verdict.Drain, verdict.DrainCleared:
		return e.drain(intent, by)
	default:
		return e.stopApproved(intent, by)
	}
}

// Sweep advances the quarantines and stops what is automatic.
func (e *Engine) Sweep(by string) (*report.Report, error) {
	return e.underLock(func() (*report.Report, error) {
		stored := e.loadChecked(by)
		snapshot, err := e.snapshot(false)
		if err != nil {
			return nil, err
		}
		j := e.judge(snapshot, question{}, stored)
		if j.due() {
			if j, err = e.judgeAfresh(verdict.Intent{}, stored); err != nil {
				return nil, err
			}
		}
		if j.due() {
			err = e.stopCovered(j, by, needsRecord)
		}
		err = cmp.Or(err, e.sweepAlarms(j, stored))
		if by == BySweep && len(j.Stopped) == 0 {
			by = ""
		}
		return j.Report, cmp.Or(err, e.save(j, stored, by), j.Problems.Store)
	})
}

// drain stops what an ended run has left, if it is idle during a sample.
func (e *Engine) drain(intent verdict.Intent, by string) (*report.Report, error) {
	e.clock.Sleep(drainSettle)
	if _, err := e.Settings(); err != nil {
		return nil, err
	}
	first, err := e.judgeAfresh(intent, e.loadChecked(by))
	if err != nil {
		return nil, err
	}
	e.clock.Sleep(drainSample)
	return e.underLock(func() (*report.Report, error) {
		stored := e.load()
		stored.Memory = first.memory
		j, err := e.judgeAfresh(intent, stored)
		if err != nil {
			return nil, err
		}
		if j.due() {
			err = e.stopCovered(j, by, needsRecord)
		}
		// The memory says what is now offered without a wait. The running app learns that from the store.
		return j.Report, cmp.Or(err, e.save(j, stored, ""), j.Problems.Store)
	})
}

// stopApproved stops what a person has approved. It does without the lock, the store and the settings if it
// must: the leak that is to be stopped may be what has filled the disk.
func (e *Engine) stopApproved(intent verdict.Intent, by string) (*report.Report, error) {
	unlock, lockErr := e.store.Lock()
	if lockErr == nil {
		defer unlock()
	}
	if err := e.refreshSettings(); err != nil {
		return nil, err
	}
	// With no targets nobody has seen what would go, as under cron, and the mistake may be in the entry that was to spare it.
	if e.settings.problem != nil && len(intent.Targets) == 0 {
		return nil, e.settings.problem
	}
	stored := e.load()
	j, err := e.judgeAfresh(intent, stored)
	if err != nil {
		return nil, err
	}
	err = e.stopCovered(j, by, evenUnrecorded)
	// An overrule waives protections, and broken settings have no rules, so the waits that those count are not a sweep's.
	if lockErr == nil && intent.Purpose != verdict.Overrule && j.Problems.Settings == nil {
		j.Problems.Store = cmp.Or(j.Problems.Store, e.save(j, stored, by))
		j.Settle()
	}
	return j.Report, err
}

// due reports whether there is something to stop unasked, and neither a pause nor a problem holds it back.
func (j judgement) due() bool { return len(j.ToStop) > 0 && !j.Pause.On && j.Problems.First() == nil }

// underLock reads the settings once it has the lock, since they may change during the wait.
func (e *Engine) underLock(work func() (*report.Report, error)) (*report.Report, error) {
	unlock, err := e.store.Lock()
	if err != nil {
		return nil, err
	}
	defer unlock()
	if _, err := e.Settings(); err != nil {
		return nil, err
	}
	return work()
}
