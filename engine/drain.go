package engine

import (
	"time"

	"agentreaper/engine/verdict"
)

const (
	// drainSettle lets what ends with its agent do so, and write its last words, before the sample begins.
	drainSettle = 500 * time.Millisecond
	// drainSample is how long a tree must be neither busy nor writing.
	drainSample = 2 * time.Second
)

// drain stops what a Drain or DrainCleared intent covers and was idle during a sample. Nobody is asked, so a pause
// and a failed self-check hold it as they do a sweep.
func (e *Engine) drain(intent verdict.Intent, by string) (*Report, error) {
	time.Sleep(drainSettle)
	e.Rescan()
	first, err := e.Consider(intent)
	if err != nil || first.Pause.On {
		return first, err
	}
	sampled := time.After(drainSample)
	if err := e.selfCheck(); err != nil {
		return first, err
	}
	<-sampled

	unlock, err := e.begin()
	if err != nil {
		return nil, err
	}
	defer unlock()
	e.Rescan()
	snapshot, err := e.snapshot()
	if err != nil {
		return nil, err
	}
	report := e.judge(snapshot, question{intent: intent}, first.Memory)
	if len(report.Covered()) == 0 || report.Pause.On {
		return report, nil
	}
	return report, e.carryOut(report, by, needsRecord)
}
