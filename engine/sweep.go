package engine

import (
	"errors"
	"fmt"

	"agentreaper/engine/verdict"
)

// BySweep is who decides in the app's own sweeps. Those that stop nothing are not put on record.
const BySweep = "sweep"

// Sweep advances the quarantines and stops what is automatic. by says who asked, for the history.
func (e *Engine) Sweep(by string) (*Report, error) { return e.Stop(verdict.Intent{}, by) }

// Stop judges afresh, and stops what the intent covers then. An error may come with a report, of what was found.
func (e *Engine) Stop(intent verdict.Intent, by string) (*Report, error) {
	switch intent.Purpose {
	case verdict.StopAgents:
		return e.stopAgents(intent, by)
	case verdict.Drain, verdict.DrainCleared:
		return e.drain(intent, by)
	}
	unlock, err := e.begin()
	if err != nil {
		return nil, err
	}
	defer unlock()

	automatic := intent.Purpose == verdict.Sweep
	var problem error
	if automatic {
		problem = e.selfCheck()
	} else {
		e.Rescan()
	}
	fresh := !e.scanned
	report, err := e.judgeNow(intent)
	if err != nil {
		return nil, err
	}
	held := automatic && (problem != nil || report.Pause.On)
	due := len(report.Covered()) > 0 && !held
	if due && !fresh {
		e.Rescan()
		if report, err = e.judgeNow(intent); err != nil {
			return nil, err
		}
	}
	report.Problems.SelfCheck = problem
	settle(report)
	if due {
		err = e.carryOut(report, by, needsRecord)
	}
	// The clocks of other intents run on what they waive, so only an approval's count as a sweep's.
	if intent.Purpose != verdict.Sweep && intent.Purpose != verdict.ApproveAll && intent.Purpose != verdict.ApproveOne {
		return report, err
	}
	var sweep *PastSweep
	if by != BySweep || len(report.Stopped) > 0 {
		sweep = &PastSweep{Time: report.Snapshot.Now, By: by, Counts: report.Counts(), Reaped: Freed(report.Stopped).Processes}
	}
	err = errors.Join(err, e.save(report.Memory, sweep))
	report.Sweeps = e.state.Sweeps
	return report, err
}

// begin takes the sweep lock, so that no two programs stop or count one tree, and reads the state under it.
func (e *Engine) begin() (unlock func(), err error) {
	s, err := e.Store()
	if err != nil {
		return nil, err
	}
	if unlock, err = s.Lock(); err != nil {
		return nil, err
	}
	if _, err = e.Settings(); err == nil {
		err = e.load()
	}
	if err != nil {
		unlock()
		return nil, err
	}
	return unlock, nil
}

func (e *Engine) judgeNow(intent verdict.Intent) (*Report, error) {
	snapshot, err := e.snapshot()
	if err != nil {
		return nil, fmt.Errorf("read the processes: %w", err)
	}
	return e.judge(snapshot, question{intent: intent}, e.state.Memory), nil
}
