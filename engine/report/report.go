// Package report is the plain data that passes between the engine and the surfaces: what was found, what a person asks
// for, and what came of it. It does not touch the system.
package report

import (
	"cmp"
	"slices"
	"time"

	"agentreaper/engine/alarm"
	"agentreaper/engine/catalog"
	"agentreaper/engine/job"
	"agentreaper/engine/proc"
	"agentreaper/engine/settings"
	"agentreaper/engine/verdict"
)

// Report is what a preview, a sweep or an action found, and what it did.
type Report struct {
	Snapshot  *proc.Snapshot
	Catalog   *catalog.Catalog
	Settings  settings.Settings
	Whitelist []settings.Entry // as it is written
	Home      string

	// Findings are what is still running, and ToStop those of them that the intent covers.
	Findings, ToStop []verdict.Finding
	// Leftovers are what would be cleaned up with each candidate, a phrase each, by the identity of its root.
	Leftovers map[proc.ID][]string
	// Jobs and Ports are nil until the engine has been asked to list them.
	Jobs  []*job.Job
	Ports []job.Port
	// Places name the folders of leftovers by repository and branch. They too are nil until the engine has been asked.
	Places map[string]string
	// Alarms are filled in by a sweep, and otherwise when the engine is asked for them.
	Alarms alarm.Status
	// Kept are the processes that the user has spared until they exit.
	Kept []proc.ID

	Pause    Pause
	Problems Problems
	Sweeps   []PastSweep // the latest first
	Outcome
}

// Problems are the faults that keep anything from being reaped unasked. Each error is a sentence for the user.
type Problems struct {
	// Settings is why the settings cannot be used. The report goes by the last whitelist that could be read.
	Settings error
	// Store is why the state and the history cannot be read or written.
	Store error
	// SelfCheck is how the self-check failed on this system.
	SelfCheck error
}

// All lists the problems, the most basic first.
func (p Problems) All() []error {
	return slices.DeleteFunc([]error{p.Settings, p.Store, p.SelfCheck}, func(err error) bool { return err == nil })
}

// First is the problem to show where there is room for one, or nil.
func (p Problems) First() error { return cmp.Or(p.Settings, p.Store, p.SelfCheck) }

// Settle works out what happens next to each finding.
func (r *Report) Settle() {
	for _, findings := range [][]verdict.Finding{r.Findings, r.ToStop} {
		for i := range findings {
			findings[i].Next = r.next(&findings[i])
		}
	}
}

func (r *Report) next(f *verdict.Finding) verdict.Next {
	switch {
	case f.Verdict == verdict.Protected:
		return verdict.LeftAlone
	case !f.Automatic && f.Verdict == verdict.KillReady:
		return verdict.WaitsForYou
	case !f.Automatic:
		return verdict.OfferedLater
	case r.Problems.First() != nil:
		return verdict.Held
	case r.Pause.On:
		return verdict.Paused
	case f.Verdict == verdict.KillReady:
		return verdict.ReapedNextSweep
	default:
		return verdict.ReapedLater
	}
}

// Counts are the three numbers that every surface shows.
func (r *Report) Counts() verdict.Counts { return verdict.Count(r.Findings) }

// PastSweep is a sweep that was run by `reap`, or that stopped something. The app's quiet sweeps leave no trace on disk.
type PastSweep struct {
	Time   time.Time      `json:"time"`
	By     string         `json:"by"`
	Counts verdict.Counts `json:"counts"`
	Reaped int            `json:"reaped"` // processes
}

// Pause suspends what is automatic. Quarantines run on, and approvals still work.
type Pause struct {
	On    bool      `json:"on"`
	Until time.Time `json:"until,omitzero"` // zero: until resumed
}

// At returns the pause, or none if it has run out by now.
func (p Pause) At(now time.Time) Pause {
	if !p.Until.IsZero() && !now.Before(p.Until) {
		return Pause{}
	}
	return p
}
