package view

import (
	"fmt"
	"time"

	"agentreaper/engine"
	"agentreaper/engine/store"
	"agentreaper/engine/verdict"
	"agentreaper/engine/words"
)

// Choice is an action under the words that offer it.
type Choice struct {
	Label  string
	Action engine.Action
}

// Choices are what can be done with a row, in the order in which they are offered.
func (r *Row) Choices() []Choice {
	first := r.Findings[0]
	if r.Verdict == verdict.Protected {
		return nil
	}
	keep := "Keep This One"
	if len(r.Findings) > 1 {
		keep = "Keep These"
	}
	choices := []Choice{
		{"Reap Now", engine.Action{Verb: engine.Reap, Targets: r.Targets()}},
		{keep, engine.Action{Verb: engine.Keep, Targets: r.Targets()}},
		{"Whitelist", engine.Action{Verb: engine.Whitelist, Targets: r.Targets()}},
	}
	// A rule would change nothing for what is reaped anyway, for a store of data, or under a living agent.
	if first.Basis == verdict.Suspected && first.InReapAll && first.Subject != "" && first.Project != "" {
		choices = append(choices, Choice{"Always Reap These", engine.Action{Verb: engine.AlwaysReap, Targets: r.Targets()}})
	}
	return choices
}

// ReapAll is the choice at the top of every surface. It has no targets if there is nothing to approve.
func ReapAll(report *engine.Report) Choice {
	all := Row{}
	for i := range report.Findings {
		if f := &report.Findings[i]; f.Verdict == verdict.KillReady && f.InReapAll {
			all.Findings = append(all.Findings, f)
		}
	}
	choice := Choice{"Reap Now", engine.Action{Verb: engine.ReapAll, Targets: all.Targets()}}
	if count := len(choice.Action.Targets); count > 0 {
		choice.Label += " (" + Join(words.Count(count, "process"), words.Bytes(all.Bytes())) + ")"
	}
	return choice
}

// Counts is the three counts in words: "9 kill-ready · 3 quarantined · 21 protected".
func Counts(c verdict.Counts) string {
	return Join(fmt.Sprint(c.KillReady, " kill-ready"), fmt.Sprint(c.Quarantined, " quarantined"), fmt.Sprint(c.Protected, " protected"))
}

// Paused says how long a pause lasts, or is empty.
func Paused(pause engine.Pause, now time.Time) string {
	switch until := pause.Until.In(now.Location()); {
	case !pause.On:
		return ""
	case until.IsZero():
		return "Paused until resumed"
	case until.Format(time.DateOnly) == now.Format(time.DateOnly):
		return "Paused until " + until.Format("15:04")
	default:
		return "Paused until " + until.Format("Mon 2 Jan 15:04")
	}
}

// Reaped sums up what was stopped: "Reaped 9 processes and freed 1.4 GB."
func Reaped(records []store.Record) string {
	freed, survivors := engine.Freed(records), engine.Survivors(records)
	summary := "Reaped " + words.Count(freed.Processes, "process") + " and freed " + words.Bytes(freed.Memory) + "."
	if survivors > 0 {
		summary += " " + words.Count(survivors, "process") + " could not be stopped."
	}
	return summary
}

// Outlook says in full what happens to a finding next, and when.
func Outlook(report *engine.Report, f *verdict.Finding) string {
	kill := fmt.Sprintf("`reap kill %d`", f.Root().PID)
	wait := words.Span(roundUp(f.ReadyIn))
	switch {
	case f.Verdict == verdict.Protected:
		return "Nothing: it is not reaped while this holds."
	case f.Automatic && (report.Pause.On || report.Problem != nil):
		return "It would be reaped unasked, but that is paused or held. " + kill + " reaps it now."
	case f.Automatic && f.Verdict == verdict.KillReady:
		return "The next sweep reaps it."
	case f.Automatic:
		return "If sweeps find it unchanged, it is reaped in " + wait + ". " + kill + " reaps it now."
	case f.Verdict == verdict.KillReady:
		return fmt.Sprintf("It waits for you: %s reaps it, and `reap whitelist add %d` spares it.", kill, f.Root().PID)
	default:
		return "If sweeps find it unchanged, you are asked about it in " + wait + ". " + kill + " reaps it now."
	}
}
