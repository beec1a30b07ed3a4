package engine

import (
	"fmt"
	"sync"

	"agentreaper/engine/container"
	"agentreaper/engine/proc"
	"agentreaper/engine/report"
	"agentreaper/engine/scan"
	"agentreaper/engine/tidy"
	"agentreaper/engine/verdict"
)

// question is what a judgement is asked.
type question struct {
	intent verdict.Intent
	// only returns the processes that it is about, or is nil if it is about all.
	only func(*proc.Snapshot) []*proc.Process
}

// judgement is a report, and the memory that it passes on if it counts as a sweep.
type judgement struct {
	*report.Report
	memory  verdict.Memory
	engines *container.Engines
}

// Preview judges as a sweep would now, but advances nothing and stops nothing.
func (e *Engine) Preview() (*report.Report, error) { return e.Consider(verdict.Intent{}) }

// Consider is a preview of what an intent would cover.
func (e *Engine) Consider(intent verdict.Intent) (*report.Report, error) {
	return e.look(question{intent: intent})
}

// Read fills in details of processes in a report's snapshot.
func (e *Engine) Read(r *report.Report, facts proc.Fact, processes ...*proc.Process) {
	e.scanner.ReadAll(r.Snapshot, facts, processes)
}

// Rescan reads every process afresh, as after an event that the cheap scan of a preview or a sweep could miss.
func (e *Engine) Rescan() {
	if err := e.refreshSettings(); err == nil {
		_, _ = e.scanner.Snapshot(true) // the next judgement meets any failure again, and reports it
	}
}

// look does without the settings or the store if it must, and the report says so. Without the store, every wait counts
// as just begun.
func (e *Engine) look(q question) (*report.Report, error) {
	if err := e.refreshSettings(); err != nil {
		return nil, err
	}
	var stored state
	snapshot, err := e.scanWhile(func() { stored = e.load() })
	if err != nil {
		return nil, err
	}
	return e.judge(snapshot, q, stored).Report, nil
}

// scanWhile reads the process table while another core loads from the store.
func (e *Engine) scanWhile(load func()) (*proc.Snapshot, error) {
	var loading sync.WaitGroup
	defer loading.Wait()
	loading.Go(load)
	return e.snapshot(false)
}

func (e *Engine) snapshot(fresh bool) (*proc.Snapshot, error) {
	snapshot, err := e.scanner.Snapshot(fresh)
	if err != nil {
		return nil, fmt.Errorf("read the processes: %w", err)
	}
	return snapshot, nil
}

// judgeAfresh trusts no earlier reading of a process. Every signal rests on such a judgement.
func (e *Engine) judgeAfresh(intent verdict.Intent, stored state) (judgement, error) {
	snapshot, err := e.snapshot(true)
	if err != nil {
		return judgement{}, err
	}
	return e.judge(snapshot, question{intent: intent}, stored), nil
}

// previewAfresh is Preview for an action: it trusts no earlier reading, and also returns what it took from the store.
func (e *Engine) previewAfresh() (judgement, state, error) {
	if err := e.refreshSettings(); err != nil {
		return judgement{}, state{}, err
	}
	stored := e.load()
	j, err := e.judgeAfresh(verdict.Intent{}, stored)
	return j, stored, err
}

func (e *Engine) judge(snapshot *proc.Snapshot, q question, stored state) judgement {
	r := &report.Report{
		Snapshot: snapshot, Catalog: e.settings.catalog, Settings: e.settings.Settings, Whitelist: e.settings.InForce(snapshot.Now), Home: e.Paths.Home,
		Pause: stored.holds.pause.At(snapshot.Now), Kept: stored.holds.keptIn(snapshot.Boot), Sweeps: stored.Sweeps, Problems: stored.problems,
	}
	c := verdict.Case{
		Snapshot: snapshot, Read: e.scanner.Read, Hidden: scan.Hidden, Exists: scan.Exists, Holder: e.scanner.Holder, Blind: stored.check.Blind,
		Catalog: r.Catalog, Memory: stored.Memory, Policy: r.Settings.Policy, Intent: q.intent, Kept: r.Kept, Projects: e.projects,
		Engines: stored.engines, Repositories: e.InRepository,
	}
	if q.only != nil {
		c.Only = func() []*proc.Process { return q.only(snapshot) }
	}
	ruling := verdict.Judge(c)
	r.Findings, r.ToStop, r.Leftovers = ruling.Findings, ruling.Stop, leftovers(ruling.Findings)
	r.Left, r.Spared = agentsApart(ruling.Spared)
	r.Places = e.places.named
	r.Settle()
	e.jobs.note(r, ruling.Inquiry, stored.engines)
	return judgement{r, ruling.Memory, stored.engines}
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
