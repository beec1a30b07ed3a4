package engine

import (
	"errors"
	"sync"

	"agentreaper/engine/proc"
	"agentreaper/engine/scan"
	"agentreaper/engine/tidy"
	"agentreaper/engine/verdict"
)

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
	report.Problems.Store = problem
	settle(report)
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
		Snapshot: snapshot, Catalog: e.catalog, Settings: e.settings, Whitelist: e.whitelist, Home: e.Paths.Home,
		Pause: e.state.Pause.At(snapshot.Now), Sweeps: e.state.Sweeps,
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
	ruling := verdict.Judge(c)
	report.Findings, report.Explained, report.ToStop, report.Memory = ruling.Findings, ruling.Explained, ruling.Stop, ruling.Memory
	report.Left, report.Spared = agentsApart(ruling.Spared)
	report.Leftovers = leftovers(report.Findings)
	if e.state.Failed == systemAndVersion() {
		report.Problems.SelfCheck = errors.New(e.state.Failure)
	}
	settle(report)
	return report
}

func settle(r *Report) {
	r.Settle()
	r.Problem = r.Problems.First()
}

func leftovers(findings []verdict.Finding) map[proc.ID][]string {
	planner, phrases := sync.OnceValue(tidy.NewPlanner), map[proc.ID][]string{}
	for i := range findings {
		if f := &findings[i]; f.Verdict != verdict.Protected {
			for _, item := range planner().Plan(f.Members) {
				phrases[f.Root().ID] = append(phrases[f.Root().ID], item.String())
			}
		}
	}
	return phrases
}
