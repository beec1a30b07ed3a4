package front

import (
	"slices"
	"strings"
	"testing"
	"time"

	"agentreaper/engine/proc"
	"agentreaper/engine/scan"
)

func TestTheTabIsFoundByItsDeviceOrItsNumber(t *testing.T) {
	const ofTab, ofEditor proc.Device = 136<<8 | 4, 136<<8 | 9
	device := scan.TerminalPath(ofTab)
	in := func(terminal string, variables ...string) []*proc.Process {
		agent := &proc.Process{Exe: "/opt/claude", TTY: ofTab, Env: map[string]string{}}
		for pair := range slices.Chunk(variables, 2) {
			agent.Env[pair[0]] = pair[1]
		}
		return []*proc.Process{agent, {Exe: "/bin/zsh", TTY: ofTab, EnvHidden: true}, {Exe: terminal}}
	}
	const terminal, kitty = "/System/Applications/Utilities/Terminal.app/Contents/MacOS/Terminal", "/Applications/kitty.app/Contents/MacOS/kitty"
	for name, test := range map[string]struct {
		ancestry []*proc.Process
		want     []string
		raises   bool
	}{
		"Terminal":              {in(terminal), []string{"-e", terminalScript, device}, true},
		"an editor in Terminal": {append([]*proc.Process{{TTY: ofEditor}}, in(terminal)...), []string{"-e", terminalScript, device}, false},
		"iTerm2's server":       {in("/Users/dev/Library/Application Support/iTerm2/iTermServer-3.5.14"), []string{"-e", iTermScript, device}, true},
		"kitty": {
			in(kitty, "KITTY_WINDOW_ID", "7", "KITTY_LISTEN_ON", "unix:/tmp/k"), []string{"@", "--to", "unix:/tmp/k", "focus-window", "--match", "id:7"}, true,
		},
		"WezTerm": {
			in("/usr/bin/wezterm-gui", "WEZTERM_PANE", "3", "WEZTERM_UNIX_SOCKET", "/tmp/w"),
			[]string{"cli", "--no-auto-start", "activate-pane", "--pane-id", "3", "WEZTERM_UNIX_SOCKET=/tmp/w"}, false,
		},
		"kitty with no socket, started from Terminal": {ancestry: append(in(kitty, "KITTY_WINDOW_ID", "7"), in(terminal)...)},
		"kitty on TCP":                         {ancestry: in(kitty, "KITTY_WINDOW_ID", "7", "KITTY_LISTEN_ON", "tcp:localhost:1")},
		"a number that is a search":            {ancestry: in(kitty, "KITTY_WINDOW_ID", "7 or all", "KITTY_LISTEN_ON", "unix:/tmp/k")},
		"an editor that has kitty's variables": {ancestry: in("/usr/share/code/code", "KITTY_WINDOW_ID", "7", "KITTY_LISTEN_ON", "unix:/tmp/k")},
	} {
		got, ok := tabOf(test.ancestry)
		if ok != (test.want != nil) || ok && (!slices.Equal(slices.Concat(got.command[1:], got.env), test.want) || got.raises != test.raises) {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}

func TestARefusalOfAutomationSaysWhereToAllowIt(t *testing.T) {
	for said, want := range map[string]string{
		"execution error: Not authorized to send Apple events to Terminal. (-1743)": "Privacy & Security > Automation",
		"execution error: no tab has that terminal (-2700)":                         "no tab has that terminal",
	} {
		err := tab{app: "Terminal", command: []string{"sh", "-c", `echo "$0" >&2; exit 1`, said}, patience: time.Minute}.choose()
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
