package live

import (
	"slices"
	"sync"
	"time"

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

	report    *engine.Report
	roll      *engine.AgentList
	err       error
	store     *store.Store
	week      store.Tally
	whitelist []config.Entry
	setAside  []string
}

// surveyor runs errands on one engine. It reads the whitelist again only when it may have changed.
type surveyor struct {
	mu     sync.Mutex // the agents' pulses are felt from another goroutine
	engine *engine.Engine
	// monitors says that it lists the agents too, which takes an engine that lasts.
	monitors bool

	whitelist []config.Entry
	stamp     config.Version
	troubled  bool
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
	found.whitelist, s.troubled = s.readWhitelist(stamp, found.began), found.problem() != nil
	return found
}

func (s *surveyor) readWhitelist(stamp config.Version, now time.Time) []config.Entry {
	expired := func(entry config.Entry) bool { return !entry.Until.IsZero() && entry.Until.Before(now) }
	if stamp != s.stamp || slices.ContainsFunc(s.whitelist, expired) {
		s.whitelist, _ = config.Entries(s.engine.Paths) // the engine has reported any fault in the files
		s.stamp = stamp
	}
	return s.whitelist
}
