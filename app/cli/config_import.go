package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"agentreaper/app/term"
	"agentreaper/engine/config"
	"agentreaper/engine/config/migrate"
)

func configImportCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "import [FILE...]",
		Short: "Convert the settings of the shell tool and of wooster",
		Long: "Convert the shell tool's config.sh and wooster's config.json, from their usual\n" +
			"places unless files are named. The script is parsed and never run. Stock\npatterns and values are left out.\n" +
			"The result becomes config.toml if there is none, and is printed otherwise.",
		RunE: withPaths(func(out *page, paths config.Paths) error {
			return importConfig(out, paths, out.cmd.Flags().Args())
		}),
	}
}

// importConfig keeps its remarks on stderr, so that stdout is TOML and nothing else.
func importConfig(out *page, paths config.Paths, files []string) error {
	if len(files) == 0 {
		usual := migrate.UsualFiles(paths.Home)
		if files = migrate.Present(usual); len(files) == 0 {
			return fmt.Errorf("found neither %s: name the file to import", strings.Join(usual, " nor "))
		}
	}
	result, err := migrate.Convert(paths.Home, files)
	if err != nil {
		return err
	}
	for _, skipped := range result.Skipped {
		out.remark("Not converted: " + skipped.Error())
	}
	if result.Text == nil {
		if len(result.Skipped) > 0 {
			return fmt.Errorf("nothing was imported from %s", strings.Join(files, " or "))
		}
		out.remark("Nothing to import: " + strings.Join(files, " and ") + " set nothing but stock patterns and values.")
		return nil
	}
	created, err := config.Create(paths, result.Text)
	if err != nil {
		return err
	}
	if created {
		out.remark("Wrote " + paths.ConfigFile() + ". See its effect with `reap preview`.")
		return nil
	}
	out.remark(paths.ConfigFile() + " exists, and was left alone. Add this with `reap config`, plain settings above any [[section]]:")
	for line := range strings.Lines(string(result.Printable)) {
		out.Line(term.Plain, strings.TrimSuffix(line, "\n"))
	}
	return nil
}
