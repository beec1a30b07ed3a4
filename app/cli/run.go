package cli

import (
	"strconv"

	"github.com/spf13/cobra"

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
	cmd.RunE = withEngine(project, func(cmd *cobra.Command, e *engine.Engine, _ []string) error {
		report, err := e.Sweep("reap run")
		if err != nil {
			return err
		}
		warn(cmd, report.Problem)
		stopped := report.Stopped
		if *approve {
			if report, err = e.Stop(verdict.Intent{Purpose: verdict.ApproveAll}, "reap run --approve"); err != nil {
				return err
			}
			stopped = append(stopped, report.Stopped...)
		}
		if *asJSON {
			return printJSON(cmd, runJSON{previewOf(report), append([]store.Record{}, stopped...)})
		}
		out := newPage(cmd)
		out.stopped(stopped, report.Home)
		out.summary(report)
		out.stillToCome(report)
		return out.flush()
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
		p.prose(dim, "One sweep stops only so many trees. The next reaps more of the "+words.Count(due, "process")+" still due.")
	}
	if waiting > 0 {
		p.prose(dim, "A later sweep reaps "+words.Count(waiting, "process")+" now in quarantine; `reap preview` says when.")
	}
}

type runJSON struct {
	previewJSON
	Reaped []store.Record `json:"reaped"`
}

// stopped prints what a command has just stopped, with like trees on one row.
func (p *page) stopped(records []store.Record, home string) {
	if len(records) == 0 {
		p.line("Nothing was reaped.")
		return
	}
	type likeness struct{ name, project, reason string }
	var order []likeness
	groups := map[likeness][]store.Record{}
	for _, r := range records {
		like := likeness{r.Name, r.Project, r.Reason}
		if groups[like] == nil {
			order = append(order, like)
		}
		groups[like] = append(groups[like], r)
	}
	var rows [][]string
	for _, like := range order {
		name, freed := view.Name(like.name), engine.Freed(groups[like])
		if count := len(groups[like]); count > 1 {
			name = strconv.Itoa(count) + "× " + name
		}
		rows = append(rows, []string{name, view.Project(like.project, home), words.Bytes(freed.Memory), like.reason})
	}
	p.styled(green, view.Reaped(records))
	p.proseTable([]column{{style: bold}, {}, {right: true}, {style: dim}}, rows)
	for _, r := range records {
		for _, removed := range r.Removed {
			p.prose(dim, "  Removed "+removed)
		}
	}
}
