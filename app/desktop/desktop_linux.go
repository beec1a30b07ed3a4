package desktop

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// terminals are tried in this order, each with the arguments that come before a command. The first two are the user's
// own choice, where the system records one.
var terminals = [][]string{
	{"xdg-terminal-exec"}, {"x-terminal-emulator", "-e"},
	{"ptyxis", "--"}, {"kgx", "--"}, {"gnome-terminal", "--"}, {"konsole", "-e"}, {"xfce4-terminal", "-x"}, {"mate-terminal", "-x"},
	{"ghostty", "-e"}, {"kitty"}, {"alacritty", "-e"}, {"wezterm", "start", "--"}, {"foot"}, {"xterm", "-e"},
}

// HasDisplay reports whether windows can be opened.
func HasDisplay() bool { return os.Getenv("DISPLAY") != "" || os.Getenv("WAYLAND_DISPLAY") != "" }

// InTerminal runs a command in a new terminal window.
func InTerminal(command ...string) error {
	if !HasDisplay() {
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
			return Launch(slices.Concat(candidate, command)...)
		}
	}
	return errors.New("no terminal program was found: name yours in the variable TERMINAL")
}

// StartAgain runs a reaped job in a new terminal window, which stays open afterwards. The user's shell is interactive,
// because only then does it put the likes of nvm on the PATH.
func StartAgain(reap string, record int64) error {
	return InTerminal("sh", "-c", `trap : INT; "${SHELL:-sh}" -ic "$0"; printf '\nPress Enter to close. '; read -r _`, restartLine(reap, record))
}

// Open shows a URL in the user's browser.
func Open(url string) error {
	if !HasDisplay() {
		return errors.New("no browser can be opened without a display: open " + url + " yourself")
	}
	return Launch("xdg-open", url)
}

// clipboards are the programs that can copy text, each with the variable that names its display.
var clipboards = []struct {
	display string
	command []string
}{
	{"WAYLAND_DISPLAY", []string{"wl-copy"}},
	{"DISPLAY", []string{"xclip", "-selection", "clipboard"}},
	{"DISPLAY", []string{"xsel", "--clipboard", "--input"}},
}

// Copy puts text on the clipboard.
func Copy(text string) error {
	for _, clipboard := range clipboards {
		if _, err := exec.LookPath(clipboard.command[0]); err == nil && os.Getenv(clipboard.display) != "" {
			return feed(text, clipboard.command)
		}
	}
	return errors.New("nothing was copied: that takes a display, and wl-copy, xclip or xsel")
}
