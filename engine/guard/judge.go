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

// maxDetailed is how many descendants have their ports and files read, for the history and the clean-up. That has to
// come before the first signal.
const maxDetailed = 100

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
		if r.catalog, err = catalog.New(nil); err != nil {
			return nil, err
		}
	}
	r.scanner, err = scan.New(paths.Home, r.catalog)
	return r, err
}

func (r *reader) read(snapshot *proc.Snapshot, needs []proc.Need) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.scanner.Read(snapshot, needs)
}

// read reads what it can. Facts that it cannot stay unknown.
func (g *guard) read(snapshot *proc.Snapshot, facts proc.Fact, processes []*proc.Process) {
	if len(processes) == 0 {
		return
	}
	if r, err := g.reader(); err == nil {
		r.read(snapshot, needsOf(processes, facts))
	}
}

func needsOf(processes []*proc.Process, facts proc.Fact) []proc.Need {
	needs := make([]proc.Need, len(processes))
	for i, p := range processes {
		needs[i] = proc.Need{Process: p, Facts: facts}
	}
	return needs
}

// judge decides which of these descendants go.
func (t *teardown) judge(snapshot *proc.Snapshot, descendants []*proc.Process) {
	if len(descendants) == 0 {
		return
	}
	for _, p := range descendants {
		// Nothing outlives PID 1, so there sparing would only mean KILL without a TERM.
		t.fates[p.ID] = spared
		if p.ID == t.command.ID || snapshot.Self == 1 {
			t.fates[p.ID] = doomed
		}
	}
	r, err := t.reader()
	if err != nil {
		t.notices.add("cannot look at the command's descendants: " + err.Error())
		return
	}
	r.read(snapshot, needsOf(descendants[:min(len(descendants), maxDetailed)], proc.Environment|proc.Descriptors))
	if t.filters != nil {
		t.read(snapshot, proc.Descriptors, descendants)
	}
	findings := verdict.Judge(verdict.Case{
		Snapshot: snapshot, Read: r.read, Catalog: r.catalog,
		Intent: verdict.Intent{Purpose: verdict.TearDown, Targets: proc.IDs(descendants), Owner: t.command.ID},
	}).Stop
	for i := range findings {
		for _, p := range findings[i].Members {
			t.fates[p.ID] = doomed
			if findings[i].HoldsData {
				t.fates[p.ID] = doomedWithData
			}
		}
	}
	t.history.note(r, snapshot, findings)
}
