package cli

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"agentreaper/app/term"
	"agentreaper/app/view"
	"agentreaper/engine"
	"agentreaper/engine/agents"
	"agentreaper/engine/catalog"
	"agentreaper/engine/proc"
	"agentreaper/engine/report"
	"agentreaper/engine/verdict"
	"agentreaper/engine/words"
)

func stopAllCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "stop-all",
		Short: "Stop every agent and all that it started",
		Long: "The emergency stop. Freeze the running agents, their supervisors and all that they started, then stop them.\n" +
			"Your shells, terminals, apps, shared daemons and whitelist are spared. Exits 1 if an agent is left.",
		GroupID: groupAgents,
		Args:    cobra.NoArgs,
	}
	agent := cmd.Flags().String("agent", "", "only agents of this `TYPE`, such as claude or codex")
	_ = cmd.RegisterFlagCompletionFunc("agent", cobra.FixedCompletions(agents.Types(), cobra.ShellCompDirectiveNoFileComp)) // the flag exists
	project := projectFlag(cmd)
	yes := yesFlag(cmd)

	cmd.RunE = withEngine(project, func(out *page, e *engine.Engine, _ []string) error {
		types, err := e.AgentTypes()
		if err != nil {
			return err
		}
		if cmd.Flags().Changed("agent") {
			i := slices.IndexFunc(types, func(known string) bool { return strings.EqualFold(known, *agent) })
			if i < 0 {
				return usageError{fmt.Errorf("%q is no type of agent. The types are: %s", *agent, strings.Join(slices.Sorted(slices.Values(types)), ", "))}
			}
			types = types[i : i+1]
		}
		intent := verdict.Intent{Purpose: verdict.StopAgents, Types: types}
		found, err := e.Consider(intent)
		if err != nil {
			return err
		}
		out.warn(found.Problems.All()...)
		if len(found.ToStop) == 0 {
			return out.agentsStopped(found)
		}
		intent.Targets = out.toBeStopped(found)
		question := "Stop " + words.Count(len(intent.Targets), "process") + "? Unsaved work in them is lost."
		if err := out.mustConfirm(*yes, question, "Nothing was stopped."); err != nil {
			return err
		}
		if found, err = e.Stop(intent, "reap stop-all"); err != nil {
			return err
		}
		out.warn(found.NotFrozen, found.Unrecorded)
		return out.agentsStopped(found)
	})
	return cmd
}

// toBeStopped prints what a stop of agents would end, and returns those processes.
func (p *page) toBeStopped(found *report.Report) (shown []proc.ID) {
	var rows [][]string
	for _, f := range found.ToStop {
		row, role := view.RowOf(found, &f), "started by "+f.AgentTitle
		switch {
		case f.Main.Program.Kind == catalog.Supervisor:
			role = "supervisor"
		case f.Main.IsAgent():
			role = "agent"
		case f.AgentTitle == "":
			role = "started by an agent"
		}
		rows = append(rows, []string{strconv.Itoa(f.Root().PID), row.Name, row.Project, row.Ports, words.Count(len(f.Members), "process"), row.Memory, role})
		shown = append(shown, row.Targets()...)
	}
	p.Line(term.Red, "To be stopped")
	p.Table([]term.Column{{Right: true, Style: term.Dim}, {Style: term.Bold}, {}, {}, {}, {Right: true}, {Style: term.Dim}}, rows)
	p.Blank()
	return shown
}

// agentsStopped prints the outcome of a stop of agents, and returns its exit status.
func (p *page) agentsStopped(found *report.Report) error {
	list := func(s term.Style, heading string, findings []verdict.Finding) {
		var rows [][]string
		for _, f := range findings {
			rows = append(rows, []string{strconv.Itoa(f.Root().PID), view.Name(f.Name), view.Project(f.Project, found.Home), f.Reason})
		}
		if rows != nil {
			p.Line(s, heading)
			p.Table([]term.Column{{Right: true, Style: term.Dim}, {Style: term.Bold}, {}, {Style: term.Dim}}, rows)
		}
	}
	p.noteStop(found)
	if len(found.Stopped) > 0 {
		p.Prose(term.Green, view.Reaped(found.Stopped))
	}
	list(term.Bold, "Spared", found.Spared)
	list(term.Yellow, "Still running", found.Left)
	_, runningOn := report.ContainersIn(found.Stopped...)
	switch {
	case len(found.Left) > 0, len(runningOn) > 0:
		return exitStatus(1)
	case len(found.Stopped) > 0:
		p.Line(term.Plain, "None is left.")
	default:
		p.Line(term.Plain, "Found no agent to stop.")
	}
	return nil
}
