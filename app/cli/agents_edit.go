package cli

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"agentreaper/app/term"
	"agentreaper/app/view"
	"agentreaper/engine"
	"agentreaper/engine/config"
	"agentreaper/engine/mask"
	"agentreaper/engine/monitor"
	"agentreaper/engine/report"
	"agentreaper/engine/words"
)

const statesHelp = "working (or running), idle, needs-you or done"

func agentsAddCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "add NAME", Short: "List an agent by hand, such as one on another machine", Args: operands(cobra.ExactArgs(1))}
	kind := cmd.Flags().StringP("type", "t", "other", "its `TYPE`, such as claude")
	summary := cmd.Flags().StringP("summary", "s", "", "what it is doing")
	status := cmd.Flags().String("status", string(monitor.Working), statesHelp)
	cmd.RunE = withEngine(nil, func(out *page, e *engine.Engine, args []string) error {
		state, err := monitor.ParseState(*status)
		if err = errors.Join(err, monitor.CheckText("name", args[0]), monitor.CheckText("type", *kind), monitor.CheckLength("summary", *summary)); err != nil {
			return usageError{err}
		}
		entry := monitor.Entry{Name: mask.Text(args[0]), Type: strings.ToLower(strings.TrimSpace(*kind)), Summary: mask.Text(*summary), State: state}
		entry.Project, _ = config.ResolveProject(".") // it has no project if this folder cannot be told
		var id int
		err = e.ChangeRoster(func(r *monitor.Roster) (err error) { id, err = r.Add(entry, time.Now()); return err })
		return out.say(err, fmt.Sprintf("Added agent %d, %s.", id, view.Name(entry.Name)))
	})
	return cmd
}

func agentsUpdateCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "update ID",
		Short: "Change an agent's name, summary or state",
		Long:  "Change an agent's name, summary or state. A running agent keeps a state that you set until it is next seen to change.",
		Args:  operands(cobra.ExactArgs(1)),
	}
	name := cmd.Flags().String("name", "", "what to call it; empty for its project's name")
	summary := cmd.Flags().String("summary", "", "what it is doing")
	status := cmd.Flags().StringP("status", "s", "", statesHelp)
	cmd.RunE = withAgent(func(out *page, e *engine.Engine, _ *report.AgentList, row view.AgentRow, _ []string) (err error) {
		given, state := cmd.Flags().Changed, monitor.State("")
		if !given("name") && !given("summary") && !given("status") {
			return usageError{errors.New("say what to change: --name, --summary or --status")}
		}
		if given("status") {
			state, err = monitor.ParseState(*status)
		}
		if err = errors.Join(err, monitor.CheckLength("name", *name), monitor.CheckLength("summary", *summary)); err != nil {
			return usageError{err}
		}
		err = e.ChangeAgent(row.ID, func(entry *monitor.Entry) error {
			if given("name") {
				entry.Name = mask.Text(strings.TrimSpace(*name))
			}
			if given("summary") {
				entry.Summary = mask.Text(*summary)
			}
			if given("status") {
				entry.SetState(state, time.Now())
			}
			return nil
		})
		return out.say(err, fmt.Sprintf("Updated agent %d.", row.ID))
	})
	return cmd
}

func agentsDoneCommand() *cobra.Command {
	return &cobra.Command{
		Use: "done ID", Short: "Mark an agent as done, and leave it running", Args: operands(cobra.ExactArgs(1)),
		RunE: withAgent(func(out *page, e *engine.Engine, _ *report.AgentList, row view.AgentRow, _ []string) error {
			return out.say(e.MarkDone(row.ID), row.MarkedDone())
		}),
	}
}

func agentsRemoveCommand() *cobra.Command {
	return &cobra.Command{
		Use: "rm ID", Short: "Take an agent off the list, and leave it running", Args: operands(cobra.ExactArgs(1)),
		RunE: withAgent(func(out *page, e *engine.Engine, _ *report.AgentList, row view.AgentRow, _ []string) error {
			return out.say(e.RemoveAgent(row.ID), row.WasRemoved())
		}),
	}
}

func agentsClearCommand() *cobra.Command {
	return &cobra.Command{
		Use: "clear", Short: "Empty the list, notes and all; running agents are found again", Args: cobra.NoArgs,
		RunE: withEngine(nil, func(out *page, e *engine.Engine, _ []string) error {
			count, err := e.ClearAgents()
			return out.say(err, "Cleared "+words.Count(count, "agent")+".")
		}),
	}
}

func agentsKillCommand() *cobra.Command {
	return &cobra.Command{
		Use: "kill ID", Short: "Stop an agent and all that it started", Args: operands(cobra.ExactArgs(1)),
		RunE: withAgent(func(out *page, e *engine.Engine, _ *report.AgentList, row view.AgentRow, _ []string) error {
			if row.Seen == nil {
				return fmt.Errorf("agent %d has no running process", row.ID)
			}
			err := out.do(e, report.StopAgent, row.Seen.Targets)
			if rest := row.Outlives(); err == nil && rest != "" {
				out.Prose(term.Yellow, rest)
			}
			return err
		}),
	}
}

func agentsTodoCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "todo ID TEXT", Short: "Add a to-do to an agent", Args: operands(cobra.MinimumNArgs(2)),
		RunE: withAgent(func(out *page, e *engine.Engine, _ *report.AgentList, row view.AgentRow, text []string) error {
			var number int
			err := e.ChangeAgent(row.ID, func(entry *monitor.Entry) error {
				number = len(entry.Todos) + 1
				return entry.AddTodo(mask.Text(strings.Join(text, " ")))
			})
			return out.say(err, fmt.Sprintf("Added to-do %d to agent %d.", number, row.ID))
		}),
	}
	cmd.Flags().SetInterspersed(false) // the text may hold what looks like a flag
	return cmd
}

func agentsTodoDoneCommand() *cobra.Command {
	return &cobra.Command{
		Use: "todo-done ID N", Short: "Tick an agent's to-do, by the number that `show` gives it", Args: operands(cobra.ExactArgs(2)),
		RunE: withAgent(func(out *page, e *engine.Engine, _ *report.AgentList, row view.AgentRow, args []string) error {
			number, err := wholeNumber("a to-do's number", args[0])
			if err != nil {
				return err
			}
			err = e.ChangeAgent(row.ID, func(entry *monitor.Entry) error { return entry.FinishTodo(number) })
			return out.say(err, fmt.Sprintf("Ticked to-do %d of agent %d.", number, row.ID))
		}),
	}
}
