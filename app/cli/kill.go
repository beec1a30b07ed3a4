package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"agentreaper/engine"
	"agentreaper/engine/proc"
	"agentreaper/engine/verdict"
	"agentreaper/engine/words"
)

func killCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "kill PID|:PORT",
		Short:   "Reap one finding now, unless it is protected",
		GroupID: groupAct,
		Args:    oneTarget,

		ValidArgsFunction: completeFindings(false),
	}
	yes := cmd.Flags().BoolP("yes", "y", false, "do not ask")
	cmd.RunE = withEngine(nil, func(out *page, e *engine.Engine, args []string) error {
		report, err := findTarget(e, args[0])
		if err != nil {
			return err
		}
		f := report.Explained
		if f.Verdict == verdict.Protected {
			return fmt.Errorf("%s is protected. %s", strings.TrimSpace(args[0]), f.Reason)
		}
		out.headline(report, f)
		out.Blank()
		if err := out.mustConfirm(*yes, "Reap "+words.Count(len(f.Members), "process")+"?", "Nothing was reaped."); err != nil {
			return err
		}
		if report, err = e.Do(engine.Action{Verb: engine.Reap, Targets: proc.IDs(f.Members)}, "reap kill"); err != nil {
			return err
		}
		out.stopped(report.Stopped, report.Home)
		return failIf(engine.Survivors(report.Stopped) > 0)
	})
	return cmd
}

// findTarget returns a report whose Explained is the finding of a running process.
func findTarget(e *engine.Engine, text string) (*engine.Report, error) {
	wanted, err := parseTarget(text)
	if err != nil {
		return nil, err
	}
	report, err := wanted.explain(e)
	if err == nil && report.Explained == nil {
		err = fmt.Errorf("%w%s", wanted.missing(), wanted.portHint(e))
	}
	return report, err
}
