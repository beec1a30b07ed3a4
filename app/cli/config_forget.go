package cli

import (
	"errors"

	"github.com/spf13/cobra"

	"agentreaper/app/view"
	"agentreaper/engine"
	"agentreaper/engine/config"
	"agentreaper/engine/words"
)

func configForgetCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "forget PROGRAM",
		Short:   "Undo Always Reap These for a program, in every project",
		Example: "  reap config forget vite",
		Args:    operands(cobra.ExactArgs(1)),

		ValidArgsFunction: completing(rulePatterns),
		RunE: withPaths(func(out *page, paths config.Paths) error {
			count, err := config.ForgetRules(paths, func(pattern string) bool { return view.Pattern(pattern) == out.cmd.Flags().Arg(0) })
			if err != nil {
				return err
			}
			if count == 0 {
				return errors.New("the menu made no rule for that. `reap` lists the rules, and `reap config` edits your own")
			}
			return out.say(nil, "Removed "+words.Count(count, "rule")+".")
		}),
	}
}

func rulePatterns(e *engine.Engine) (offers []cobra.Completion, _ error) {
	current, err := e.Settings()
	for _, rule := range current.Rules {
		offers = append(offers, view.Pattern(rule.Pattern.String()))
	}
	return offers, err
}
