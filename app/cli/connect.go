package cli

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"agentreaper/app/term"
	"agentreaper/bundle/connect"
	"agentreaper/bundle/install"
	"agentreaper/engine/agents"
)

// connectReport is what `reap connect --json` prints.
type connectReport struct {
	Format   int          `json:"format"`
	Agents   []connection `json:"agents"`
	Done     []string     `json:"done"`
	Warnings []string     `json:"warnings"`
	Error    string       `json:"error,omitzero"`
}

type connection struct {
	Agent    string        `json:"agent"`
	State    connect.State `json:"state"`
	NextStep string        `json:"next_step"`
}

const whatHooksDo = `The hooks:
  - refuse a command such as pkill or killall if it would reach the agent itself, another agent's work or a program of yours;
  - tell when an agent works, is idle or needs you;
  - stop the proven leaks of a run when it ends, such as its MCP servers, and offer the rest;
  - tell a new session which of its repository's ports are taken.
They never allow, change or store a command. ` + "`shield = false` in the settings turns the refusals off, and `reap connect --remove` takes the hooks out."

func connectCommand() *cobra.Command {
	var types []string
	for _, agent := range agents.Connectable() {
		types = append(types, agent.Type)
	}
	cmd := &cobra.Command{
		Use:       "connect [AGENT...]",
		Short:     "Install hooks, so that no agent kills another's work",
		Long:      "Install hooks into " + strings.Join(types, ", ") + ": by default into all that are found.\n\n" + whatHooksDo,
		Example:   "  reap connect\n  reap connect --remove " + types[0],
		GroupID:   groupSetUp,
		ValidArgs: types,
	}
	remove := cmd.Flags().Bool("remove", false, "take the hooks out")
	yes := cmd.Flags().BoolP("yes", "y", false, "set aside files that are in the way, without asking")
	asJSON := jsonFlag(cmd)
	cmd.RunE = withPage(func(out *page, args []string) error {
		for _, arg := range args {
			if !slices.Contains(types, arg) {
				return usageError{fmt.Errorf("%q cannot be connected: choose from %s", arg, strings.Join(types, ", "))}
			}
		}
		machine, err := usersMachine()
		if err != nil {
			return err
		}
		targets := slices.DeleteFunc(machine.Targets(), func(t connect.Target) bool {
			return !slices.Contains(args, t.Type) && (len(args) > 0 || !*remove && !t.IsFound(machine.Search))
		})
		if len(targets) == 0 {
			return errors.New("no agent that has hooks was found: name one of " + strings.Join(types, ", ") + " to connect it all the same")
		}
		steps := &connectDialogue{installDialogue{out, *yes}, *asJSON, connectReport{Format: jsonFormat, Done: []string{}, Warnings: []string{}}}
		if *remove {
			return steps.end(targets, true, install.Disconnect(machine, targets, steps))
		}
		err = install.Connect(machine, targets, steps)
		switch reap := connect.Reap(machine.Paths.Home, machine.Search); {
		case reap == "":
			steps.Warn("The hooks do nothing until they can find reap: run `reap install`, or put it on PATH.")
		case !connect.TakesHooks(reap):
			steps.Warn("The hooks do nothing yet, since they find an older or broken reap, " + machine.Short(reap) + ". Run `install` with this one.")
		}
		return steps.end(targets, false, err)
	})
	return cmd
}

// connectDialogue keeps the steps for the JSON document, or else shows them.
type connectDialogue struct {
	installDialogue
	asJSON bool
	report connectReport
}

func (d *connectDialogue) Did(what string) {
	d.report.Done = append(d.report.Done, what)
	if !d.asJSON {
		d.installDialogue.Did(what)
	}
}

func (d *connectDialogue) Warn(what string) {
	d.report.Warnings = append(d.report.Warnings, what)
	if !d.asJSON {
		d.installDialogue.Warn(what)
	}
}

// end says how things stand now.
func (d *connectDialogue) end(targets []connect.Target, removed bool, failure error) error {
	var connected, steps []string
	for _, target := range targets {
		state, _ := target.State() // failure has said why a file cannot be read
		entry := connection{Agent: target.Type, State: state}
		if state == connect.Connected {
			entry.NextStep, connected = target.Hooks.NextStep, append(connected, target.Title)
		}
		if entry.NextStep != "" {
			steps = append(steps, entry.NextStep)
		}
		d.report.Agents = append(d.report.Agents, entry)
	}
	switch {
	case d.asJSON:
		if failure != nil {
			d.report.Error = failure.Error()
		}
		return errors.Join(printJSON(d.out, d.report), failIf(failure != nil))
	case removed && len(d.report.Done) > 0:
		d.out.Prose(term.Plain, "A session that is running keeps its hooks until it ends.")
	case removed && failure == nil && len(d.report.Warnings) == 0:
		d.out.Prose(term.Plain, "There were no hooks to take out.")
	case !removed && connected != nil:
		d.out.Prose(term.Bold, "Connected, from their next sessions on: "+strings.Join(connected, ", ")+".")
		d.out.Blank()
		for line := range strings.SplitSeq(whatHooksDo, "\n") {
			d.out.Prose(term.Plain, line)
		}
		for _, step := range steps {
			d.out.Blank()
			d.Warn(step)
		}
	}
	return failure
}
