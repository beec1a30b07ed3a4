package view

import (
	"time"

	"agentreaper/engine/report"
	"agentreaper/engine/settings"
	"agentreaper/engine/verdict"
)

// Request is what a click on a menu item or a button asks of the app, as plain data.
type Request interface{ request() }

// The requests.
type (
	// Act does something to findings.
	Act report.Action
	// Pause suspends what is automatic, or resumes it.
	Pause string
	// SetAutomation chooses what is reaped unasked.
	SetAutomation verdict.Automation
	// SetSwitch turns a setting on or off.
	SetSwitch struct {
		Switch settings.Switch
		On     bool
	}
	// SetLogin turns Open at Login on or off.
	SetLogin bool
	// Unwhitelist removes an entry from the whitelist.
	Unwhitelist struct{ Pattern, Project string }
	// OpenURL opens one of this machine's ports in the browser.
	OpenURL string
	// Copy puts text on the clipboard.
	Copy string
	// StartAgain runs the command of a record in a terminal.
	StartAgain struct{ Record int64 }
	// ShowPreview opens the preview.
	ShowPreview struct{}
	// EditConfig opens the settings file.
	EditConfig struct{}
	// Dismiss clears the message about a request that failed.
	Dismiss struct{}
	// Quit ends the app.
	Quit struct{}
)

func (Act) request()           {}
func (Pause) request()         {}
func (SetAutomation) request() {}
func (SetSwitch) request()     {}
func (SetLogin) request()      {}
func (Unwhitelist) request()   {}
func (ShowPreview) request()   {}
func (EditConfig) request()    {}
func (Dismiss) request()       {}
func (OpenURL) request()       {}
func (Copy) request()          {}
func (StartAgain) request()    {}
func (Quit) request()          {}

// Stops reports whether the action signals processes.
func (a Act) Stops() bool { return a.Kind.Stops() }

// The pauses, under the words that offer them.
const (
	ForAnHour     Pause = "1 Hour"
	UntilTomorrow Pause = "Until Tomorrow"
	UntilResumed  Pause = "Until Resumed"
	Resume        Pause = "Resume"
)

// morning is the hour at which tomorrow begins. Midnight would end the pause of someone who works late.
const morning = 6

// From is the pause that begins at now.
func (p Pause) From(now time.Time) report.Pause {
	switch p {
	case ForAnHour:
		return report.Pause{On: true, Until: now.Add(time.Hour)}
	case UntilTomorrow:
		return report.Pause{On: true, Until: time.Date(now.Year(), now.Month(), now.Day()+1, morning, 0, 0, 0, now.Location())}
	default:
		return report.Pause{On: p == UntilResumed}
	}
}
