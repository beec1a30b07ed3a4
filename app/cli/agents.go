package cli

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"agentreaper/app/control"
	"agentreaper/app/term"
	"agentreaper/app/view"
	"agentreaper/engine"
	"agentreaper/engine/monitor"
	"agentreaper/engine/report"
	"agentreaper/engine/version"
	"agentreaper/engine/words"
)

// finishedShown is how many finished agents the table has, unless all are asked for.
const finishedShown = 5

func agentsCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "agents",
		Short: "List your agents, and which of them need you",
		Long: "List your agents, those that need you first. They are found with no set-up, and each keeps its id while it is listed. " +
			"A link to reap that is named wooster acts as this command.",
		GroupID: groupAgents,
		Args:    cobra.NoArgs,
	}
	asJSON, all := jsonFlag(cmd), allFlag(cmd)
	cmd.RunE = withAgents(func(out *page, e *engine.Engine, list *report.AgentList, _ []string) error {
		describe(e, list)
		return printAgents(out, list, *asJSON, *all)
	})
	cmd.AddCommand(
		agentsGoCommand(), agentsWatchCommand(), agentsTopCommand(), barCommand(""), agentsScanCommand(), agentsShowCommand(), agentsAddCommand(),
		agentsUpdateCommand(), agentsDoneCommand(), agentsKillCommand(), agentsRemoveCommand(), agentsClearCommand(),
		agentsTodoCommand(), agentsTodoDoneCommand(),
	)
	return cmd
}

func woosterCommand() *cobra.Command {
	cmd := agentsCommand()
	cmd.Use, cmd.GroupID, cmd.Version = "wooster", "", version.String()
	return cmd
}

// operands puts a wrong count of arguments in the command's own terms.
func operands(count cobra.PositionalArgs) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if count(cmd, args) == nil {
			return nil
		}
		_, wanted, _ := strings.Cut(cmd.Use, " ")
		return fmt.Errorf("%s takes %s, and was given %s", cmd.Name(), wanted, words.Count(len(args), "argument"))
	}
}

func allFlag(cmd *cobra.Command) *bool {
	return cmd.Flags().BoolP("all", "a", false, "list every finished agent, and not only the latest")
}

// withAgents runs a command on the present list of agents.
func withAgents(run func(*page, *engine.Engine, *report.AgentList, []string) error) runner {
	return withEngine(nil, func(out *page, e *engine.Engine, args []string) error {
		list, err := settledAgents(e)
		if err != nil {
			return err
		}
		out.warn(list.SettingsProblem, list.Problem)
		return run(out, e, list, args)
	})
}

// describe adds to a list what only those who show it need.
func describe(e *engine.Engine, list *report.AgentList) {
	e.DescribeAgents(list)
	e.MeasureAgents(list)
}

// settledAgents looks twice where one look cannot tell, unless the app is running: then what it has stored stands.
func settledAgents(e *engine.Engine) (*report.AgentList, error) {
	list, err := e.Agents()
	if err != nil || list.Sure {
		return list, err
	}
	if _, err := control.Send(e.Paths.Socket(), control.Ask); err == nil {
		return list, nil
	}
	time.Sleep(monitor.SampleTime)
	return e.Agents()
}

// withAgent runs a command on the agent whose id is its first argument.
func withAgent(run func(*page, *engine.Engine, *report.AgentList, view.AgentRow, []string) error) runner {
	return withAgents(func(out *page, e *engine.Engine, list *report.AgentList, args []string) error {
		id, err := wholeNumber("an agent's id", args[0])
		if err != nil {
			return err
		}
		e.DescribeAgents(list)
		a, err := list.Find(id)
		if err != nil {
			return fmt.Errorf("%w: `%s` lists them", err, out.cmd.Parent().CommandPath())
		}
		return run(out, e, list, view.AgentRowOf(list, a), args[1:])
	})
}

func wholeNumber(what, text string) (int, error) {
	number, err := strconv.Atoi(strings.TrimPrefix(strings.TrimSpace(text), "#"))
	if err != nil {
		return 0, usageError{fmt.Errorf("%s is a whole number, which %q is not", what, text)}
	}
	return number, nil
}

func printAgents(out *page, list *report.AgentList, asJSON, all bool) error {
	if asJSON {
		document := agentsJSON{Format: jsonFormat, Agents: make([]agentJSON, len(list.Agents))}
		for i := range list.Agents {
			document.Agents[i] = agentOf(list, &list.Agents[i])
		}
		return printJSON(out, document)
	}
	count, shown := monitor.Tally(list.Agents), view.AgentRows(list)
	if !all {
		shown = shown[:min(len(shown), count.NeedsYou+count.Idle+count.Working+finishedShown)]
	}
	out.Line(term.Bold, cmp.Or(view.AgentCounts(count), view.NoAgents))
	if len(shown) > 0 {
		heading, lines := out.Agents(shown)
		out.Add("", heading)
		for i, line := range lines {
			out.Line(term.OfAgent(shown[i]), line)
			for _, note := range []string{shown[i].Note, shown[i].HowToResume()} {
				if note != "" {
					out.Prose(term.Dim, "        "+note)
				}
			}
		}
	}
	if more := len(list.Agents) - len(shown); more > 0 {
		out.Line(term.Dim, fmt.Sprintf("  and %d more that finished earlier: --all lists them", more))
	}
	return nil
}
