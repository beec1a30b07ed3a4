package guard

import (
	"sync"
	"time"

	"agentreaper/engine/catalog"
	"agentreaper/engine/config"
	"agentreaper/engine/proc"
	"agentreaper/engine/scan"
	"agentreaper/engine/settings"
	"agentreaper/engine/verdict"
)

// warmUpAfter is when a teardown is prepared for: too late to slow a brief command, and mostly before it is needed.
const warmUpAfter = 20 * time.Millisecond

// readFunc fills in details of processes.
type readFunc func(*proc.Snapshot, proc.Fact, []*proc.Process)

// reader looks closely at processes, knowing the programs that the user has added to the catalogue.
type reader struct {
	paths   config.Paths // empty with no home
	catalog *catalog.Catalog
	mutex   sync.Mutex
	scanner *scan.Scanner
}

// newReader does without settings that are missing or wrong: a teardown cannot wait for them to be fixed.
func newReader() (*reader, error) {
	paths, err := config.UserPaths()
	var settings settings.Settings
	if err == nil {
		settings, _ = config.Load(paths)
	}
	r := &reader{paths: paths}
	if r.catalog, err = catalog.New(settings.Programs); err != nil {
		r.catalog = catalog.BuiltIn()
	}
	r.scanner, err = scan.New(paths.Home, r.catalog)
	return r, err
}

// read reads what it can. Facts that it cannot stay unknown.
func (g *guard) read(snapshot *proc.Snapshot, facts proc.Fact, processes []*proc.Process) {
	if r, err := g.reader(); err == nil {
		r.mutex.Lock()
		defer r.mutex.Unlock()
		r.scanner.ReadAll(snapshot, facts, processes)
	}
}

// judge decides which of these descendants go.
func (t *teardown) judge(snapshot *proc.Snapshot, descendants []*proc.Process) {
	if len(descendants) == 0 {
		return
	}
	for _, p := range descendants {
		// Nothing outlives PID 1, so there sparing would only mean KILL without a TERM.
		t.decisions[p.ID] = spared
		if p.ID == t.command.ID || snapshot.Self == 1 {
			t.decisions[p.ID] = toStop
		}
	}
	r, err := t.reader()
	if err != nil {
		t.notices.add("cannot look at the command's descendants: " + err.Error())
		return
	}
	t.read(snapshot, proc.Environment|proc.Descriptors, descendants)
	r.mutex.Lock()
	defer r.mutex.Unlock()
	findings := verdict.Judge(verdict.Case{
		Snapshot: snapshot, Read: r.scanner.Read, Catalog: r.catalog,
		Intent: verdict.Intent{Purpose: verdict.TearDown, Targets: proc.IDs(descendants), Owner: t.command.ID},
	}).Stop
	for i := range findings {
		for _, p := range findings[i].Members {
			t.decisions[p.ID] = toStop
			if findings[i].HoldsData {
				t.decisions[p.ID] = toStopWithData
			}
		}
	}
	t.noteContainers(r, findings)
	t.history.note(r, snapshot, findings)
}
