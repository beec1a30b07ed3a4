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
		RunE:    withPage(func(out *page, _ []string) error { return out.say(nil, "reap "+version.String()) }),
	}
}
