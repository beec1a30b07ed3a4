package cli

import (
	"strconv"

	"github.com/spf13/cobra"

	"agentreaper/app/view"
	"agentreaper/engine"
	"agentreaper/engine/config"
	"agentreaper/engine/verdict"
)

// completeNothingElse keeps the shell from offering file names to the commands that take no argument.
func completeNothingElse(cmd *cobra.Command) {
	if cmd.Use == cmd.Name() && cmd.ValidArgsFunction == nil && cmd.ValidArgs == nil {
		cmd.ValidArgsFunction = cobra.NoFileCompletions
	}
	for _, child := range cmd.Commands() {
		completeNothingElse(child)
	}
}

// completing offers what list finds for the first argument. A failure offers nothing: the command will report it.
func completing(list func(*engine.Engine) ([]cobra.Completion, error)) cobra.CompletionFunc {
	return func(cmd *cobra.Command, args []string, _ string) (offers []cobra.Completion, _ cobra.ShellCompDirective) {
		if len(args) == 0 {
			_ = withEngine(nil, func(out *page, e *engine.Engine, _ []string) (err error) {
				offers, err = list(e)
				return err
			})(cmd, nil)
		}
		return offers, cobra.ShellCompDirectiveNoFileComp
	}
}

// completeFindings offers the PID of each finding, with its name.
func completeFindings(protectedToo bool) cobra.CompletionFunc {
	return completing(func(e *engine.Engine) (offers []cobra.Completion, _ error) {
		found, err := e.Preview()
		if err != nil {
			return nil, err
		}
		for _, section := range view.Sections(found) {
			for _, row := range section.Rows {
				if protectedToo || row.Verdict != verdict.Protected {
					offers = append(offers, cobra.CompletionWithDesc(strconv.Itoa(row.ID.PID), view.Join(row.Title(), string(row.Verdict))))
				}
			}
		}
		return offers, nil
	})
}

func whitelistPatterns(e *engine.Engine) (offers []cobra.Completion, _ error) {
	entries, err := config.Entries(e.Paths)
	for _, entry := range entries {
		if entry.Pattern != "" {
			offers = append(offers, view.Pattern(entry.Pattern))
		}
	}
	return offers, err
}
