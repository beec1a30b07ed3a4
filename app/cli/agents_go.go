package cli

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"agentreaper/app/front"
	"agentreaper/app/view"
	"agentreaper/engine"
	"agentreaper/engine/monitor"
	"agentreaper/engine/report"
)

func agentsGoCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "go [ID]",
		Short: "Go to an agent, or to the one that has waited longest",
		Long: "Bring an agent's terminal to the front. With no ID it takes the one that has needed you for longest, " +
			"or else the one that has been idle for longest.",
		Example: "  bind-key g run-shell 'reap agents go >/dev/null'    # in ~/.tmux.conf",
		Args:    operands(cobra.MaximumNArgs(1)),
	}
	asJSON := jsonFlag(cmd)
	goTo := func(out *page, _ *engine.Engine, list *report.AgentList, row view.AgentRow, _ []string) error {
		if row.Seen == nil {
			return fmt.Errorf("agent %d has no running process. %s", row.ID, cmp.Or(row.HowToResume(), row.Explained))
		}
		if err := front.Bring(row.Seen.Head().ID, row.Seen.Pane); err != nil {
			return fmt.Errorf("agent %d is %s: %w", row.ID, view.Join(row.Heading(), row.Where), err)
		}
		if *asJSON {
			return printJSON(out, agentsJSON{jsonFormat, []agentJSON{agentOf(list, row.Agent)}})
		}
		return out.say(nil, fmt.Sprintf("Went to agent %d, %s.", row.ID, view.Join(row.Heading(), row.Where)))
	}
	toLongestWaiting := withAgents(func(out *page, e *engine.Engine, list *report.AgentList, _ []string) error {
		e.DescribeAgents(list)
		a := cmp.Or(monitor.LongestWaiting(list.Agents, monitor.NeedsYou), monitor.LongestWaiting(list.Agents, monitor.Idle))
		if a == nil {
			return errors.New("no agent is waiting for you: `reap agents` lists them, and `reap agents go ID` goes to any")
		}
		return goTo(out, e, list, view.AgentRowOf(list, a), nil)
	})
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if len(args) == 0 {
			return toLongestWaiting(cmd, args)
		}
		return withAgent(goTo)(cmd, args)
	}
	return cmd
}
