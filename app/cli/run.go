package cli

import (
	"github.com/spf13/cobra"

	"agentreaper/app/term"
	"agentreaper/app/view"
	"agentreaper/engine"
	"agentreaper/engine/store"
	"agentreaper/engine/verdict"
	"agentreaper/engine/words"
)

func runCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "run",
		Short: "Sweep once, as the app does",
		Long: "Sweep once: advance the quarantines, and stop what is proven to be a leak.\n" +
			"A tree goes only once two sweeps have seen it, at least its quarantine apart.",
		GroupID: groupAct,
		Args:    cobra.NoArgs,
	}
	approve := cmd.Flags().Bool("approve", false, "also reap what waits for approval, as Reap Now does")
	project, asJSON := projectFlag(cmd), jsonFlag(cmd)
	cmd.RunE = withEngine(project, func(out *page, e *engine.Engine, _ []string) error {
		report, err := e.Sweep("reap run")
		if err != nil {
			return err
		}
		out.warn(report.Problem)
		stopped := report.Stopped
		if *approve {
			if report, err = e.Stop(verdict.Intent{Purpose: verdict.ApproveAll}, "reap run --approve"); err != nil {
				return err
			}
			stopped = append(stopped, report.Stopped...)
		}
		if *asJSON {
			return printJSON(out, runJSON{previewOf(report), append([]store.Record{}, stopped...)})
		}
		out.stopped(stopped, report.Home)
		out.summary(report)
		out.stillToCome(report)
		return nil
	})
	return cmd
}

// stillToCome says why one run left what is reaped unasked.
func (p *page) stillToCome(report *engine.Report) {
	if report.Pause.On || report.Problem != nil {
		return
	}
	var due, waiting int
	for i := range report.Findings {
		switch f := &report.Findings[i]; {
		case f.Automatic && f.Verdict == verdict.KillReady:
			due += len(f.Members)
		case f.Automatic && f.Verdict == verdict.Quarantined:
			waiting += len(f.Members)
		}
	}
	if due > 0 {
		p.Prose(term.Dim, "One sweep stops only so many trees. The next reaps more of the "+words.Count(due, "process")+" still due.")
	}
	if waiting > 0 {
		p.Prose(term.Dim, "A later sweep reaps "+words.Count(waiting, "process")+" now in quarantine; `reap preview` says when.")
	}
}

type runJSON struct {
	previewJSON
	Reaped []store.Record `json:"reaped"`
}

// stopped prints what a command has just stopped, with like trees on one row.
func (p *page) stopped(records []store.Record, home string) {
	if len(records) == 0 {
		p.Line(term.Plain, "Nothing was reaped.")
		return
	}
	var rows [][]string
	for _, alike := range view.Group(records, func(r store.Record) [3]string { return [3]string{r.Name, r.Project, r.Reason} }) {
		r := alike[0]
		rows = append(rows, []string{view.Times(len(alike), view.Name(r.Name)), view.Project(r.Project, home), words.Bytes(engine.Freed(alike).Memory), r.Reason})
	}
	p.Line(term.Green, view.Reaped(records))
	p.ProseTable([]term.Column{{Style: term.Bold}, {}, {Right: true}, {Style: term.Dim}}, rows)
	for _, r := range records {
		for _, removed := range r.Removed {
			p.Prose(term.Dim, "  Removed "+removed)
		}
	}
}
