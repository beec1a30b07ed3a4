// Package doctor examines an installation, and says what to do about each fault.
package doctor

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"agentreaper/app/control"
	"agentreaper/app/crash"
	"agentreaper/app/view"
	"agentreaper/bundle/install"
	"agentreaper/engine"
	"agentreaper/engine/config"
	"agentreaper/engine/report"
	"agentreaper/engine/store"
	"agentreaper/engine/version"
	"agentreaper/engine/words"
)

// Grade is how a check came out.
type Grade string

// The grades. A note is a choice or a limit, not a fault.
const (
	Good  Grade = "ok"
	Note  Grade = "note"
	Wrong Grade = "wrong"
)

// Check is one thing that was examined.
type Check struct {
	Name   string `json:"name"`
	Grade  Grade  `json:"grade"`
	Found  string `json:"found"`
	Remedy string `json:"remedy"`
}

// Faults counts the checks that came out wrong.
func Faults(checks []Check) (count int) {
	for _, check := range checks {
		if check.Grade == Wrong {
			count++
		}
	}
	return count
}

// Examine runs every check. It signals only the self-check's own children.
func Examine(e *engine.Engine) []Check {
	// The self-check comes first, as a pass lifts a hold that the other checks would report.
	probes := selfCheck(e)
	status, appErr := control.Send(e.Paths.Socket(), control.Diagnose)
	checks := append([]Check{app(status, appErr)}, installation()...)
	checks = append(checks, connections(e)...)
	if at, cause := crash.Last(e.Paths.Data); !at.IsZero() {
		remedy := "Please send " + crash.File(e.Paths.Data) + " with a bug report. Delete it to clear this note."
		checks = append(checks, Check{"Last crash", Note, view.Join(words.Span(time.Since(at))+" ago", cause), remedy})
	}
	if appErr == nil {
		checks = append(checks, tray(status), notifications(status))
	}
	checks = append(checks, settings(e), database(e.Store, e.Paths.Data))
	if r, err := e.Preview(); err == nil {
		checks = append(checks, lastSweep(r, status, appErr == nil))
	}
	return append(checks, probes...)
}

func app(status control.Status, err error) Check {
	const name, restart = "App", "`reap install` starts it afresh."
	switch {
	case errors.Is(err, control.ErrNotRunning):
		return Check{name, Wrong, "not running, so nothing is swept", "`reap install` starts it, now and at login."}
	case err != nil:
		return Check{name, Wrong, err.Error(), restart}
	case status.Version != version.Number:
		return Check{name, Wrong, "version " + status.Version + " is running, but this is " + version.Number, restart}
	case status.Problem != "":
		return Check{name, Wrong, status.Problem, "Mend that, and the app goes on by itself."}
	default:
		return Check{name, Good, fmt.Sprintf("running as PID %d, version %s", status.PID, status.Version), ""}
	}
}

func installation() []Check {
	const name, reinstall = "Installation", "`reap install` puts it right."
	machine, err := install.ThisMachine()
	var found install.Report
	if err == nil {
		found, err = install.Inspect(machine)
	}
	if err != nil {
		return []Check{{name, Wrong, err.Error(), reinstall}}
	}
	var checks []Check
	switch {
	case found.Version == "":
		checks = append(checks, Check{name, Note, "not installed", "`reap install` installs it."})
	case len(found.Changed) > 0:
		checks = append(checks, Check{name, Wrong, "missing or changed: " + strings.Join(found.Changed, ", "), reinstall})
	case found.PathProblem != "":
		checks = append(checks, Check{name, Note, "version " + found.Version, found.PathProblem})
	default:
		checks = append(checks, Check{name, Good, "version " + found.Version, ""})
	}
	switch {
	case found.Signature != nil:
		checks = append(checks, Check{"Signature", Wrong, found.Signature.Error(), "`make install` builds and signs the app again."})
	case machine.Mac && found.Version != "":
		checks = append(checks, Check{"Signature", Good, "valid", ""})
	}
	if found.OldAgentLoaded {
		checks = append(checks, Check{"Shell tool", Wrong, "its LaunchAgent " + install.OldLabel + " still kills by name", "`reap install` offers to unload it."})
	}
	return append(checks, login(found))
}

func login(found install.Report) Check {
	const name = "Open at login"
	switch {
	case errors.Is(found.LoginUnknown, control.ErrNotRunning):
		return Check{name, Note, "only the running app can tell", ""}
	case found.LoginUnknown != nil:
		return Check{name, Wrong, found.LoginUnknown.Error(), "`reap install` sets it up again."}
	case found.Login == control.LoginOn:
		return Check{name, Good, "on, through " + found.LoginThrough, ""}
	case found.Login == control.LoginNeedsApproval:
		return Check{name, Wrong, "waiting for your approval", "Allow Agent Reaper in System Settings > General > Login Items."}
	default:
		return Check{name, Note, "off", "Switch on Settings > Open at Login in the menu, or run `reap install`."}
	}
}

func tray(status control.Status) Check {
	if status.Tray {
		return Check{"Icon", Good, "shown", ""}
	}
	return Check{"Icon", Note, "no panel shows it, so the app runs headless", "It appears by itself once a StatusNotifier panel runs."}
}

func notifications(status control.Status) Check {
	const name = "Notifications"
	switch status.Notifications {
	case "granted":
		return Check{name, Good, "allowed", ""}
	case "denied":
		return Check{name, Wrong, "denied, so you are not asked about doubtful jobs", "Allow Agent Reaper in System Settings > Notifications."}
	case "undecided":
		return Check{name, Note, "not allowed yet", "Answer the system's question when it appears."}
	default:
		return Check{name, Note, "unavailable here", "Every action is also in the menu and in `reap`."}
	}
}

func settings(e *engine.Engine) Check {
	loaded, err := e.Settings()
	if err != nil {
		return Check{"Settings", Wrong, err.Error(), "`reap config` opens them."}
	}
	if warnings, _ := config.Warnings(e.Paths); len(warnings) > 0 { // they have just loaded
		return Check{"Settings", Note, view.Warnings(warnings, e.Paths.Home), "`reap config` opens them."}
	}
	return Check{"Settings", Good, fmt.Sprintf("valid: %s, %d whitelisted", words.Count(len(loaded.Rules), "rule"), len(loaded.Whitelist)), ""}
}

func database(s *store.Store, folder string) Check {
	const name = "Store"
	switch err := s.Check(); {
	case errors.Is(err, store.ErrNewer):
		return Check{name, Wrong, err.Error(), "Install the newer version again."}
	case err != nil:
		return Check{name, Wrong, err.Error(), "Make sure that " + folder + " is writable and its disk has room."}
	case len(s.SetAside()) > 0:
		return Check{name, Wrong, "a damaged database was set aside: " + strings.Join(s.SetAside(), ", "), "Move or delete it once you no longer want its history."}
	default:
		return Check{name, Good, s.Path(), ""}
	}
}

func lastSweep(r *report.Report, status control.Status, running bool) Check {
	const name = "Last sweep"
	last, now := status.LastSweep, r.Snapshot.Now
	if !running && len(r.Sweeps) > 0 {
		last = r.Sweeps[0].Time
	}
	ago := words.Span(now.Sub(last)) + " ago"
	switch {
	case last.IsZero():
		return Check{name, Note, "none yet", "`reap run` sweeps once."}
	case running && now.Sub(last) > 2*r.Settings.Interval+time.Minute:
		return Check{name, Wrong, ago + ", which is overdue", "Unless the machine has just woken, `reap install` starts the app afresh."}
	case r.Pause.On:
		return Check{name, Note, view.Join(ago, view.Paused(r.Pause, now)), "`reap resume` ends the pause."}
	default:
		return Check{name, Good, ago, ""}
	}
}

func selfCheck(e *engine.Engine) []Check {
	probes, err := e.SelfCheck() // a failure to store the outcome shows in the check of the store
	if probes == nil {
		return []Check{{"Self-check", Wrong, err.Error(), ""}}
	}
	checks := make([]Check, len(probes))
	for i, probe := range probes {
		name := "Probe: " + probe.Name
		switch {
		case probe.Err != nil && probe.Sign != 0:
			checks[i] = Check{name, Note, probe.Err.Error() + "; less is reaped unasked", probe.Remedy}
		case probe.Err != nil:
			checks[i] = Check{name, Wrong, probe.Err.Error() + "; nothing is reaped unasked", probe.Remedy}
		case probe.Untried != "":
			checks[i] = Check{name, Note, "not tried: " + probe.Untried, ""}
		default:
			checks[i] = Check{name, Good, "passed", ""}
		}
	}
	return checks
}
