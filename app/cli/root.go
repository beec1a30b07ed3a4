// Package cli is the `reap` command. It parses arguments and draws; the engine decides, and package view chooses the words.
package cli

import (
	"errors"
	"fmt"
	"path/filepath"

	"github.com/spf13/cobra"

	"agentreaper/engine/mask"
	"agentreaper/engine/version"
)

// The sections of `reap help`.
const (
	groupLook   = "look"
	groupAct    = "act"
	groupAgents = "agents"
	groupSetUp  = "set-up"
)

func rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "reap",
		Short: "Find and stop what AI coding agents leave running",
		Long: "Agent Reaper finds what AI coding agents leave running, and stops it. " +
			"It also tells whose each port and job is. `reap` alone shows whether there is anything for you.",
		Version: version.String(),
	}
	root.SetVersionTemplate("reap {{.Version}}\n")
	root.AddGroup(
		&cobra.Group{ID: groupLook, Title: "Looking:"},
		&cobra.Group{ID: groupAct, Title: "Acting:"},
		&cobra.Group{ID: groupAgents, Title: "With your agents:"},
		&cobra.Group{ID: groupSetUp, Title: "Setting up:"},
	)
	root.AddCommand(
		installCommand(),
		uninstallCommand(),
		connectCommand(),
		statusCommand(),
		previewCommand(),
		topCommand(),
		portsCommand(),
		whyCommand(),
		statsCommand(),
		logsCommand(),
		runCommand(),
		killCommand(),
		restartCommand(),
		doCommand(),
		whitelistCommand(),
		pauseCommand(),
		resumeCommand(),
		configCommand(),
		doctorCommand(),
		agentsCommand(),
		barCommand(groupAgents),
		guardCommand(),
		stopAllCommand(),
		hookCommand(),
		firstHookCommand(),
		manCommand(),
		&cobra.Command{
			Use: "version", Short: "Print the version", GroupID: groupSetUp, Args: cobra.NoArgs,
			RunE: withPage(func(out *page, _ []string) error { return out.say(nil, "reap "+version.String()) }),
		},
	)
	root.SetHelpCommandGroupID(groupSetUp)
	root.SetCompletionCommandGroupID(groupSetUp)
	giveResults(root, false)
	completeNothingElse(root)
	refuseUnknownTopics(root)
	return asOverview(root)
}

// refuseUnknownTopics makes `reap help nope` and `reap completion tcsh` wrong usage. Left to cobra they succeed, and the
// second would write its help into the user's completion file.
func refuseUnknownTopics(root *cobra.Command) {
	root.InitDefaultHelpCmd()
	root.InitDefaultCompletionCmd()
	for _, cmd := range root.Commands() {
		switch cmd.Name() {
		case "help":
			cmd.Args = func(_ *cobra.Command, args []string) error {
				_, _, err := root.Find(args)
				return err
			}
		case "completion":
			cmd.RunE = func(cmd *cobra.Command, _ []string) error { return cmd.Help() }
		}
	}
}

// commandNamed returns what the program is under this name: a link with the name of a tool that it replaces acts as that tool.
func commandNamed(name string) *cobra.Command {
	command, replaces := map[string]func() *cobra.Command{"janitor": janitorCommand, "wooster": woosterCommand}[name]
	if !replaces {
		command = rootCommand
	}
	root := command()
	root.SetHelpFunc(printHelp)
	root.SilenceErrors, root.SilenceUsage = true, true
	return root
}

// exitStatus is an error that has been reported already, and only sets the exit status.
type exitStatus int

func (s exitStatus) Error() string { return fmt.Sprintf("exit status %d", int(s)) }

// failIf is the error of a command that has already said what went wrong.
func failIf(failed bool) error {
	if failed {
		return exitStatus(1)
	}
	return nil
}

// usageError is a mistake in the command line that a command finds itself.
type usageError struct{ error }

// Run carries out one command line, and returns its exit status: 0 done, 1 failed, 2 wrong usage.
func Run(args []string) int {
	root := commandNamed(filepath.Base(args[0]))
	root.SetArgs(args[1:])
	// Whatever fails before a command starts is a mistake in the command line.
	started := false
	root.PersistentPreRunE = func(cmd *cobra.Command, _ []string) error {
		if err := errors.Join(cmd.ValidateRequiredFlags(), cmd.ValidateFlagGroups()); err != nil {
			return err
		}
		started = true
		return nil
	}
	cmd, err := root.ExecuteC()
	if err == nil {
		return 0
	}
	if status, ok := errors.AsType[exitStatus](err); ok {
		return int(status)
	}
	printError(cmd, args[1:], err)
	if _, wrongUsage := errors.AsType[usageError](err); wrongUsage || !started {
		// Such a message quotes what was typed.
		newPage(root).remark(root.Name() + ": " + mask.Text(err.Error()))
		newPage(root).remark("Run `" + cmd.CommandPath() + " --help` for usage.")
		return 2
	}
	newPage(root).remark(root.Name() + ": " + err.Error())
	return 1
}
