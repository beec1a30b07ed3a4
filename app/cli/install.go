package cli

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"agentreaper/app/term"
	"agentreaper/bundle/install"
	"agentreaper/engine/agents"
	"agentreaper/engine/version"
	"agentreaper/engine/words"
)

func installCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "install",
		Short: "Install or upgrade Agent Reaper, and start it now and at login",
		Long: `Install Agent Reaper in your home folder from this build or release, and start it now and at login.
Installing again upgrades the running app. A file that is in the way is never replaced unasked.`,
		GroupID: groupSetUp,
		Args:    cobra.NoArgs,
	}
	wishes := []string{string(install.LoginAuto), string(install.LoginOff)}
	if runtime.GOOS != "darwin" {
		wishes = append(wishes, string(install.LoginAutostart), string(install.LoginSystemd))
	}
	wish := cmd.Flags().String("login", wishes[0], "how to start at login: "+strings.Join(wishes, ", "))
	plugin := cmd.Flags().Bool("claude-plugin", false, "also connect Claude Code, as reap connect does")
	yes := cmd.Flags().BoolP("yes", "y", false, "set aside files that are in the way, and unload the old shell tool, without asking")

	cmd.RunE = withPage(func(out *page, _ []string) error {
		if !slices.Contains(wishes, *wish) {
			return usageError{fmt.Errorf("--login is one of %s, not %q", strings.Join(wishes, ", "), *wish)}
		}
		machine, err := usersMachine()
		if err != nil {
			return err
		}
		reap, err := os.Executable()
		if err == nil {
			reap, err = filepath.EvalSymlinks(reap)
		}
		if err != nil {
			return fmt.Errorf("find this program: %w", err)
		}
		request := install.Request{Reap: reap, Version: version.Number, Login: install.Login(*wish), Extras: shellFiles(machine)}
		if *plugin {
			request.Connect = []string{agents.Claude.Type}
		}
		return install.Install(machine, request, installDialogue{out, *yes})
	})
	return cmd
}

func uninstallCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "uninstall",
		Aliases: []string{"remove"},
		Short:   "Quit the app, and remove what was installed",
		Long:    "Quit the app, and remove what `reap install` and `reap connect` put in place. Settings and history stay, unless --purge is given.",
		GroupID: groupSetUp,
		Args:    cobra.NoArgs,
	}
	purge := cmd.Flags().Bool("purge", false, "also remove settings and history")
	cmd.RunE = withPage(func(out *page, _ []string) error {
		machine, err := usersMachine()
		if err != nil {
			return err
		}
		return install.Uninstall(machine, *purge, installDialogue{out: out})
	})
	return cmd
}

// usersMachine refuses root, who would leave files in the user's home that the user cannot change.
func usersMachine() (install.Machine, error) {
	if os.Geteuid() == 0 {
		return install.Machine{}, errors.New("each user installs Agent Reaper for themselves, and it does not run as root: run this without sudo")
	}
	return install.ThisMachine()
}

// shellFiles returns the completions and the man page, as this program prints them.
func shellFiles(machine install.Machine) (files []install.Item) {
	// The completion commands are not run, since cobra ties them to the output of the moment when they are made.
	root := rootCommand()
	for _, file := range []struct {
		path  string
		write func(io.Writer) error
	}{
		{"bash-completion/completions/reap", func(w io.Writer) error { return root.GenBashCompletionV2(w, true) }},
		{"zsh/site-functions/_reap", root.GenZshCompletion},
		{"fish/vendor_completions.d/reap.fish", func(w io.Writer) error { return root.GenFishCompletion(w, true) }},
		{"man/man1/reap.1", func(w io.Writer) error {
			root.SetArgs([]string{"man"})
			root.SetOut(w)
			return root.Execute()
		}},
	} {
		var printed bytes.Buffer
		if file.write(&printed) == nil {
			files = append(files, install.Item{Path: machine.InShare(file.path), Content: printed.Bytes(), Optional: true})
		}
	}
	return files
}

// installDialogue shows each step of an install or uninstall as it happens.
type installDialogue struct {
	out *page
	yes bool
}

func (d installDialogue) Did(what string)  { d.say(term.Green, "✓", what) }
func (d installDialogue) Warn(what string) { d.say(term.Yellow, "!", what) }

func (d installDialogue) say(s term.Style, sign, what string) {
	d.out.Add(d.out.Paint(s, sign) + " " + words.Clean(what))
	_ = d.out.flush() // lost output is no reason to stop halfway
}

func (d installDialogue) Confirm(question string) (bool, error) {
	if d.yes {
		return true, nil
	}
	return d.out.confirm(question)
}
