package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"agentreaper/engine/version"
)

func manCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "man",
		Short:   "Print the manual page, as roff",
		Example: "  reap man > reap.1 && man ./reap.1",
		GroupID: groupSetUp,
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			_, err := fmt.Fprint(cmd.OutOrStdout(), manual(cmd.Root()))
			return err
		},
	}
}

// manual is one page for all commands. cobra's generator writes a page for each, and links a Markdown parser to do it.
func manual(root *cobra.Command) string {
	var page strings.Builder
	fmt.Fprintf(&page, ".TH REAP 1 \"\" \"Agent Reaper %s\"\n.SH NAME\nreap \\- %s\n", roff(version.Number), roff(root.Short))
	fmt.Fprintf(&page, ".SH SYNOPSIS\n.B reap\n[\\fIcommand\\fR] [\\fIflags\\fR]\n.SH DESCRIPTION\n%s\n.SH COMMANDS\n", roff(root.Long))
	var describe func(*cobra.Command)
	describe = func(parent *cobra.Command) {
		for _, cmd := range parent.Commands() {
			if !cmd.IsAvailableCommand() {
				continue
			}
			fmt.Fprintf(&page, ".SS %s\n%s.\n", roff(cmd.UseLine()), roff(cmd.Short))
			if cmd.Long != "" && cmd.Name() != "completion" {
				fmt.Fprintf(&page, ".PP\n%s\n", roff(cmd.Long))
			}
			if len(cmd.Aliases) > 0 {
				fmt.Fprintf(&page, "Also called: %s.\n", roff(strings.Join(cmd.Aliases, ", ")))
			}
			cmd.LocalFlags().VisitAll(func(flag *pflag.Flag) {
				value, usage := pflag.UnquoteUsage(flag)
				names := "--" + flag.Name
				if flag.Shorthand != "" {
					names = "-" + flag.Shorthand + ", " + names
				}
				if !flag.Hidden && flag.Name != "help" {
					fmt.Fprintf(&page, ".TP\n.B %s\n%s\n", roff(strings.TrimSpace(names+" "+value)), roff(usage))
				}
			})
			if cmd.Example != "" {
				fmt.Fprintf(&page, ".PP\n.nf\n%s\n.fi\n", roff(cmd.Example))
			}
			if cmd.Name() != "completion" {
				describe(cmd)
			}
		}
	}
	describe(root)
	page.WriteString(".SH FILES\n.TP\n.I ~/.config/agent\\-reaper/config.toml\nYour settings.\n" +
		".TP\n.I ~/.config/agent\\-reaper/choices.toml\nWhat you chose in the menu and through commands.\n" +
		".TP\n.I ~/.local/share/agent\\-reaper/state.db\nQuarantines, lineage and history.\n" +
		".SH EXIT STATUS\n0 done, 1 failed, 2 wrong usage.\n.B reap guard\nexits as its command does.\n")
	return page.String()
}

func roff(text string) string {
	return strings.NewReplacer(`\`, `\e`, "-", `\-`, "\n.", "\n\\&.", "'", `\(aq`, "~", `\(ti`, "\n\n", "\n.PP\n", "`", "").Replace(text)
}
