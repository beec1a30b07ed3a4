package cli

import (
	"github.com/spf13/cobra"

	"agentreaper/app/term"
	"agentreaper/app/view"
	"agentreaper/engine"
	"agentreaper/engine/report"
	"agentreaper/engine/verdict"
	"agentreaper/engine/words"
)

func runCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "run",
		Short: "Sweep once, as the app does",
		Long: "Sweep once, and stop what is proven to be a leak. A job is stopped only after two sweeps have seen it, " +
			"with its waiting time (the quarantine) between them.",
		GroupID: groupAct,
		Args:    cobra.NoArgs,
	}
	approve := cmd.Flags().Bool("approve", false, "also reap what waits for approval, as Reap Now does")
	project, asJSON := projectFlag(cmd), jsonFlag(cmd)
	cmd.RunE = withEngine(project, func(out *page, e *engine.Engine, _ []string) error {
		found, err := e.Sweep("reap run")
		// What a person approves is stopped even where a sweep cannot write its records.
		if err != nil && !*approve {
			return err
		}
		var stopped []report.Record
		if found != nil {
			out.warn(found.Problems.All()...)
			stopped = found.Stopped
		}
		if *approve {
			if found, err = e.Stop(verdict.Intent{Purpose: verdict.ApproveAll}, "reap run --approve"); err != nil {
				return err
			}
			out.warn(found.Unrecorded)
			stopped = append(stopped, found.Stopped...)
		}
		if *asJSON {
			return printJSON(out, runJSON{previewOf(found), append([]report.Record{}, stopped...)})
		}
		if len(stopped) == 0 {
			out.Line(term.Plain, "Nothing was reaped.")
		} else {
			out.Prose(term.Green, view.Reaped(stopped))
		}
		out.stopped(stopped, found.Home)
		out.summary(found)
		out.stillToCome(found)
		if single := len(view.Due(found, verdict.WaitsForYou).Members()); *approve && single > 0 {
			out.Prose(term.Dim, "Left running, as what may still be wanted: "+words.Count(single, "process")+". `reap preview` says why, and `reap kill` stops one.")
		}
		return nil
	})
	return cmd
}

// stillToCome says why one run left what is reaped unasked.
func (p *page) stillToCome(found *report.Report) {
	if due := len(view.Due(found, verdict.ReapedNextSweep).Members()); due > 0 {
		p.Prose(term.Dim, "One sweep stops only so many jobs. The next reaps more of the "+words.Count(due, "process")+" still due.")
	}
	if waiting := len(view.Due(found, verdict.ReapedLater).Members()); waiting > 0 {
		p.Prose(term.Dim, "A later sweep reaps "+words.Count(waiting, "process")+" now in quarantine; `reap preview` says when.")
	}
}

type runJSON struct {
	previewJSON
	Reaped []report.Record `json:"reaped"`
}

// stopped prints what a command has just stopped, with like trees on one row.
func (p *page) stopped(records []report.Record, home string) {
	var rows [][]string
	for _, alike := range view.Group(records, func(r report.Record) [3]string { return [3]string{r.Name, r.Project, r.Reason} }) {
		r := alike[0]
		rows = append(rows, []string{view.Times(len(alike), view.Name(r.Name)), view.RecordPlace(&r, home), words.Bytes(report.Freed(alike).Memory), r.Reason})
	}
	p.ProseTable([]term.Column{{Style: term.Bold}, {}, {Right: true}, {Style: term.Dim}}, rows)
	for _, r := range records {
		for _, removed := range r.Removed {
			p.Prose(term.Dim, "  Removed "+removed)
		}
	}
}
