package cli

import (
	"strconv"

	"github.com/spf13/cobra"

	"agentreaper/app/view"
	"agentreaper/engine"
	"agentreaper/engine/report"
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

// completing offers what list finds in a preview, for the first argument. A failure offers nothing: the command will report it.
func completing(list func(*report.Report) []cobra.Completion) cobra.CompletionFunc {
	return func(cmd *cobra.Command, args []string, _ string) (offers []cobra.Completion, _ cobra.ShellCompDirective) {
		if len(args) == 0 {
			_ = withPreview(nil, func(_ *page, _ *engine.Engine, found *report.Report) error { offers = list(found); return nil })(cmd, nil)
		}
		return offers, cobra.ShellCompDirectiveNoFileComp
	}
}

// completeFindings offers the PID of each finding, with its name.
func completeFindings(protectedToo bool) cobra.CompletionFunc {
	return completing(func(found *report.Report) (offers []cobra.Completion) {
		for i := range found.Findings {
			if row := view.RowOf(found, &found.Findings[i]); protectedToo || row.Verdict != verdict.Protected {
				offers = append(offers, cobra.CompletionWithDesc(strconv.Itoa(row.ID.PID), view.Join(row.Title(), string(row.Verdict))))
			}
		}
		return offers
	})
}

func whitelistPatterns(found *report.Report) (offers []cobra.Completion) {
	for _, entry := range found.Whitelist {
		if entry.Pattern != "" {
			offers = append(offers, view.Pattern(entry.Pattern))
		}
	}
	return offers
}

func rulePatterns(found *report.Report) (offers []cobra.Completion) {
	for _, rule := range found.Settings.Rules {
		offers = append(offers, view.Pattern(rule.Pattern.String()))
	}
	return offers
}
