package cli

import (
	"github.com/spf13/cobra"

	"agentreaper/engine/version"
)

func versionCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "version",
		Short:   "Print the version",
		GroupID: groupSetUp,
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			out := newPage(cmd)
			out.line("reap " + version.String())
			return out.flush()
		},
	}
}
