package cli

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"
	"github.com/spf13/cobra"

	"agentreaper/app/control"
	"agentreaper/app/term"
	"agentreaper/app/tui"
	"agentreaper/app/view"
	"agentreaper/engine"
	"agentreaper/engine/monitor"
	"agentreaper/engine/report"
	"agentreaper/engine/verdict"
)

// interval is a flag that takes seconds, as wooster's does, or a length of time with its unit.
type interval time.Duration

func intervalFlag(cmd *cobra.Command) *time.Duration {
	every := 2 * time.Second
	cmd.Flags().VarP((*interval)(&every), "interval", "n", "refresh every `SECONDS`")
	return &every
}

func (i *interval) Type() string { return "seconds" }
func (i *interval) String() string {
	return strconv.FormatFloat(time.Duration(*i).Seconds(), 'f', -1, 64)
}

func (i *interval) Set(text string) error {
	every, err := time.ParseDuration(text + "s")
	if err != nil || strings.HasSuffix(text, "m") {
		every, err = time.ParseDuration(text)
	}
	if err != nil || every < 100*time.Millisecond || every > 24*time.Hour {
		return errors.New("give a number of seconds from 0.1 to 86400")
	}
	*i = interval(every)
	return nil
}

func agentsWatchCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "watch", Short: "List the agents again and again, until interrupted", Args: cobra.NoArgs}
	every, asJSON, all := intervalFlag(cmd), jsonFlag(cmd), allFlag(cmd)
	cmd.RunE = withAgents(func(out *page, e *engine.Engine, list *report.AgentList, _ []string) (err error) {
		for ; err == nil; list, err = e.Agents() {
			describe(e, list)
			if !*asJSON && term.Is(cmd.OutOrStdout()) {
				fmt.Fprint(cmd.OutOrStdout(), ansi.CursorHomePosition+ansi.EraseScreenBelow) //nolint:errcheck // the list's own write reports it
			}
			if err := cmp.Or(printAgents(out, list, *asJSON, *all), out.flush()); err != nil {
				return err
			}
			time.Sleep(*every)
		}
		return err
	})
	return cmd
}

func agentsTopCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "top", Short: "Browse agents, findings, ports and history, and act on them", Args: cobra.NoArgs}
	every := intervalFlag(cmd)
	findings := cmd.Flags().Bool("findings", false, "start on the findings")
	cmd.RunE = withEngine(nil, func(out *page, e *engine.Engine, _ []string) error {
		if !term.Is(cmd.OutOrStdout()) {
			return usageError{fmt.Errorf("this needs a terminal: `%s watch` does not", cmd.Parent().CommandPath())}
		}
		record, err := tui.Run(e, *every, *findings)
		if err != nil || record == 0 {
			return err
		}
		return restart(cmd, restartOptions{id: record})
	})
	return cmd
}

type barJSON struct {
	Format  int            `json:"format"`
	Agents  monitor.Count  `json:"agents"`
	Waiting string         `json:"waiting"`
	Counts  verdict.Counts `json:"counts"`
	Pause   report.Pause   `json:"pause"`
	Problem string         `json:"problem"`

	trouble string
}

func barCommand(group string) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "bar",
		Short:   "Print who needs you in one line, for tmux or a prompt",
		Example: "  set -g status-right '#(reap bar --watch)'    # in ~/.tmux.conf",
		GroupID: group,
		Args:    cobra.NoArgs,
	}
	watch := cmd.Flags().BoolP("watch", "w", false, "keep running, and print a line whenever it changes")
	every, asJSON := intervalFlag(cmd), jsonFlag(cmd)
	cmd.RunE = withEngine(nil, func(out *page, e *engine.Engine, _ []string) error {
		for last := []string{}; ; time.Sleep(*every) {
			bar, err := readBar(e)
			if err != nil && !*watch {
				return err
			} else if err != nil {
				bar.Problem = err.Error()
			}
			if bar.Problem != "" {
				bar.trouble = cmp.Or(bar.trouble, "reap: problem")
			}
			if !*asJSON {
				out.Add(view.Bar(bar.Agents, bar.Waiting, bar.Counts.KillReady, bar.Pause, bar.trouble))
			} else if err := printJSON(out, bar); err != nil {
				return err
			}
			if slices.Equal(out.Lines, last) {
				out.Lines = nil
				continue
			}
			last = out.Lines
			if err := out.flush(); err != nil || !*watch {
				return err
			}
		}
	})
	return cmd
}

// readBar asks the app, which costs neither a scan nor the store. Only with no app does it look for itself.
func readBar(e *engine.Engine) (barJSON, error) {
	bar := barJSON{Format: jsonFormat}
	if status, err := control.Send(e.Paths.Socket(), control.Ask); err == nil {
		bar.Agents, bar.Counts, bar.Pause, bar.Problem, bar.trouble = status.Agents, status.Counts, status.Pause, status.Problem, status.Trouble
		// The app learns of a pause only at its next look, which comes after the prompt that follows `reap pause`.
		if pause, err := e.Pause(); err == nil {
			bar.Pause = pause
		}
		bar.Waiting = status.Waiting
		return bar, nil
	}
	found, err := e.Preview()
	if err != nil {
		return bar, err
	}
	list := e.AgentsIn(found)
	if !list.Sure {
		time.Sleep(monitor.SampleTime)
		if list, err = e.Agents(); err != nil {
			return bar, err
		}
	}
	if monitor.Tally(list.Agents).NeedsYou > 0 {
		e.DescribeAgents(list)
		bar.Waiting = view.Waiting(list)
	}
	bar.Agents, bar.Counts, bar.Pause, bar.trouble = monitor.Tally(list.Agents), found.Counts(), found.Pause, view.Trouble(found.Problems)
	if problem := found.Problems.First(); problem != nil {
		bar.Problem = problem.Error()
	}
	return bar, nil
}
