package live

import (
	"reflect"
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
	details                        // measure the jobs too
	alarms                         // check for alarms too, at the usual priority
)

// survey is the outcome of a task.
type survey struct {
	task  task
	began time.Time
	// skipped says that it was to look only if something had changed, and nothing had.
	skipped bool

	report      *report.Report
	agents      *report.AgentList
	connections *view.Connections // nil if they were not read
	err         error
	week        report.Tally
	setAside    []string
	warnings    []error
	// jobMenus is nil unless the jobs were listed. With details, the report holds them too, and reaped has been read.
	jobMenus *view.JobMenus
	reaped   []report.Record
	outcome  view.Outcome // of the request that it follows
	// alarmed says that the report has its alarms.
	alarmed bool
}

// surveyor runs tasks on one engine.
type surveyor struct {
	mu     sync.Mutex // the agents are checked from another goroutine
	engine *engine.Engine
	// monitors says that it lists the agents too. That needs an engine that has seen them before.
	monitors bool
	// renewClaim is nil for a surveyor that never sweeps.
	renewClaim func() (wasLost bool, err error)

	stamp            config.Version
	warnings         []error // about the settings, as of stamp
	holds            engine.Holds
	troubled         bool
	knowsConnections bool
	listed           listing
}

func (s *surveyor) survey(todo task) survey {
	s.mu.Lock()
	defer s.mu.Unlock()
	found := survey{task: todo, began: time.Now()}
	// Without its claim the app would reap where `reap` can neither see it nor stop it.
	found.err = s.keepClaim()
	stamp := config.Stamp(s.engine.Paths)
	holds, _ := s.engine.Holds() // the engine reports any fault in them
	// Each try at a store that is in trouble touches its files, and would wake the app again.
	changed := !s.troubled && s.engine.Store.Changed() || stamp != s.stamp || !reflect.DeepEqual(holds, s.holds)
	found.skipped = todo&^details == lookIfChanged && !changed
	if found.skipped {
		return found
	}
	if todo&rescan != 0 {
		s.engine.Rescan()
	}
	if found.err == nil {
		s.holds = holds
	}
	if todo&sweep != 0 && found.err == nil {
		found.report, found.err = s.engine.Sweep(engine.BySweep)
		found.alarmed = found.report != nil
	}
	// A sweep needs the store and its lock. A look does not, so the user still sees what is there.
	if found.report == nil {
		var err error
		if found.report, err = s.engine.Preview(); err != nil {
			found.err = err
		}
	}
	if s.monitors && found.report != nil {
		s.findAlarms(&found, changed)
		found.agents = s.engine.AgentsToFollow(found.report, todo&details != 0)
		s.listJobs(&found, changed)
		s.engine.DropInventory()
		// They are shown only in the menu, so they are read at the start and as it opens.
		if todo&exact != 0 || !s.knowsConnections {
			found.connections, s.knowsConnections = new(connections()), true
		}
	}
	week, _ := s.engine.Store.Sum(found.began.AddDate(0, 0, -6)) // the engine has reported any fault in the store
	found.setAside, found.week = s.engine.Store.SetAside(), week.Tally
	if stamp != s.stamp {
		s.warnings, _ = config.Warnings(s.engine.Paths) // the engine has reported any fault in the files
	}
	found.warnings = s.warnings
	s.stamp, s.troubled = stamp, found.err != nil || found.report.Problems.Store != nil
	return found
}

// keepClaim puts back the lock, the socket, the pause and what was kept, if the data folder has been deleted.
func (s *surveyor) keepClaim() error {
	if s.renewClaim == nil {
		return nil
	}
	wasLost, err := s.renewClaim()
	if wasLost && err == nil {
		err = s.engine.Restore(s.holds)
	}
	return err
}
