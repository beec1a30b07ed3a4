package engine

import (
	"agentreaper/engine/proc"
	"agentreaper/engine/report"
	"agentreaper/engine/verdict"
)

// These names are on their way out: use engine/report.
type (
	Report    = report.Report
	AgentList = report.AgentList
	Pause     = report.Pause
	PastSweep = report.PastSweep
	Verb      = report.Kind
	Action    struct {
		Verb    Verb
		Targets []proc.ID
	}
)

const ReapAll, Reap, Keep, Whitelist, AlwaysReap, StopAll = report.ReapAll, report.Reap, report.Keep, report.Whitelist, report.AlwaysReap, report.StopAll

var ErrEnded, Freed, Survivors, EntryFor = report.ErrEnded, report.Freed, report.Survivors, report.EntryFor

func (e *Engine) Do(a Action, by string) (*Report, error) {
	return e.Act(report.Action{Kind: a.Verb, Targets: a.Targets}, by)
}

func (e *Engine) Remember(_ Verb, r *Report, findings []verdict.Finding) error {
	return e.keepFinding(r, &findings[0], &report.Outcome{})
}
