package cli

import (
	"errors"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"agentreaper/engine"
	"agentreaper/engine/config"
	"agentreaper/engine/report"
	"agentreaper/engine/scan"
)

func projectFlag(cmd *cobra.Command) *string {
	project := new(string)
	cmd.Flags().Func("project", "only jobs that work under `DIR`", func(folder string) (err error) {
		switch {
		case folder == "":
			// An unset shell variable must not widen a command to the whole machine.
			return errors.New("it needs a folder, and was given an empty one")
		case folder == "~" || strings.HasPrefix(folder, "~/"):
			// Shells leave the tilde in --project=~/code as it is.
			*project, err = os.UserHomeDir()
			*project += folder[1:]
		default:
			*project = folder
		}
		return err
	})
	_ = cmd.MarkFlagDirname("project") // fails only for a flag that does not exist
	return project
}

// withEngine runs a command with an engine that is narrowed to project, which may be nil.
func withEngine(project *string, run func(*page, *engine.Engine, []string) error) runner {
	return withPage(func(out *page, args []string) error {
		folder := ""
		if project != nil {
			folder = *project
			out.warnOfMissing(folder)
		}
		e, err := engine.Open(folder)
		if err != nil {
			return err
		}
		return errors.Join(run(out, e, args), e.Close())
	})
}

// withPreview runs a command on a preview, after warning of whatever is wrong.
func withPreview(project *string, run func(*page, *engine.Engine, *report.Report) error) runner {
	return withEngine(project, func(out *page, e *engine.Engine, _ []string) error {
		found, err := e.Preview()
		if err != nil {
			return err
		}
		out.warn(found.Problems.All()...)
		return run(out, e, found)
	})
}

// warnOfMissing catches a mistyped folder. It is no error, because a deleted worktree is a common home of leaks.
func (p *page) warnOfMissing(folder string) {
	if folder == "" {
		return
	}
	meant, _ := config.ResolveProject(folder) // the command reports that failure itself
	if _, err := scan.WithTimeout(meant, os.Stat); meant != "" && errors.Is(err, os.ErrNotExist) {
		p.warn(errors.New("there is no folder " + folder))
	}
}
