package cli

import (
	"runtime"
	"strings"

	"github.com/spf13/cobra"

	"agentreaper/app/doctor"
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
		Short:   "Check the installation, the settings, the store and the probes",
		GroupID: groupSetUp,
		Args:    cobra.NoArgs,
	}
	forBug, asJSON := cmd.Flags().Bool("report", false, "print a masked report to attach to a bug"), jsonFlag(cmd)
	cmd.MarkFlagsMutuallyExclusive("report", "json")
	cmd.RunE = withEngine(nil, func(cmd *cobra.Command, e *engine.Engine, _ []string) error {
		checks := doctor.Examine(e)
		var err error
		switch out := newPage(cmd); {
		case *asJSON:
			err = printJSON(cmd, doctorJSON{jsonFormat, checks})
		case *forBug:
			out.bugReport(e, checks)
			err = out.flush()
		default:
			out.checks(checks)
			err = out.flush()
		}
		if err == nil && doctor.Faults(checks) > 0 {
			return exitStatus(1)
		}
		return err
	})
	return cmd
}

type doctorJSON struct {
	Format int            `json:"format"`
	Checks []doctor.Check `json:"checks"`
}

func (p *page) checks(checks []doctor.Check) {
	marks := map[doctor.Grade]string{doctor.Good: p.paint(green, "✓"), doctor.Note: p.paint(yellow, "!"), doctor.Wrong: p.paint(red, "✗")}
	width := 0
	for _, check := range checks {
		width = max(width, len(check.Name))
	}
	for _, check := range checks {
		p.hang(marks[check.Grade]+" "+p.paint(bold, check.Name)+strings.Repeat(" ", width-len(check.Name)+2), plain, check.Found)
		if check.Remedy != "" {
			p.prose(dim, strings.Repeat(" ", width+4)+check.Remedy)
		}
	}
	p.line("")
	if faults := doctor.Faults(checks); faults > 0 {
		p.styled(red, words.Count(faults, "problem")+" found.")
	} else {
		p.styled(green, "Nothing is wrong.")
	}
}

// bugReport holds no argument, variable or project of any process, and does not name the user's home folder.
func (p *page) bugReport(e *engine.Engine, checks []doctor.Check) {
	private := func(text string) string { return mask.Text(strings.ReplaceAll(text, e.Paths.Home, "~")) }
	p.line("Agent Reaper " + version.String() + " on " + runtime.GOOS + "/" + runtime.GOARCH + ", " + scan.OSBuild())
	p.line("")
	for _, check := range checks {
		p.line("[" + string(check.Grade) + "] " + check.Name + ": " + private(check.Found))
	}
	report, err := e.Preview()
	if err != nil {
		return
	}
	p.line("")
	p.line(words.Count(len(report.Snapshot.Processes), "process") + "; reap_automatically = " + string(report.Settings.Automation))
	var rows [][]string
	for _, f := range report.Findings {
		rows = append(rows, []string{
			string(f.Verdict), string(f.Basis) + string(f.Protection), string(f.Kind), f.Agent, private(f.Main.Name), words.Count(len(f.Members), "process"),
		})
	}
	p.table(make([]column, 6), rows)
}
