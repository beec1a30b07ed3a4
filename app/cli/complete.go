package cli

import (
	"strconv"

	"github.com/spf13/cobra"

	"agentreaper/app/view"
	"agentreaper/engine"
	"agentreaper/engine/report"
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

// completeJobs offers the PID and the ports of each job, with its name. several says that the command takes more than one.
func completeJobs(several bool) cobra.CompletionFunc {
	return func(cmd *cobra.Command, args []string, _ string) (offers []cobra.Completion, _ cobra.ShellCompDirective) {
		if len(args) > 0 && !several {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		// A failure offers nothing: the command will report it.
		_ = withPreview(nil, func(_ *page, e *engine.Engine, found *report.Report) error {
			for _, j := range e.Inventory(found).All() {
				about := view.Join(view.JobTitle(j), view.JobNext(j))
				offers = append(offers, cobra.CompletionWithDesc(strconv.Itoa(j.Root().PID), about))
				for _, port := range j.Ports {
					offers = append(offers, cobra.CompletionWithDesc(":"+strconv.Itoa(port.Number), about))
				}
			}
			return nil
		})(cmd, nil)
		return offers, cobra.ShellCompDirectiveNoFileComp
	}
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
