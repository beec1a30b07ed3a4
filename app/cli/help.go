package cli

import (
	"cmp"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"agentreaper/app/term"
)

// everyday are the commands that `reap help` puts first, in this order.
var everyday = []string{"agents", "ports", "top", "why", "kill", "restart", "preview", "logs"}

// printHelp stands in for cobra's help, which neither wraps nor lets a group keep an order of its own.
func printHelp(cmd *cobra.Command, _ []string) {
	const usual, widest = 80, 100
	out := newPage(cmd)
	out.Width = min(cmp.Or(out.Width, usual), widest)
	out.paragraphs(cmp.Or(cmd.Long, cmd.Short+"."))

	out.Heading("Usage:")
	if cmd.Runnable() {
		out.Prose(term.Plain, "  "+cmd.UseLine())
	}
	if cmd.HasAvailableSubCommands() {
		out.Line(term.Plain, "  "+cmd.CommandPath()+" COMMAND")
	}
	if len(cmd.Aliases) > 0 {
		out.Line(term.Plain, "  Also called: "+strings.Join(cmd.Aliases, ", "))
	}
	out.subcommands(cmd)
	if cmd.Example != "" {
		out.Heading("Examples:")
		for line := range strings.SplitSeq(cmd.Example, "\n") {
			out.Line(term.Plain, line)
		}
	}
	out.flags(cmd)
	if cmd.HasAvailableSubCommands() {
		out.Blank()
		out.Prose(term.Dim, "`"+cmd.CommandPath()+" COMMAND --help` says more about each.")
	}
	_ = out.flush() // cobra's help has no way to fail
}

// paragraphs wraps text anew. An indented line that is no point of a list, such as an example, stays as it is.
func (p *page) paragraphs(text string) {
	var sentences []string
	end := func() {
		if sentences != nil {
			p.Prose(term.Plain, strings.Join(sentences, " "))
		}
		sentences = nil
	}
	for line := range strings.SplitSeq(strings.TrimSpace(text), "\n") {
		switch {
		case strings.HasPrefix(line, "  - "):
			end()
			p.Hang("  - ", term.Plain, line[len("  - "):])
		case line == "" || line[0] == ' ':
			end()
			p.Line(term.Plain, line)
		default:
			sentences = append(sentences, line)
		}
	}
	end()
}

func (p *page) subcommands(parent *cobra.Command) {
	rest := slices.DeleteFunc(slices.Clone(parent.Commands()), func(cmd *cobra.Command) bool { return !cmd.IsAvailableCommand() && cmd.Name() != "help" })
	list := func(title string, belongs func(*cobra.Command) bool) {
		var rows [][]string
		for _, cmd := range rest {
			if belongs(cmd) {
				rows = append(rows, []string{cmd.Name() + strings.Repeat(" ", max(parent.Commands()[0].NamePadding()-1-len(cmd.Name()), 0)), cmd.Short})
			}
		}
		rest = slices.DeleteFunc(rest, belongs)
		if rows != nil {
			p.Heading(title)
			p.ProseTable([]term.Column{{}, {}}, rows)
		}
	}
	if len(parent.Groups()) > 0 {
		slices.SortStableFunc(rest, func(a, b *cobra.Command) int {
			return slices.Index(everyday, a.Name()) - slices.Index(everyday, b.Name())
		})
		list("Everyday commands:", func(cmd *cobra.Command) bool { return slices.Contains(everyday, cmd.Name()) })
	}
	for _, group := range parent.Groups() {
		list(group.Title, func(cmd *cobra.Command) bool { return cmd.GroupID == group.ID })
	}
	list("Commands:", func(*cobra.Command) bool { return true })
}

func (p *page) flags(cmd *cobra.Command) {
	var rows [][]string
	add := func(flag *pflag.Flag) {
		value, usage := pflag.UnquoteUsage(flag)
		names := "    --" + flag.Name
		if flag.Shorthand != "" {
			names = "-" + flag.Shorthand + ", --" + flag.Name
		}
		if !slices.Contains([]string{"", "0", "0s", "false", "[]"}, flag.DefValue) {
			usage += " (default " + flag.DefValue + ")"
		}
		if !flag.Hidden {
			rows = append(rows, []string{strings.TrimRight(names+" "+value, " "), usage})
		}
	}
	cmd.LocalFlags().VisitAll(add)
	cmd.InheritedFlags().VisitAll(add)
	if rows != nil {
		p.Heading("Flags:")
		p.ProseTable([]term.Column{{}, {}}, rows)
	}
}
