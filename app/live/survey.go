package live

import (
	"sync"
	"time"

	"agentreaper/app/view"
	"agentreaper/engine"
	"agentreaper/engine/config"
	"agentreaper/engine/store"
)

// errand is what a wake-up asks for. Those that come while a survey is under way add up to one.
type errand uint8

const (
	peek   errand = 1 << iota // look, if the settings have changed or another program has written to the store
	look                      // judge, but advance and stop nothing
	sweep                     // judge, advance the quarantines, and stop what is automatic
	rescan                    // trust no earlier reading of a process
	exact                     // redraw the figures too
)

// survey is the outcome of an errand.
type survey struct {
	errand errand
	began  time.Time
	// skipped says that a peek found nothing new.
	skipped bool

	report   *engine.Report
	roll     *engine.AgentList
	err      error
	store    *store.Store
	week     store.Tally
	setAside []string
	outcome  view.Outcome // of the request that it follows
}

// surveyor runs errands on one engine.
type surveyor struct {
	mu     sync.Mutex // the agents' pulses are felt from another goroutine
	engine *engine.Engine
	// monitors says that it lists the agents too, which takes an engine that lasts.
	monitors bool

	stamp    config.Version
	troubled bool
}

func (s *surveyor) survey(todo errand) survey {
	s.mu.Lock()
	defer s.mu.Unlock()
	found := survey{errand: todo, began: time.Now()}
	outdated, stamp := s.engine.Outdated(), config.Stamp(s.engine.Paths)
	// Each try at a store that is in trouble touches its files, and would ask for another peek.
	if found.skipped = todo == peek && stamp == s.stamp && (!outdated || s.troubled); found.skipped {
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
		found.roll = s.engine.AgentsIn(found.report)
	}
	if opened, err := s.engine.Store(); err == nil {
		totals, _ := opened.Totals(found.began.AddDate(0, 0, -6)) // the engine has reported any fault in the store
		found.store, found.setAside, found.week = opened, opened.SetAside(), totals.Tally
	}
	s.stamp, s.troubled = stamp, found.problem() != nil
	return found
}
