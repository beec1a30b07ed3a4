package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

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
		RunE: withPaths(func(cmd *cobra.Command, paths config.Paths) error {
			return importConfig(cmd, paths, cmd.Flags().Args())
		}),
	}
}

// importConfig keeps its remarks on stderr, so that stdout is TOML and nothing else.
func importConfig(cmd *cobra.Command, paths config.Paths, files []string) error {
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
		remark(cmd, "Not converted: "+skipped.Error())
	}
	if result.Text == nil {
		if len(result.Skipped) > 0 {
			return fmt.Errorf("nothing was imported from %s", strings.Join(files, " or "))
		}
		remark(cmd, "Nothing to import: "+strings.Join(files, " and ")+" set nothing but stock patterns and values.")
		return nil
	}
	created, err := config.Create(paths, result.Text)
	if err != nil {
		return err
	}
	if created {
		remark(cmd, "Wrote "+paths.ConfigFile()+". See its effect with `reap preview`.")
		return nil
	}
	remark(cmd, paths.ConfigFile()+" exists, and was left alone. Add this with `reap config`, plain settings above any [[section]]:")
	out := newPage(cmd)
	for line := range strings.Lines(string(result.Text)) {
		out.line(strings.TrimSuffix(line, "\n"))
	}
	return out.flush()
}
