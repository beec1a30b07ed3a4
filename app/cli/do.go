package cli

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"agentreaper/app/term"
	"agentreaper/app/view"
	"agentreaper/engine"
	"agentreaper/engine/proc"
	"agentreaper/engine/report"
)

// doCommand has a command for each action that the menu offers for a finding.
func doCommand() *cobra.Command {
	do := &cobra.Command{Use: "do", Short: "Do to one job anything that the menu offers", GroupID: groupAct, Args: cobra.NoArgs}
	do.RunE = func(cmd *cobra.Command, _ []string) error { return cmd.Help() }
	for _, action := range view.Actions {
		if action.OnRow() {
			cmd := &cobra.Command{Use: string(action.Kind) + " PID|:PORT", Short: action.Help, Args: oneTarget, ValidArgsFunction: completeJobs(false)}
			yes := yesFlag(cmd)
			cmd.RunE = withEngine(nil, func(out *page, e *engine.Engine, args []string) error { return out.act(e, args[0], *yes, action.Kind) })
			do.AddCommand(cmd)
		}
	}
	do.AddCommand(removeOutputCommand())
	return do
}

func yesFlag(cmd *cobra.Command) *bool { return cmd.Flags().BoolP("yes", "y", false, "do not ask") }

// act carries out actions on a target's job, in order. It does none unless all apply, and asks once for all.
func (p *page) act(e *engine.Engine, target string, yes bool, kinds ...report.Kind) error {
	found, j, err := findJob(e, target)
	if err != nil {
		return err
	}
	p.warn(found.Problems.Settings)
	var questions []string
	for _, kind := range kinds {
		choice := view.ActionOf(kind).ForJob(found, j)
		if choice.Refusal != "" {
			return errors.New(choice.Refusal)
		}
		if choice.Question != "" {
			questions = append(questions, fmt.Sprintf(choice.Question, choice.Subject()))
		}
	}
	if questions != nil {
		p.headline(found, j, j.Finding)
		p.members(j)
		p.Blank()
		if err := p.mustConfirm(yes, strings.Join(questions, " "), "Nothing was reaped."); err != nil {
			return err
		}
	}
	for _, kind := range kinds {
		if err := p.do(e, kind, j.Targets()); err != nil {
			return err
		}
	}
	return nil
}

// do carries out one action, and prints its outcome.
func (p *page) do(e *engine.Engine, kind report.Kind, targets []proc.ID) error {
	by := strings.Replace(p.cmd.CommandPath(), "wooster", "reap agents", 1)
	// The history should show that an agent asked, and no person.
	if mine, _ := p.cmd.Flags().GetBool("mine"); mine {
		by += " --mine"
	}
	done, err := e.Act(report.Action{Kind: kind, Targets: targets}, by)
	if done != nil {
		p.noteStop(done)
	}
	if err != nil {
		return err
	}
	p.Prose(term.Green, view.OutcomeOf(kind, done).Text)
	p.warn(done.NotFrozen, done.Unrecorded)
	p.stopped(done.Stopped, done.Home)
	return failIf(report.Survivors(done.Stopped) > 0)
}
