package cli

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"agentreaper/app/term"
	"agentreaper/app/view"
	"agentreaper/engine"
	"agentreaper/engine/config"
	"agentreaper/engine/settings"
	"agentreaper/engine/words"
)

func configCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "config",
		Aliases: []string{"edit"},
		Short:   "Edit, check or import the settings",
		Long: "Open config.toml in $VISUAL, $EDITOR or vi, and check it afterwards. A new file\n" +
			"starts as a commented template. The app picks up a saved change at once.",
		GroupID: groupSetUp,
		Args:    cobra.NoArgs,
		RunE:    withPaths(editConfig),
	}
	cmd.AddCommand(
		&cobra.Command{Use: "check", Short: "Check the settings", Args: cobra.NoArgs, RunE: withPaths(checkConfig)},
		&cobra.Command{Use: "path", Short: "Print where config.toml is", Args: cobra.NoArgs, RunE: withPaths(printConfigPath)},
		configImportCommand(),
		configForgetCommand(),
	)
	return cmd
}

func configForgetCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "forget PROGRAM",
		Short:   "Undo Always Reap These for a program, in every project",
		Example: "  reap config forget vite",
		Args:    operands(cobra.ExactArgs(1)),

		ValidArgsFunction: completing(rulePatterns),
		RunE: withPaths(func(out *page, paths config.Paths) error {
			count, err := config.ForgetRules(paths, func(pattern string) bool { return view.Pattern(pattern) == out.cmd.Flags().Arg(0) })
			if err == nil && count == 0 {
				return errors.New("the menu made no rule for that. `reap status` lists the rules, and `reap config` edits your own")
			}
			return out.say(err, "Removed "+words.Count(count, "rule")+".")
		}),
	}
}

// withPaths runs a command that needs the user's folders but no engine, which bad settings would keep from opening.
func withPaths(run func(*page, config.Paths) error) runner {
	return withPage(func(out *page, _ []string) error {
		if err := engine.RefuseRoot(); err != nil {
			return err
		}
		paths, err := config.UserPaths()
		if err != nil {
			return err
		}
		return run(out, paths)
	})
}

func printConfigPath(out *page, paths config.Paths) error {
	out.Line(term.Plain, paths.ConfigFile())
	return nil
}

func settingsWarnings(e *engine.Engine) []error {
	warnings, _ := config.Warnings(e.Paths) // the report has any fault in the files
	return warnings
}

func checkConfig(out *page, paths config.Paths) error {
	loaded, err := config.Load(paths)
	if err != nil {
		return fmt.Errorf("%w\nNothing is reaped unasked until this is mended.", err) //nolint:staticcheck // a sentence for the user
	}
	warnings, err := config.Warnings(paths)
	if err != nil {
		return err
	}
	for _, warning := range warnings {
		out.Hang(out.Paint(term.Yellow, "Warning: "), term.Plain, warning.Error())
	}
	out.Line(term.Plain, fmt.Sprintf("The settings are valid: %s, %d on the whitelist, %s added.",
		words.Count(len(loaded.Rules), "rule"), len(loaded.Whitelist), words.Count(len(loaded.Programs), "program")))
	return nil
}

func editConfig(out *page, paths config.Paths) error {
	file, err := config.EnsureTemplate(paths)
	if err != nil {
		return err
	}
	for {
		if err := runEditor(out, file); err != nil {
			return errors.Join(err, checkConfig(out, paths))
		}
		err := checkConfig(out, paths)
		problem, ok := errors.AsType[*settings.Problem](err)
		if !ok {
			return err
		}
		out.remark(err.Error())
		if again, _ := out.confirm("Edit it again?"); !again { // with no terminal to ask on, the answer is no
			return exitStatus(1)
		}
		file = problem.Path // the fault may be in choices.toml
	}
}

func runEditor(out *page, file string) error {
	editor := "vi"
	for _, variable := range []string{"EDITOR", "VISUAL"} {
		if value := strings.TrimSpace(os.Getenv(variable)); value != "" {
			editor = value
		}
	}
	// The variable may hold arguments and quotes, so a shell reads it, unless it is the plain path of a program.
	process := exec.Command("/bin/sh", "-c", editor+` "$1"`, "sh", file)
	if program, err := exec.LookPath(editor); err == nil {
		process = exec.Command(program, file)
	}
	process.Stdin, process.Stdout, process.Stderr = out.cmd.InOrStdin(), out.cmd.OutOrStdout(), out.cmd.ErrOrStderr()
	// The terminal sends Ctrl-C to both, and it is meant for the editor.
	interrupts := make(chan os.Signal, 1)
	signal.Notify(interrupts, os.Interrupt, syscall.SIGQUIT)
	defer signal.Stop(interrupts)
	if err := process.Run(); err != nil {
		return fmt.Errorf("the editor %q failed (%w): set $VISUAL or $EDITOR, or open %s yourself", editor, err, file)
	}
	return nil
}
