package cli

import (
	"github.com/spf13/cobra"

	"agentreaper/engine/hook"
)

// claudeHookCommand is what the plugin runs. The plugin discards its output and its exit status, so a failure shows
// only to someone who runs it by hand.
func claudeHookCommand() *cobra.Command {
	return &cobra.Command{
		Use:    hook.Command,
		Short:  "Handle an event from Claude Code's plugin",
		Hidden: true,
		RunE:   func(cmd *cobra.Command, args []string) error { return hook.Run(args, cmd.InOrStdin()) },
	}
}
