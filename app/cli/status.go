package cli

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"agentreaper/app/control"
	"agentreaper/app/term"
	"agentreaper/app/view"
	"agentreaper/engine"
	"agentreaper/engine/mask"
	"agentreaper/engine/report"
	"agentreaper/engine/verdict"
	"agentreaper/engine/version"
	"agentreaper/engine/words"
)

func statusCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "status", Short: "Show the app, its settings, your rules and the last sweeps", GroupID: groupLook, Args: cobra.NoArgs}
	return showsStatus(cmd, func(out *page, e *engine.Engine, status statusJSON, found *report.Report) {
		out.status(status, found, len(keptJobs(e, found)))
	})
}

// showsStatus makes cmd print the status: as JSON if that is asked for, and otherwise with show.
func showsStatus(cmd *cobra.Command, show func(*page, *engine.Engine, statusJSON, *report.Report)) *cobra.Command {
	asJSON := jsonFlag(cmd)
	cmd.RunE = withEngine(nil, func(out *page, e *engine.Engine, _ []string) error {
		found, err := e.Preview()
		if err != nil {
			return err
		}
		status := statusOf(e, found)
		if *asJSON {
			return printJSON(out, status)
		}
		show(out, e, status, found)
		return nil
	})
	return cmd
}

type statusJSON struct {
	Format     int                `json:"format"`
	Version    string             `json:"version"`
	App        *control.Status    `json:"app"` // null if it is not running
	Counts     verdict.Counts     `json:"counts"`
	Automation verdict.Automation `json:"reap_automatically"`
	Pause      report.Pause       `json:"pause"`
	Alarms     []alarmJSON        `json:"alarms"`
	Problems   []string           `json:"problems"`
	Warnings   []string           `json:"warnings"` // about the settings
	Rules      []ruleJSON         `json:"rules"`
	Sweeps     []report.PastSweep `json:"sweeps"`
	Machine    machine            `json:"machine"`
}

type ruleJSON struct {
	Tier    verdict.Tier `json:"tier"`
	Pattern string       `json:"pattern"`
	Project string       `json:"project"`
	Name    string       `json:"listed_as"`
}

func statusOf(e *engine.Engine, found *report.Report) statusJSON {
	status := statusJSON{
		Format: jsonFormat, Version: version.String(), Counts: found.Counts(), Automation: found.Settings.Automation,
		Pause: found.Pause, Problems: []string{}, Warnings: []string{}, Rules: []ruleJSON{}, Sweeps: append([]report.PastSweep{}, found.Sweeps...),
		Machine: readMachine(), Alarms: alarmsOf(e, found),
	}
	for _, problem := range found.Problems.All() {
		status.Problems = append(status.Problems, problem.Error())
	}
	for _, warning := range settingsWarnings(e) {
		status.Warnings = append(status.Warnings, warning.Error())
	}
	switch app, err := control.Send(e.Paths.Socket(), control.Ask); {
	case err == nil:
		status.App = &app
		if app.Problem != "" && !slices.Contains(status.Problems, app.Problem) {
			status.Problems = append(status.Problems, app.Problem)
		}
	case !errors.Is(err, control.ErrNotRunning):
		status.Problems = append(status.Problems, err.Error())
	}
	for _, file := range e.Store.SetAside() {
		status.Problems = append(status.Problems, "a damaged database was set aside as "+file)
	}
	for _, rule := range found.Settings.Rules {
		status.Rules = append(status.Rules, ruleJSON{rule.Tier, mask.Pattern(rule.Pattern.String()), rule.Project, mask.Text(rule.Name)})
	}
	return status
}

// appState says whether the app runs, and when it sweeps.
func (p *page) appState(status statusJSON, now time.Time) {
	if app := status.App; app == nil {
		p.Hang(p.Paint(term.Yellow, "Agent Reaper is not running.")+" ", term.Dim, "`reap install` starts it; `reap run` sweeps once.")
	} else {
		var swept, next string
		if !app.NextSweep.IsZero() {
			next = "next in " + words.Span(app.NextSweep.Sub(now))
		}
		if !app.LastSweep.IsZero() {
			swept = "last sweep " + words.Span(now.Sub(app.LastSweep)) + " ago"
		}
		p.Add(p.Paint(term.Green, "Agent Reaper is running") + p.Paint(term.Dim, view.Separator+view.Join("PID "+strconv.Itoa(app.PID), swept, next)))
	}
}

func (p *page) status(status statusJSON, found *report.Report, kept int) {
	now := found.Snapshot.Now
	p.appState(status, now)
	p.alarms(found, len(status.Alarms))
	for _, problem := range status.Problems {
		p.Prose(term.Red, "Problem: "+problem)
	}
	for _, warning := range status.Warnings {
		p.Prose(term.Yellow, "Warning: "+warning)
	}
	p.summary(found)
	p.Blank()
	p.ProseTable([]term.Column{{Style: term.Dim}, {}}, [][]string{
		{"Reaps unasked", automationInWords[status.Automation]},
		{"Quarantine", words.Span(found.Settings.Quarantine) + "; " + words.Span(found.Settings.QuarantineSevered) + " for a server whose agent has gone"},
		{"Whitelist", fmt.Sprintf("%d listed, and %d kept until they exit", len(found.Settings.Whitelist), kept)},
		{"Machine", status.Machine.String()},
	})

	p.Heading("Rules")
	if len(status.Rules) == 0 {
		p.Line(term.Dim, "  None of your own. `reap config` adds them.")
	}
	var rules [][]string
	for _, rule := range status.Rules {
		pattern, name := view.Pattern(rule.Pattern), ""
		if rule.Name != "" && rule.Name != pattern {
			name = "only as " + view.Name(rule.Name)
		}
		rules = append(rules, []string{string(rule.Tier), pattern, withTilde(rule.Project), name})
	}
	p.Table([]term.Column{{}, {}, {Style: term.Dim}, {Style: term.Dim}}, rules)

	if len(status.Sweeps) > 0 {
		p.Heading("Last sweeps")
	}
	var sweeps [][]string
	for _, sweep := range status.Sweeps {
		sweeps = append(sweeps, []string{
			words.Span(now.Sub(sweep.Time)) + " ago", sweep.By, "reaped " + strconv.Itoa(sweep.Reaped), view.Counts(sweep.Counts),
		})
	}
	p.ProseTable([]term.Column{{Right: true}, {}, {}, {Style: term.Dim}}, sweeps)
}

var automationInWords = map[verdict.Automation]string{
	verdict.ReapNothing: "nothing: everything waits for your approval",
	verdict.ReapProven:  "proven leaks; doubtful ones wait for your approval",
	verdict.ReapAll:     "proven and suspected leaks; databases, busy jobs and the like still wait for your approval",
}
