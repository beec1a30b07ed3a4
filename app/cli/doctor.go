package cli

import (
	"cmp"
	"fmt"
	"runtime"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"agentreaper/app/doctor"
	"agentreaper/app/term"
	"agentreaper/engine"
	"agentreaper/engine/mask"
	"agentreaper/engine/scan"
	"agentreaper/engine/version"
	"agentreaper/engine/words"
)

func doctorCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "doctor",
		Aliases: []string{"check"},
		Short:   "Check that all is in order, and say how to mend what is not",
		GroupID: groupSetUp,
		Args:    cobra.NoArgs,
	}
	forBug, asJSON := cmd.Flags().Bool("report", false, "print a masked report to attach to a bug"), jsonFlag(cmd)
	cmd.MarkFlagsMutuallyExclusive("report", "json")
	cmd.RunE = withEngine(nil, func(out *page, e *engine.Engine, _ []string) error {
		checks := doctor.Examine(e)
		failure := failIf(doctor.Faults(checks) > 0)
		switch {
		case *asJSON:
			return cmp.Or(printJSON(out, doctorJSON{jsonFormat, checks}), failure)
		case *forBug:
			out.bugReport(e, checks)
		default:
			out.checks(checks)
		}
		return failure
	})
	return cmd
}

type doctorJSON struct {
	Format int            `json:"format"`
	Checks []doctor.Check `json:"checks"`
}

func (p *page) checks(checks []doctor.Check) {
	marks := map[doctor.Grade]string{doctor.Good: p.Paint(term.Green, "✓"), doctor.Note: p.Paint(term.Yellow, "!"), doctor.Wrong: p.Paint(term.Red, "✗")}
	width := len(slices.MaxFunc(checks, func(a, b doctor.Check) int { return len(a.Name) - len(b.Name) }).Name)
	for _, check := range checks {
		p.Hang(marks[check.Grade]+" "+p.Paint(term.Bold, fmt.Sprintf("%-*s  ", width, check.Name)), term.Plain, check.Found)
		if check.Remedy != "" {
			p.Prose(term.Dim, strings.Repeat(" ", width+4)+check.Remedy)
		}
	}
	p.Blank()
	if faults := doctor.Faults(checks); faults > 0 {
		p.Line(term.Red, words.Count(faults, "problem")+" found.")
	} else {
		p.Line(term.Green, "Nothing is wrong.")
	}
}

// bugReport holds no argument, variable or project of any process, and does not name the user's home folder.
func (p *page) bugReport(e *engine.Engine, checks []doctor.Check) {
	private := func(text string) string { return mask.Text(strings.ReplaceAll(text, e.Paths.Home, "~")) }
	p.Line(term.Plain, "Agent Reaper "+version.String()+" on "+runtime.GOOS+"/"+runtime.GOARCH+", "+scan.OSBuild())
	p.Blank()
	for _, check := range checks {
		p.Line(term.Plain, "["+string(check.Grade)+"] "+check.Name+": "+private(check.Found))
	}
	found, err := e.Preview()
	if err != nil {
		return
	}
	p.Blank()
	p.Line(term.Plain, words.Count(len(found.Snapshot.Processes), "process")+"; reap_automatically = "+string(found.Settings.Automation))
	var rows [][]string
	for _, f := range found.Findings {
		rows = append(rows, []string{
			string(f.Verdict), string(f.Basis) + string(f.Protection), string(f.Kind), f.Agent, private(f.Main.Name), words.Count(len(f.Members), "process"),
		})
	}
	p.Table(make([]term.Column, 6), rows)
}
