// Package install puts Agent Reaper in the user's home folder, starts it, and takes it away again.
//
// A manifest records each thing installed with a fingerprint of its contents. Only what matches is replaced unasked, or
// removed. The code for both systems builds everywhere, and reaches the system only through Machine.
package install

import (
	"bytes"
	"os"
	"path/filepath"
	"regexp"
	"runtime"

	"agentreaper/bundle/login"
	"agentreaper/engine/config"
)

const (
	appName     = "Agent Reaper.app"
	programName = "agent-reaper"
	commandName = "reap"
)

// Machine is the user's account, as far as installing is concerned.
type Machine struct {
	Mac     bool
	Paths   config.Paths
	Search  []string // the folders on PATH
	Display bool     // a graphical session is running, on Linux
	// Getenv reads the variables that move the agents' folders. It may be nil.
	Getenv func(string) string
	// SharedFolders are folders outside the home that may take the link to `reap` on macOS, where no folder inside it
	// is on PATH by default.
	SharedFolders []string
	Run           login.Runner // launchctl, codesign, open and systemctl
}

// ThisMachine returns the real Machine.
func ThisMachine() (Machine, error) {
	paths, err := config.UserPaths()
	return Machine{
		Mac:           runtime.GOOS == "darwin",
		Paths:         paths,
		Search:        filepath.SplitList(os.Getenv("PATH")),
		Display:       os.Getenv("DISPLAY") != "" || os.Getenv("WAYLAND_DISPLAY") != "",
		Getenv:        os.Getenv,
		SharedFolders: []string{"/opt/homebrew/bin", "/usr/local/bin"},
		Run:           login.Run,
	}, err
}

func (m Machine) inHome(path string) string { return filepath.Join(m.Paths.Home, path) }

// InShare returns a path under the user's ~/.local/share, where shells and man look.
func (m Machine) InShare(path string) string { return filepath.Join(filepath.Dir(m.Paths.Data), path) }

func (m Machine) bundle() string { return m.inHome("Applications/" + appName) }

func (m Machine) launcher() string { return m.InShare("applications/" + login.DesktopFile) }

// bundleID returns the id of the installed app, or "" if there is none or it is another program.
func (m Machine) bundleID() string {
	info, _ := os.ReadFile(filepath.Join(m.bundle(), "Contents", "Info.plist"))
	found := regexp.MustCompile(`<key>CFBundleIdentifier</key>\s*<string>([\w.-]+)</string>`).FindSubmatch(info)
	if found == nil || !bytes.Contains(info, []byte("<key>AgentReaperVersion</key>")) {
		return ""
	}
	return string(found[1])
}

// Program is where the app's executable is installed.
func (m Machine) Program() string {
	if m.Mac {
		return filepath.Join(m.bundle(), "Contents", "MacOS", programName)
	}
	return m.inHome(".local/bin/" + programName)
}

// entries are the ways of starting at login that this system has.
func (m Machine) entries() []login.Entry {
	if m.Mac {
		return []login.Entry{m.entry(login.LaunchAgent)}
	}
	return []login.Entry{m.entry(login.Systemd), m.entry(login.Autostart)}
}

func (m Machine) entry(method login.Method) login.Entry {
	return login.Entry{Method: method, Paths: m.Paths, Executable: m.Program(), Run: m.Run}
}

// Short abbreviates the home folder in a path that is shown.
func (m Machine) Short(path string) string {
	if inside, err := filepath.Rel(m.Paths.Home, path); err == nil && filepath.IsLocal(inside) {
		return "~/" + inside
	}
	return path
}

// User is whoever is told of progress, and asked.
type User interface {
	Did(what string)
	Warn(what string)
	// Confirm asks a question. It fails if there is nobody to ask.
	Confirm(question string) (bool, error)
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
