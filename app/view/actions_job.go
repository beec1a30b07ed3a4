package view

import (
	"strings"

	"agentreaper/engine/job"
	"agentreaper/engine/report"
	"agentreaper/engine/verdict"
	"agentreaper/engine/words"
)

// OnJob reports whether the action is offered for a chosen job.
func (a *Action) OnJob() bool { return a.whyNotJob != nil || a.OnRow() }

// ForJob binds the action to a job, if it applies.
func (a *Action) ForJob(r *report.Report, j *job.Job) Choice {
	c := Choice{Action: a, Job: j, Label: a.Label}
	var why string
	if a.whyNotJob != nil {
		why = a.whyNotJob(r, j)
	} else {
		why = a.whyNot(r, j.Finding)
	}
	if why != "" {
		c.Refusal = words.Clean(JobTitle(j) + " " + why)
		return c
	}
	c.Row = RowOf(r, j.Finding)
	return c
}

func unlessStoppable(_ *report.Report, j *job.Job) string {
	switch {
	case j.Untouchable != "":
		return "cannot be stopped from here. " + j.Untouchable
	case j.Finding.Verdict != verdict.Protected:
		return "is not protected, so `reap kill` reaps it."
	default:
		return ""
	}
}

func ifSpared(_ *report.Report, j *job.Job) string {
	switch {
	case j.Kind == job.Foreign, j.Kind == job.Container && !j.Finding.Clientless:
		return "is never reaped. " + j.Untouchable
	case j.Spared != "":
		return "is spared already. " + j.Spared
	default:
		return ""
	}
}

func stoppedJobs(r *report.Report) string {
	return strings.Replace(reaped(r), "Reaped", "Stopped", 1)
}
