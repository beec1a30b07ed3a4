package engine

import (
	"time"

	"agentreaper/engine/catalog"
	"agentreaper/engine/config"
	"agentreaper/engine/proc"
	"agentreaper/engine/scan"
	"agentreaper/engine/store"
	"agentreaper/engine/tidy"
	"agentreaper/engine/verdict"
)

// Report is the outcome of a preview, a sweep or a stop.
type Report struct {
	Snapshot *proc.Snapshot
	Catalog  *catalog.Catalog
	Settings config.Settings
	Home     string

	// Findings are what is still running, and Stopped what was just stopped.
	Findings  []verdict.Finding
	Stopped   []store.Record
	Explained *verdict.Finding
	// Left is what a stop of agents was meant to end and still runs, and Spared the rest that it leaves on purpose.
	Left, Spared []verdict.Finding
	// Kept are the processes that the user has spared until they exit.
	Kept []proc.ID

	// Planner says what would be cleaned up with a candidate.
	Planner tidy.Planner

	Pause  Pause
	Sweeps []PastSweep // the latest first
	// Problem is why nothing is automatic, if something is wrong.
	Problem error

	ruling verdict.Ruling
}

// Counts are the three numbers that every surface shows.
func (r *Report) Counts() verdict.Counts { return verdict.Count(r.Findings) }

// Covered are the trees that the report's intent would stop.
func (r *Report) Covered() []verdict.Finding { return r.ruling.Stop }

// NextDue is the time until the first quarantine ends.
func (r *Report) NextDue() (wait time.Duration, found bool) {
	for i := range r.Findings {
		if f := &r.Findings[i]; f.Verdict == verdict.Quarantined && (!found || f.ReadyIn < wait) {
			wait, found = f.ReadyIn, true
		}
	}
	return wait, found
}

// Preview judges as a sweep would now, but advances nothing and stops nothing.
func (e *Engine) Preview() (*Report, error) { return e.Consider(verdict.Intent{}) }

// Consider is a preview of what an intent would cover.
func (e *Engine) Consider(intent verdict.Intent) (*Report, error) {
	return e.look(question{intent: intent})
}

// Explain is a preview in which Explained is the finding of the process that pick chooses, whatever that is. If pick
// returns nil, so is Explained.
func (e *Engine) Explain(pick func(*Report) *proc.Process) (*Report, error) {
	return e.look(question{explain: pick})
}

// look judges without the store if it must. Every wait then counts as just begun, and the report says why.
func (e *Engine) look(q question) (*Report, error) {
	if _, err := e.Settings(); err != nil {
		return nil, err
	}
	// The store is opened on another core while the table is read.
	loaded := make(chan error, 1)
	go func() { loaded <- e.load() }()
	snapshot, err := e.snapshot()
	problem := <-loaded
	if err != nil {
		return nil, err
	}
	report := e.judge(snapshot, q, e.state.Memory)
	report.Problem = problem
	return report, nil
}

// question is what a judgement is asked.
type question struct {
	intent  verdict.Intent
	explain func(*Report) *proc.Process
}

func (e *Engine) snapshot() (*proc.Snapshot, error) {
	snapshot, err := e.scanner.Snapshot(!e.scanned)
	e.scanned = err == nil
	return snapshot, err
}

func (e *Engine) judge(snapshot *proc.Snapshot, q question, memory verdict.Memory) *Report {
	report := &Report{
		Snapshot: snapshot, Catalog: e.catalog, Settings: e.settings, Home: e.Paths.Home,
		Pause: e.state.Pause.at(snapshot.Now), Sweeps: e.state.Sweeps,
	}
	if e.state.KeptBoot == snapshot.Boot {
		report.Kept = e.state.Kept
	}
	c := verdict.Case{
		Snapshot: snapshot, Read: e.scanner.Read, Hidden: scan.Hidden, Catalog: e.catalog, Memory: memory, Policy: e.settings.Policy,
		Intent: q.intent, Kept: report.Kept, Projects: e.projects,
	}
	if q.explain != nil {
		if p := q.explain(report); p != nil {
			c.Explain = p.ID
		}
	}
	report.ruling = verdict.Judge(c)
	report.Findings, report.Explained = report.ruling.Findings, report.ruling.Explained
	if counts := report.Counts(); counts.KillReady+counts.Quarantined > 0 {
		report.Planner = tidy.NewPlanner()
	}
	report.Left, report.Spared = agentsApart(report.ruling.Spared)
	return report
}
