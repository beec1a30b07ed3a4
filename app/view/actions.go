package view

import (
	"cmp"
	"slices"

	"agentreaper/engine/job"
	"agentreaper/engine/proc"
	"agentreaper/engine/report"
	"agentreaper/engine/verdict"
	"agentreaper/engine/words"
)

// Action is how one kind of action is offered on every surface, and how its outcome is worded.
type Action struct {
	Kind report.Kind
	// Label is its name in menus and on buttons. Plural, if it is set, is the name for a row of several.
	Label, Plural string
	Help          string
	// Question is asked first in a terminal, if it is set. Doing is shown while it is under way. Both take the subject.
	Question, Doing string

	Keys     []string // in the full-screen view, which names the first
	Shortcut string   // with ⌘ in the window, which has a button for each action that has one
	OnNotice bool     // whether a notification that asks for approval has a button for it
	// ForAll says that it acts on all the findings that it applies to, and not on a chosen row.
	ForAll bool

	// whyNot completes a sentence that begins with a finding's name, or is empty if the action applies to the finding.
	// An action without it is offered for agents, and not for findings.
	whyNot func(*report.Report, *verdict.Finding) string
	// whyNotJob is whyNot for a job. Without it, the action applies to a job as it does to the job's finding.
	whyNotJob func(*report.Report, *job.Job) string
	done      func(*report.Report) string
	// request takes the place of the three above for an action that the surface carries out. It returns a request, a
	// refusal, or neither for a subject of another sort.
	request func(Subject) (Request, string)
}

// Actions are all the actions, in the order in which they are offered. The engine has a handler for each that has no request.
var Actions = []Action{
	{Kind: GoTo, Label: "Go to Its Terminal", Help: "Bring its terminal to the front", Keys: []string{"enter"}, request: goToAgent},
	{Kind: OpenInBrowser, Label: "Open in Browser", Help: "Open its port in your browser", Keys: []string{"o"}, request: openPort},
	{Kind: Restart, Label: "Start Again", Help: "Run its command again, in a terminal", Keys: []string{"s"}, request: startAgain},
	{Kind: CopyCommand, Label: "Copy Command", Help: "Copy the command that starts it", Keys: []string{"c"}, request: copyCommand},
	{
		Kind: report.Reap, Label: "Reap Now", Help: "Stop it now, without waiting",
		Question: "Reap %s?", Doing: "Reaping %s…", Keys: []string{"r", "k"}, Shortcut: "k", OnNotice: true,
		whyNot: ifProtected, done: reaped,
	},
	{
		Kind: report.StopJob, Label: "Stop…", Help: "Stop this job, although it is protected",
		Question: "Stop %s?", Doing: "Stopping %s…", Keys: []string{"x"},
		whyNotJob: unlessStoppable, done: stoppedJobs,
	},
	{
		Kind: report.Keep, Label: "Keep This One", Plural: "Keep These", Help: "Leave it running until it exits",
		Doing: "Keeping %s…", Keys: []string{"p"}, Shortcut: "p",
		whyNot: ifProtected, whyNotJob: ifSpared, done: func(r *report.Report) string { return about(r, r.NowKept, "Keeping %s until it exits.") },
	},
	{
		Kind: report.Release, Label: "Stop Keeping", Help: "Undo Keep This One",
		Doing: "Releasing %s…", Keys: []string{"u"}, Shortcut: "u",
		whyNot: unlessKept, done: func(r *report.Report) string { return about(r, r.Released, "No longer keeping %s.") },
	},
	{
		Kind: report.Whitelist, Label: "Whitelist", Help: "Never reap this program in its project",
		Doing: "Whitelisting %s…", Keys: []string{"w"}, Shortcut: "l", OnNotice: true,
		whyNot: ifProtected, whyNotJob: ifSpared, done: whitelisted,
	},
	{
		Kind: report.AlwaysReap, Label: "Always Reap These", Help: "From now on, reap this program in its project unasked",
		Question: "From now on, reap %s unasked whenever it is left running?", Doing: "Adding a rule for %s…", Keys: []string{"A"}, Shortcut: "e", OnNotice: true,
		whyNot: ifNoRuleHelps,
		done: func(r *report.Report) string {
			return about(r, r.RuleAdded, "From now on, %s is reaped unasked after its quarantine. `reap config forget` undoes that.")
		},
	},
	{
		Kind: report.ReapAll, Label: "Reap All", Help: "Stop all that is kill-ready, but for what may still be wanted", ForAll: true, Question: "Reap %s?", Doing: "Reaping %s…", Keys: []string{"a"},
		whyNot: unlessInReapAll, done: reaped,
	},
	{Kind: report.StopAgent, Question: "Stop %s, and all that it started?", Doing: "Stopping %s…", done: reaped},
	{Kind: report.StopAlarmed, Label: "Stop This Job", done: stoppedJobs},
	{Kind: report.Silence, Label: "Keep", done: silenced},
	{Kind: report.RemoveOutput, Label: "Remove", Help: "Delete the large task output that ended runs have left", done: removedOutput},
	{Kind: report.StopAll, Label: "Stop All Agents…", done: reaped},
}

func nothingForReapAll(r *report.Report) string {
	if r.Counts().KillReady > 0 {
		return "Each kill-ready job may still be wanted, so pick those to reap one at a time."
	}
	return "Nothing is kill-ready."
}

func ifProtected(_ *report.Report, f *verdict.Finding) string {
	if f.Verdict == verdict.Protected {
		return "is protected. " + f.Reason
	}
	return ""
}

func unlessKept(r *report.Report, f *verdict.Finding) string {
	if IsKept(r, f) {
		return ""
	}
	return "is not being kept."
}

func unlessInReapAll(_ *report.Report, f *verdict.Finding) string {
	if f.Verdict == verdict.KillReady && f.InReapAll {
		return ""
	}
	return "must be reaped by itself."
}

func ifNoRuleHelps(r *report.Report, f *verdict.Finding) string {
	switch {
	case f.Verdict == verdict.Protected:
		return ifProtected(r, f)
	case f.Basis != verdict.Suspected:
		return "needs no rule: it is reaped unasked anyway, or has a rule already."
	case f.Caution != "":
		return "is never reaped unasked, whatever the rules. " + f.Reason
	case f.Subject == "" || f.Project == "":
		return "is too general for a rule, which names a program and its project. `reap config` takes a rule of your own."
	default:
		return ""
	}
}

// IsKept reports whether the user has chosen to leave a finding running until it exits. An agent is not kept
// merely because one of its jobs is.
func IsKept(r *report.Report, f *verdict.Finding) bool {
	holdsAgent := slices.ContainsFunc(f.Members, (*proc.Process).IsAgent)
	return slices.ContainsFunc(f.Members, func(p *proc.Process) bool { return p.IsAgent() == holdsAgent && slices.Contains(r.Kept, p.ID) })
}

// ActionOf returns the action of a kind. It panics if the table has none.
func ActionOf(kind report.Kind) *Action {
	return &Actions[slices.IndexFunc(Actions, func(a Action) bool { return a.Kind == kind })]
}

// OnRow reports whether the action is offered for a chosen row.
func (a *Action) OnRow() bool { return a.whyNot != nil && !a.ForAll }

// Choice is an action, bound to the findings that it applies to. If there are none, Refusal says why.
type Choice struct {
	*Action
	Row
	// Job is set if it was bound to a job. Row is then that of the job's finding.
	Job            *job.Job
	Label, Refusal string
}

// For binds the action to those of findings that it applies to.
func (a *Action) For(r *report.Report, findings []*verdict.Finding) Choice {
	c := Choice{Action: a, Label: a.Label}
	if a.ForAll {
		findings, c.Refusal = where(r, func(f *verdict.Finding) bool { return a.whyNot(r, f) == "" }), nothingForReapAll(r)
	}
	switch c.Findings = slices.DeleteFunc(slices.Clone(findings), func(f *verdict.Finding) bool { return a.whyNot(r, f) != "" }); {
	case len(c.Findings) > 0:
		c.Row, c.Refusal = RowOf(r, c.Findings...), ""
	case len(findings) > 0:
		last := findings[len(findings)-1]
		c.Refusal = words.Clean(title(last.Name, last.Project, r.Home) + " " + a.whyNot(r, last))
	}
	if len(c.Findings) > 1 {
		c.Label = cmp.Or(a.Plural, a.Label)
	}
	return c
}

// Act is the request that carries the choice out.
func (c Choice) Act() Act { return Act{Kind: c.Kind, Targets: c.Targets()} }

// Subject is what the choice acts on, for its Question and Doing: "vite · shop (3 processes)".
func (c Choice) Subject() string {
	subject := c.Title()
	if c.ForAll {
		subject = "all that is kill-ready"
	}
	if c.Job != nil {
		subject = JobTitle(c.Job)
	}
	if c.Kind.Stops() {
		subject += " (" + words.Count(len(c.Targets()), "process") + ")"
	}
	return subject
}

// Choices are what can be done with findings that a person has picked.
func Choices(r *report.Report, findings []*verdict.Finding) (choices []Choice) {
	for i := range Actions {
		if !Actions[i].OnRow() {
			continue
		}
		if choice := Actions[i].For(r, findings); choice.Refusal == "" {
			choices = append(choices, choice)
		}
	}
	return choices
}
