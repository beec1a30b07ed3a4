package engine

import (
	"errors"
	"fmt"
	"slices"

	"agentreaper/engine/config"
	"agentreaper/engine/proc"
	"agentreaper/engine/verdict"
)

// Verb is what a user can do to findings.
type Verb string

// The verbs.
const (
	ReapAll    Verb = "reap-all"
	Reap       Verb = "reap"
	Keep       Verb = "keep"
	Whitelist  Verb = "whitelist"
	AlwaysReap Verb = "always-reap"
	StopAll    Verb = "stop-all"
)

// Action is a user's choice, as plain data. Targets are all the processes that the user was shown, and the action
// reaches no other.
type Action struct {
	Verb    Verb
	Targets []proc.ID
}

// ErrEnded means that all that an action was meant for has ended by itself.
var ErrEnded = errors.New("it has already ended")

// Do carries out an action, judging its targets again first. by says where it came from, for the history.
func (e *Engine) Do(action Action, by string) (*Report, error) {
	if len(action.Targets) == 0 {
		return nil, ErrEnded
	}
	switch action.Verb {
	case ReapAll:
		return e.approve(verdict.Intent{Purpose: verdict.ApproveAll, Targets: action.Targets}, by)
	case Reap:
		return e.approve(verdict.Intent{Purpose: verdict.ApproveOne, Targets: action.Targets}, by)
	case StopAll:
		return e.stopAll(action.Targets, by)
	}
	report, err := e.Preview()
	if err != nil {
		return nil, err
	}
	findings := report.among(action.Targets)
	if len(findings) == 0 {
		return report, ErrEnded
	}
	if err := e.Remember(action.Verb, report, findings); err != nil {
		return report, err
	}
	return e.Preview()
}

// approve stops what an approval still covers. If that is nothing, the error says why.
func (e *Engine) approve(intent verdict.Intent, by string) (*Report, error) {
	report, err := e.Stop(intent, by)
	if err != nil || len(report.Stopped) > 0 {
		return report, err
	}
	if left := report.among(intent.Targets); len(left) > 0 {
		return report, fmt.Errorf("%s was not reaped, as it is now %s: %s", left[0].Name, left[0].Verdict, left[0].Reason)
	}
	return report, ErrEnded
}

func (r *Report) among(targets []proc.ID) []verdict.Finding {
	return slices.DeleteFunc(slices.Clone(r.Findings), func(f verdict.Finding) bool {
		return !slices.ContainsFunc(f.Members, func(p *proc.Process) bool { return slices.Contains(targets, p.ID) })
	})
}

// Remember stores the choice to Keep, Whitelist or AlwaysReap findings.
func (e *Engine) Remember(verb Verb, report *Report, findings []verdict.Finding) error {
	var kept []proc.ID
	for i := range findings {
		var err error
		switch f, entry := &findings[i], EntryFor(&findings[i]); {
		case verb == Keep, verb == Whitelist && entry.Pattern == "":
			kept = append(kept, proc.IDs(f.Members)...)
		case verb == Whitelist:
			err = config.Whitelist(e.Paths, entry)
		case verb == AlwaysReap && entry.Pattern != "" && entry.Project != "":
			err = config.AlwaysReap(e.Paths, entry.Pattern, entry.Project)
		default:
			err = fmt.Errorf("nothing names %s narrowly enough for a rule", f.Name)
		}
		if err != nil {
			return err
		}
	}
	if kept == nil {
		return nil
	}
	return e.keep(report.Snapshot.Boot, kept)
}

// EntryFor is the whitelist entry for a finding's program in its project. The pattern is empty if the finding is only
// an interpreter or a shell, which would cover far too much, or if no entry that a file can hold would cover it.
func EntryFor(f *verdict.Finding) config.Entry {
	entry := config.Entry{Pattern: config.PatternFor(f.Subject), Project: f.Project}
	if f.Subject == "" || !entry.WouldCover(f.Members) {
		return config.Entry{}
	}
	return entry
}
