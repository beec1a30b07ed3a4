package cli

import (
	"github.com/spf13/cobra"

	"agentreaper/engine"
	"agentreaper/engine/hook"
	"agentreaper/engine/verdict"
)

// claudeHookCommand is what the plugin runs. The plugin discards its output and its exit status, so a failure shows
// only to someone who runs it by hand.
func claudeHookCommand() *cobra.Command {
	return &cobra.Command{
		Use:    hook.Command,
		Short:  "Handle an event from Claude Code's plugin",
		Hidden: true,
		RunE: withEngine(nil, func(out *page, e *engine.Engine, args []string) error {
			return hook.Run(args, out.cmd.InOrStdin(), func(intent verdict.Intent, by string) error {
				_, err := e.Stop(intent, by)
				return err
			})
		}),
	}
}
