package cli

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"agentreaper/app/control"
	"agentreaper/app/view"
	"agentreaper/engine"
	"agentreaper/engine/monitor"
	"agentreaper/engine/version"
	"agentreaper/engine/words"
)

// finishedShown is how many finished agents the table has, unless all are asked for.
const finishedShown = 5

func agentsCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "agents",
		Short: "List your agents: which need you, are idle, are working or are done",
		Long: "List your agents, those that need you first. They are found with no set-up, and each keeps its id while it is listed.\n" +
			"A link to reap that is named wooster acts as this command.",
		GroupID: groupAgents,
		Args:    cobra.NoArgs,
	}
	asJSON, all := jsonFlag(cmd), allFlag(cmd)
	cmd.RunE = withRoll(func(cmd *cobra.Command, _ *engine.Engine, roll *engine.AgentList, _ []string) error {
		return printAgents(cmd, roll, *asJSON, *all)
	})
	cmd.AddCommand(
		agentsWatchCommand(), agentsTopCommand(), barCommand(""), agentsScanCommand(), agentsShowCommand(), agentsAddCommand(),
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

// withRoll runs a command on the present list of agents.
func withRoll(run func(*cobra.Command, *engine.Engine, *engine.AgentList, []string) error) func(*cobra.Command, []string) error {
	return withEngine(nil, func(cmd *cobra.Command, e *engine.Engine, args []string) error {
		roll, err := settledRoll(e)
		if err != nil {
			return err
		}
		warn(cmd, roll.Problem)
		return run(cmd, e, roll, args)
	})
}

// settledRoll looks twice where one look cannot tell, unless the app is running: then what it has stored stands.
func settledRoll(e *engine.Engine) (*engine.AgentList, error) {
	roll, err := e.Agents()
	if err != nil || roll.Sure {
		return roll, err
	}
	if _, err := control.Send(e.Paths.Socket(), control.Ask); err == nil {
		return roll, nil
	}
	time.Sleep(monitor.SampleTime)
	return e.Agents()
}

// withAgent runs a command on the agent whose id is its first argument.
func withAgent(run func(*cobra.Command, *engine.Engine, *engine.AgentList, view.AgentRow, []string) error) func(*cobra.Command, []string) error {
	return withRoll(func(cmd *cobra.Command, e *engine.Engine, roll *engine.AgentList, args []string) error {
		id, err := wholeNumber("an agent's id", args[0])
		if err != nil {
			return err
		}
		a, err := roll.Find(id)
		if err != nil {
			return fmt.Errorf("%w: `%s` lists them", err, cmd.Parent().CommandPath())
		}
		return run(cmd, e, roll, view.AgentRowOf(roll, a), args[1:])
	})
}

func wholeNumber(what, text string) (int, error) {
	number, err := strconv.Atoi(strings.TrimPrefix(strings.TrimSpace(text), "#"))
	if err != nil {
		return 0, usageError{fmt.Errorf("%s is a whole number, which %q is not", what, text)}
	}
	return number, nil
}

func printAgents(cmd *cobra.Command, roll *engine.AgentList, asJSON, all bool) error {
	if asJSON {
		list := agentsJSON{Format: jsonFormat, Agents: make([]agentJSON, len(roll.Agents))}
		for i := range roll.Agents {
			list.Agents[i] = agentOf(roll, &roll.Agents[i])
		}
		return printJSON(cmd, list)
	}
	out := newPage(cmd)
	out.agents(roll, all)
	return out.flush()
}

func (p *page) agents(roll *engine.AgentList, all bool) {
	count := monitor.Tally(roll.Agents)
	shown := roll.Agents
	if !all {
		shown = shown[:min(len(shown), count.NeedsYou+count.Idle+count.Working+finishedShown)]
	}
	if summary := view.AgentCounts(count); summary == "" {
		p.line(view.NoAgents)
	} else {
		p.styled(bold, summary)
	}
	if len(shown) == 0 {
		return
	}
	rows := make([][]string, len(shown))
	for i := range shown {
		r := view.AgentRowOf(roll, &shown[i])
		rows[i] = []string{strconv.Itoa(r.ID), r.Status, r.For, r.Title, r.Called, r.Where, r.Up, r.CPU, r.Memory, r.Note}
	}
	heading, lines := p.layout([]column{
		{title: "ID", right: true}, {title: "STATE"}, {title: "FOR", right: true}, {title: "AGENT"}, {title: "NAME"},
		{title: "WHERE", spare: 4}, {title: "UP", right: true, spare: 1}, {title: "CPU", right: true, spare: 2},
		{title: "MEMORY", right: true, spare: 3}, {title: "NOTE", elastic: true},
	}, rows)
	p.line("")
	p.write(heading)
	for i, line := range lines {
		p.styled(stateStyle(shown[i].State), line)
	}
	if more := len(roll.Agents) - len(shown); more > 0 {
		p.styled(dim, fmt.Sprintf("  and %d more that finished earlier: --all lists them", more))
	}
}

func stateStyle(state monitor.State) style {
	switch state {
	case monitor.NeedsYou:
		return yellow
	case monitor.Idle:
		return green
	case monitor.Done:
		return dim
	default:
		return plain
	}
}
