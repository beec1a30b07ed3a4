package cli

import (
	"errors"

	"github.com/spf13/cobra"

	"agentreaper/engine"
	"agentreaper/engine/words"
)

func projectFlag(cmd *cobra.Command) *string {
	project := cmd.Flags().String("project", "", "only trees that work under `DIR`")
	_ = cmd.MarkFlagDirname("project") // fails only for a flag that does not exist
	return project
}

// withEngine runs a command with an engine that is narrowed to project, which may be nil.
func withEngine(project *string, run func(*cobra.Command, *engine.Engine, []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		folder := ""
		if project != nil {
			// An unset shell variable must not widen a sweep to the whole machine.
			if folder = *project; folder == "" && cmd.Flags().Changed("project") {
				return usageError{errors.New("--project needs a folder, and was given an empty one")}
			}
		}
		e, err := engine.Open(folder)
		if err != nil {
			return err
		}
		return errors.Join(run(cmd, e, args), e.Close())
	}
}

// warn reports a problem that did not keep the command from its work.
func warn(cmd *cobra.Command, problem error) {
	if problem != nil {
		cmd.PrintErrln("reap: " + words.Clean(problem.Error()))
	}
}
