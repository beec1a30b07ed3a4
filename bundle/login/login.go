// Package login starts the app at login by means of a file: a desktop autostart entry or a systemd user unit on Linux,
// and on macOS the LaunchAgent that stands in when the system refuses a Login Item.
//
// Switching takes effect at the next login. It never starts or stops the running app.
//
// The package also brings the app back after a crash, however it was started.
package login

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"agentreaper/engine/config"
)

// Method is a way of starting at login.
type Method string

// The methods.
const (
	Autostart   Method = "autostart"
	Systemd     Method = "systemd"
	LaunchAgent Method = "launch-agent"
)

// mark is in every file written here, and tells it from someone else's file of the same name.
const mark = "X-Agent-Reaper"

// IsOurs reports whether a file with this content was written by Agent Reaper.
func IsOurs(content []byte) bool { return bytes.Contains(content, []byte(mark)) }

// Runner runs one of the system's programs, and returns what it printed.
type Runner func(program string, args ...string) (string, error)

// Run is the Runner of the real system. Its error quotes what the program printed.
func Run(program string, args ...string) (string, error) {
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	printed, err := exec.CommandContext(ctx, program, args...).CombinedOutput()
	output := strings.TrimSpace(string(printed))
	if err != nil {
		return output, errors.New(strings.TrimSpace(fmt.Sprintf("%s %s: %v\n%s", program, strings.Join(args, " "), err, output)))
	}
	return output, nil
}

// Entry is one user's way of starting the app at login.
type Entry struct {
	Method     Method
	Paths      config.Paths
	Executable string // the app's absolute path
	Run        Runner
}

// For returns the entry that the user has: the LaunchAgent on macOS, and on Linux the unit if one is installed, or else
// the autostart entry.
func For(paths config.Paths, executable string) Entry {
	entry := Entry{Method: LaunchAgent, Paths: paths, Executable: executable, Run: Run}
	if runtime.GOOS != "darwin" {
		entry.Method = Systemd
		if !entry.Installed() {
			entry.Method = Autostart
		}
	}
	return entry
}

// File is where the entry is kept.
func (e Entry) File() string {
	switch e.Method {
	case LaunchAgent:
		return filepath.Join(e.Paths.Home, "Library", "LaunchAgents", Label+".plist")
	case Systemd:
		return filepath.Join(filepath.Dir(e.Paths.Settings), "systemd", "user", Unit)
	default:
		return filepath.Join(filepath.Dir(e.Paths.Settings), "autostart", DesktopFile)
	}
}

// Installed reports whether the entry's file exists and was written by Agent Reaper.
func (e Entry) Installed() bool {
	content, err := os.ReadFile(e.File())
	return err == nil && IsOurs(content)
}

// Enabled reports whether the entry will start the app at the next login. It notices when the user has switched it off
// with the system's own tools.
func (e Entry) Enabled() (bool, error) {
	content, err := os.ReadFile(e.File())
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	if err != nil {
		return false, err
	}
	switch e.Method {
	case LaunchAgent:
		listing, err := e.Run("launchctl", "print-disabled", Domain())
		return err == nil && !listedAsDisabled(listing, Label), err
	case Systemd:
		return len(content) > 0 && len(e.wantedBy()) > 0, nil // a masked unit reads as empty
	default:
		return !switchedOff(string(content)), nil
	}
}

// Set switches the entry on or off. It refuses to change a file that Agent Reaper did not write.
func (e Entry) Set(on bool) error {
	if _, err := os.Lstat(e.File()); err == nil && !e.Installed() {
		return fmt.Errorf("%s was not written by Agent Reaper: change or remove it yourself", e.File())
	}
	switch {
	case on:
		return e.enable()
	case e.Method == Systemd:
		return e.unwant() // the unit stays, for `systemctl --user start`
	default:
		return e.Remove()
	}
}

func (e Entry) enable() error {
	if err := e.Write(); err != nil {
		return err
	}
	if on, err := e.Enabled(); on || err != nil {
		return err
	}
	if e.Method == LaunchAgent {
		_, err := e.Run("launchctl", "enable", Domain()+"/"+Label)
		return err
	}
	if err := os.MkdirAll(filepath.Dir(e.WantsLink()), 0o755); err != nil {
		return err
	}
	return os.Symlink(e.File(), e.WantsLink())
}

// Write writes the entry's file, whatever is there. That alone does not enable a unit.
func (e Entry) Write() error {
	if !filepath.IsAbs(e.Executable) || !utf8.ValidString(e.Executable) || strings.ContainsFunc(e.Executable, unicode.IsControl) {
		return fmt.Errorf("%q cannot be started at login: the path must be absolute, and plain text", e.Executable)
	}
	var content string
	switch e.Method {
	case LaunchAgent:
		content = launchAgent(e.Executable)
	case Systemd:
		content = unit(e.Executable, e.Paths)
	default:
		content = DesktopEntry(e.Executable, e.Paths)
	}
	if err := os.MkdirAll(filepath.Dir(e.File()), 0o755); err != nil {
		return err
	}
	return os.WriteFile(e.File(), []byte(content), 0o644)
}

// Remove deletes the entry, if Agent Reaper wrote it.
func (e Entry) Remove() error {
	if !e.Installed() {
		return nil
	}
	if e.Method == Systemd {
		if err := e.unwant(); err != nil {
			return err
		}
	}
	return os.Remove(e.File())
}
