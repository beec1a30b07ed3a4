package cli

import (
	"errors"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"agentreaper/app/view"
	"agentreaper/engine"
	"agentreaper/engine/config"
	"agentreaper/engine/report"
)

func pauseCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "pause [DURATION]",
		Short:   "Reap nothing unasked, for a while or until resumed",
		Example: "  reap pause 2h",
		GroupID: groupAct,

		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: withEngine(nil, func(out *page, e *engine.Engine, args []string) error {
			pause := report.Pause{On: true}
			if len(args) > 0 {
				var err error
				if pause.Until, err = timeAfter(strings.Join(args, " ")); err != nil {
					return err
				}
			}
			return out.say(e.SetPause(pause), view.Paused(pause, time.Now())+". Approvals still work; `reap resume` ends the pause.")
		}),
	}
}

func resumeCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "resume",
		Short:   "End a pause",
		GroupID: groupAct,
		Args:    cobra.NoArgs,
		RunE: withEngine(nil, func(out *page, e *engine.Engine, _ []string) error {
			return out.say(e.SetPause(report.Pause{}), "Not paused: leaks are reaped as your settings say.")
		}),
	}
}

// timeAfter is the time that lies a typed duration from now.
func timeAfter(duration string) (time.Time, error) {
	d, err := config.ParseDuration(duration)
	if err == nil && d <= 0 {
		err = errors.New("the duration must be longer than zero")
	}
	if err != nil {
		return time.Time{}, usageError{err}
	}
	return time.Now().Add(d).Round(time.Second), nil
}
