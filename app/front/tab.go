package front

import (
	"errors"
	"fmt"
	"path"
	"strings"
	"time"

	"agentreaper/engine/files"
	"agentreaper/engine/proc"
	"agentreaper/engine/scan"
)

// consentPatience leaves the user time to answer macOS's question about Automation.
const consentPatience = 2 * time.Minute

// The scripts take the terminal's device as their argument. Not every window of these apps has tabs. A loop names a
// window by its place from the front, which changes once it leaves the Dock, so Terminal's is then named by its id.
const (
	terminalScript = `on run argv
	tell application id "com.apple.Terminal"
		repeat with aWindow in windows
			try
				repeat with aTab in tabs of aWindow
					if tty of aTab is (item 1 of argv) then
						set windowID to id of aWindow
						set selected of aTab to true
						set miniaturized of window id windowID to false
						set frontmost of window id windowID to true
						activate
						return
					end if
				end repeat
			end try
		end repeat
	end tell
	error "no tab has that terminal"
end run`

	iTermScript = `on run argv
	tell application id "com.googlecode.iterm2"
		repeat with aWindow in windows
			repeat with aTab in tabs of aWindow
				repeat with aSession in sessions of aTab
					if tty of aSession is (item 1 of argv) then
						select aSession
						select aTab
						select aWindow
						activate
						return
					end if
				end repeat
			end repeat
		end repeat
	end tell
	error "no tab has that terminal"
end run`
)

// tab is how to select the tab that a process runs in.
type tab struct {
	app      string
	command  []string
	env      []string
	patience time.Duration
	// raises says that the command also brings the process's window to the front.
	raises bool
}

// tabOf finds the tab of a process, given it and its ancestors. It goes only by the terminal's device or by the tab's
// own number, since several tabs may have one folder or one title.
func tabOf(ancestry []*proc.Process) (found tab, ok bool) {
	// Those further out overwrite these, because an editor in a tab gives its own shells other terminals.
	var device proc.Device
	variables := map[string]string{}
	for _, p := range ancestry {
		if found = tabIn(p.Exe, scan.TerminalPath(device), variables); found.app != "" {
			// On another terminal than the tab's, it may be in a window that was only started from there.
			found.raises = found.raises && device == ancestry[0].TTY
			return found, found.command != nil
		}
		if p.TTY != 0 {
			device = p.TTY
		}
		if len(p.Env) > 0 {
			variables = p.Env
		}
	}
	return tab{}, false
}

// tabIn names no app if exe is no terminal that is known, and has no command if the terminal cannot be told what to do.
func tabIn(exe, device string, variables map[string]string) (t tab) {
	byDevice := func(app, script string) tab {
		if device == "" {
			return tab{app: app}
		}
		return tab{app: app, command: []string{"/usr/bin/osascript", "-e", script, device}, patience: consentPatience, raises: true}
	}
	switch name := path.Base(exe); {
	case strings.HasSuffix(exe, "/Terminal.app/Contents/MacOS/Terminal"):
		return byDevice("Terminal", terminalScript)
	case name == "iTerm2", strings.HasPrefix(name, "iTermServer"):
		return byDevice("iTerm2", iTermScript)
	case name == "kitty":
		t = tab{app: "kitty", patience: patience, raises: true}
		// kitty can also listen on TCP, but this program opens no network connection.
		if id, socket := variables["KITTY_WINDOW_ID"], variables["KITTY_LISTEN_ON"]; isNumber(id) && strings.HasPrefix(socket, "unix:") {
			t.command = []string{files.Program("kitty", exe), "@", "--to", socket, "focus-window", "--match", "id:" + id}
		}
	case name == "wezterm-gui", name == "wezterm-mux-server":
		t = tab{app: "WezTerm", patience: patience}
		if id, socket := variables["WEZTERM_PANE"], variables["WEZTERM_UNIX_SOCKET"]; isNumber(id) && socket != "" {
			t.command = []string{files.Program("wezterm", path.Dir(exe)+"/wezterm"), "cli", "--no-auto-start", "activate-pane", "--pane-id", id}
			t.env = []string{"WEZTERM_UNIX_SOCKET=" + socket}
		}
	}
	return t
}

func isNumber(text string) bool { return text != "" && strings.Trim(text, "0123456789") == "" }

func (t tab) choose() error {
	_, err := files.Run(t.patience, t.env, t.command...)
	const notPermitted = "(-1743)" // errAEEventNotPermitted
	if err != nil && strings.Contains(err.Error(), notPermitted) {
		err = errors.New("allow it in System Settings > Privacy & Security > Automation")
	}
	if err != nil {
		return fmt.Errorf("the tab could not be chosen in %s: %w", t.app, err)
	}
	return nil
}
