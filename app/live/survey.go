package live

import (
	"sync"
	"time"

	"agentreaper/app/view"
	"agentreaper/engine"
	"agentreaper/engine/config"
	"agentreaper/engine/report"
)

// task is what a wake-up asks for. Those that come while a survey is under way add up to one.
type task uint8

const (
	lookIfChanged task = 1 << iota // look, if the settings have changed or another program has written to the store
	look                           // judge, but advance and stop nothing
	sweep                          // judge, advance the quarantines, and stop what is automatic
	rescan                         // trust no earlier reading of a process
	exact                          // redraw the figures too
)

// survey is the outcome of a task.
type survey struct {
	task  task
	began time.Time
	// skipped says that it was to look only if something had changed, and nothing had.
	skipped bool

	report   *report.Report
	agents   *report.AgentList
	err      error
	week     report.Tally
	setAside []string
	warnings []error
	outcome  view.Outcome // of the request that it follows
}

// surveyor runs tasks on one engine.
type surveyor struct {
	mu     sync.Mutex // the agents are checked from another goroutine
	engine *engine.Engine
	// monitors says that it lists the agents too. That needs an engine that has seen them before.
	monitors bool

	stamp    config.Version
	warnings []error // about the settings, as of stamp
	troubled bool
}

func (s *surveyor) survey(todo task) survey {
	s.mu.Lock()
	defer s.mu.Unlock()
	found := survey{task: todo, began: time.Now()}
	outdated, stamp := s.engine.Store.Changed(), config.Stamp(s.engine.Paths)
	// Each try at a store that is in trouble touches its files, and would wake the app again.
	found.skipped = todo == lookIfChanged && stamp == s.stamp && (!outdated || s.troubled)
	if found.skipped {
		return found
	}
	if todo&rescan != 0 {
		s.engine.Rescan()
	}
	if todo&sweep != 0 {
		found.report, found.err = s.engine.Sweep(engine.BySweep)
	}
	// A sweep needs the store and its lock. A look does not, so the user still sees what is there.
	if found.report == nil {
		var err error
		if found.report, err = s.engine.Preview(); err != nil {
			found.err = err
		}
	}
	if s.monitors && found.report != nil {
		found.agents = s.engine.AgentsIn(found.report)
	}
	totals, _ := s.engine.Store.Totals(found.began.AddDate(0, 0, -6)) // the engine has reported any fault in the store
	found.setAside, found.week = s.engine.Store.SetAside(), totals.Tally
	if stamp != s.stamp {
		s.warnings, _ = config.Warnings(s.engine.Paths) // the engine has reported any fault in the files
	}
	found.warnings = s.warnings
	s.stamp, s.troubled = stamp, found.err != nil || found.report.Problems.Store != nil
	return found
}
