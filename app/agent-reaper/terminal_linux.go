package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"agentreaper/app/view"
)

// terminals are tried in this order, each with the arguments that come before a command. The first two are the user's
// own choice, where the system records one.
var terminals = [][]string{
	{"xdg-terminal-exec"}, {"x-terminal-emulator", "-e"},
	{"ptyxis", "--"}, {"kgx", "--"}, {"gnome-terminal", "--"}, {"konsole", "-e"}, {"xfce4-terminal", "-x"}, {"mate-terminal", "-x"},
	{"ghostty", "-e"}, {"kitty"}, {"alacritty", "-e"}, {"wezterm", "start", "--"}, {"foot"}, {"xterm", "-e"},
}

// terminal is the preview on Linux: `reap`, in a terminal window.
type terminal struct{ reap string }

func reapBeside(app string) string {
	if beside, err := exec.LookPath(filepath.Join(filepath.Dir(app), "reap")); err == nil {
		return beside
	}
	return "reap"
}

func (t terminal) Show() error {
	return inTerminal("sh", "-c", `"$0" agents top --findings || { printf '\nPress Enter to close. '; read -r _; }`, t.reap)
}

// Update does nothing, as `reap` looks for itself.
func (terminal) Update(view.State) {}

// edit prefers the desktop's editor. Many desktops know none for TOML.
func (t terminal) edit(path string) error {
	if hasDisplay() && launch("xdg-open", path) == nil {
		return nil
	}
	return inTerminal("sh", "-c", `"$0" config || { printf '\nPress Enter to close. '; read -r _; }`, t.reap)
}

func hasDisplay() bool { return os.Getenv("DISPLAY") != "" || os.Getenv("WAYLAND_DISPLAY") != "" }

func inTerminal(command ...string) error {
	if !hasDisplay() {
		return errors.New("no terminal can be opened, as the app was started without a display: use `reap` instead")
	}
	candidates := terminals
	if chosen := strings.Fields(os.Getenv("TERMINAL")); len(chosen) > 0 {
		before := []string{"-e"}
		if i := slices.IndexFunc(terminals, func(known []string) bool { return known[0] == filepath.Base(chosen[0]) }); i >= 0 {
			before = terminals[i][1:]
		}
		candidates = append([][]string{append(chosen, before...)}, terminals...)
	}
	for _, candidate := range candidates {
		if _, err := exec.LookPath(candidate[0]); err == nil {
			return launch(slices.Concat(candidate, command)...)
		}
	}
	return errors.New("no terminal program was found: name yours in the variable TERMINAL")
}

// launch starts a program that outlives the app. It waits a moment, to report one that fails at once.
func launch(args ...string) error {
	cmd := exec.Command(args[0], args[1:]...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	ended := make(chan error, 1)
	go func() { ended <- cmd.Run() }()
	select {
	case err := <-ended:
		if err != nil {
			return fmt.Errorf("%s failed: %w", args[0], err)
		}
	case <-time.After(time.Second):
	}
	return nil
}
