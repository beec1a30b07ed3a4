package cli

import (
	"github.com/spf13/cobra"

	"agentreaper/bundle/install"
)

func uninstallCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "uninstall",
		Aliases: []string{"remove"},
		Short:   "Quit the app, and remove what was installed",
		Long:    "Quit the app, and remove what `reap install` put in place. Settings and history stay, unless --purge is given.",
		GroupID: groupSetUp,
		Args:    cobra.NoArgs,
	}
	purge := cmd.Flags().Bool("purge", false, "also remove settings and history")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		machine, err := usersMachine()
		if err != nil {
			return err
		}
		return install.Uninstall(machine, *purge, installDialogue{out: newPage(cmd)})
	}
	return cmd
}
