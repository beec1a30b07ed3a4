package cli

import (
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"agentreaper/engine"
	"agentreaper/engine/agents"
	"agentreaper/engine/hook"
)

// hookCommand is what connected agents run. They are told to ignore its errors and its exit status, so a failure shows
// only to someone who runs it by hand.
func hookCommand() *cobra.Command {
	return &cobra.Command{
		Use:    agents.HookCommand + " AGENT",
		Short:  "Handle an event from a connected agent",
		Hidden: true,
		Args:   cobra.MinimumNArgs(1),
		RunE:   func(cmd *cobra.Command, args []string) error { return runHook(cmd, agents.Of(args[0]), args[1:]) },
	}
}

// firstHookCommand is what the first release's plugin runs.
func firstHookCommand() *cobra.Command {
	return &cobra.Command{
		Use:    agents.Claude.Type + "-" + agents.HookCommand,
		Hidden: true,
		RunE:   func(cmd *cobra.Command, args []string) error { return runHook(cmd, agents.Claude, args) },
	}
}

func runHook(cmd *cobra.Command, agent *agents.Agent, args []string) error {
	if agent.Hooks == nil {
		return usageError{fmt.Errorf("%q is no agent that has hooks", agent.Type)}
	}
	e, err := engine.Open("")
	if err != nil {
		return err
	}
	h := hook.Hook{Agent: agent, Engine: e, Paths: e.Paths}
	if len(args) > 0 {
		return errors.Join(h.RunDetached(args), e.Close())
	}
	// The engine is not closed: a hook that has given up may still be using it.
	answer, err := h.Handle(cmd.InOrStdin())
	_, printErr := io.WriteString(cmd.OutOrStdout(), answer)
	return errors.Join(err, printErr)
}
