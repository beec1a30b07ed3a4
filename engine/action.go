package engine

import (
	"fmt"
	"slices"

	"agentreaper/engine/config"
	"agentreaper/engine/proc"
	"agentreaper/engine/report"
	"agentreaper/engine/verdict"
)

// handler carries out one kind of action on its targets. by says where the request came from, for the history.
type handler func(e *Engine, targets []proc.ID, by string) (*report.Report, error)

var handlers = map[report.Kind]handler{
	report.ReapAll:    approve(verdict.ApproveAll),
	report.Reap:       approve(verdict.ApproveOne),
	report.Keep:       forEachFinding((*Engine).keep),
	report.Release:    forEachFinding((*Engine).release),
	report.Whitelist:  forEachFinding((*Engine).whitelistOrKeep),
	report.AlwaysReap: forEachFinding((*Engine).addRule),
	report.StopJob:    (*Engine).stopJobs,
	report.StopAgent:  (*Engine).stopAgent,
	report.StopAll:    (*Engine).stopAll,
}

// Act carries out an action, judging its targets again first. The report's Outcome says what was really done. An error
// may come with a report.
func (e *Engine) Act(action report.Action, by string) (*report.Report, error) {
	if handle, known := alarmHandlers[action.Kind]; known {
		return handle(e, action.Alarm, by)
	}
	handle, known := handlers[action.Kind]
	switch {
	case !known:
		return nil, fmt.Errorf("%q is no action", action.Kind)
	case len(action.Targets) == 0:
		return nil, report.ErrEnded
	default:
		return handle(e, action.Targets, by)
	}
}

// approve stops what an approval still covers. If that is nothing, the error says why.
func approve(purpose verdict.Purpose) handler {
	return func(e *Engine, targets []proc.ID, by string) (*report.Report, error) {
		r, err := e.stopApproved(verdict.Intent{Purpose: purpose, Targets: targets}, by)
		if err != nil {
			return r, err
		}
		r.Left = holding(r.Findings, targets)
		switch {
		case len(r.Stopped) > 0:
			return r, nil
		case len(r.Left) > 0:
			return r, fmt.Errorf("%s was not reaped, as it is now %s: %s", r.Left[0].Name, r.Left[0].Verdict, r.Left[0].Reason)
		default:
			return r, report.ErrEnded
		}
	}
}

// forEachFinding makes a handler of a choice that is stored for each finding, and stops nothing. A target that heads no
// finding, such as an agent's command or a program in a terminal, stands for its job.
func forEachFinding(choose func(*Engine, *report.Report, *verdict.Finding) (*[]verdict.Finding, error)) handler {
	return func(e *Engine, targets []proc.ID, _ string) (*report.Report, error) {
		before, err := e.Preview()
		if err != nil {
			return nil, err
		}
		findings := e.findingsNamed(before, targets)
		if len(findings) == 0 {
			return before, report.ErrEnded
		}
		for i := range findings {
			done, err := choose(e, before, &findings[i])
			if err != nil {
				return before, err
			}
			*done = append(*done, findings[i])
		}
		after, err := e.Preview()
		if err != nil {
			return before, err
		}
		after.Outcome = before.Outcome
		return after, nil
	}
}

// findingsNamed returns the findings that the targets stand for. Targets list each parent before its children.
func (e *Engine) findingsNamed(r *report.Report, targets []proc.ID) (findings []verdict.Finding) {
	named := map[*proc.Process]bool{}
	for _, id := range targets {
		p := r.Find(id)
		if p == nil || named[p] {
			continue
		}
		var f *verdict.Finding
		if i := slices.IndexFunc(r.Findings, func(f verdict.Finding) bool { return f.Root() == p }); i >= 0 {
			f = &r.Findings[i]
		} else {
			f = e.Inventory(r).Of(p).Finding
		}
		findings = append(findings, *f)
		for _, member := range f.Members {
			named[member] = true
		}
	}
	return findings
}

// holding returns the findings that hold one of the targets.
func holding(findings []verdict.Finding, targets []proc.ID) []verdict.Finding {
	return slices.DeleteFunc(slices.Clone(findings), func(f verdict.Finding) bool {
		return !slices.ContainsFunc(f.Members, func(p *proc.Process) bool { return slices.Contains(targets, p.ID) })
	})
}

// The choices that are stored for a finding. Each returns the list of the report's outcome in which the finding belongs.

func (e *Engine) keep(r *report.Report, f *verdict.Finding) (*[]verdict.Finding, error) {
	return &r.NowKept, e.setKept(r.Snapshot.Boot, proc.IDs(f.Members), true)
}

func (e *Engine) release(r *report.Report, f *verdict.Finding) (*[]verdict.Finding, error) {
	return &r.Released, e.setKept(r.Snapshot.Boot, proc.IDs(f.Members), false)
}

func (e *Engine) whitelistOrKeep(r *report.Report, f *verdict.Finding) (*[]verdict.Finding, error) {
	if entry := report.EntryFor(f, e.Locate(f.Project)); entry.Pattern != "" {
		return &r.Whitelisted, e.Whitelist(entry)
	}
	return e.keep(r, f)
}

func (e *Engine) addRule(r *report.Report, f *verdict.Finding) (*[]verdict.Finding, error) {
	if entry := report.EntryFor(f, e.Locate(f.Project)); entry.Pattern != "" && entry.Project != "" {
		return &r.RuleAdded, config.AlwaysReap(e.Paths, entry, f.Name)
	}
	return nil, fmt.Errorf("nothing names %s narrowly enough for a rule", f.Name)
}
