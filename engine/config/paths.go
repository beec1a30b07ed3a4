// Package config finds, reads and writes the user's settings.
package config

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
)

const folderName, configName, choicesName = "agent-reaper", "config.toml", "choices.toml"

// Paths are the folders that hold the user's files.
type Paths struct {
	Home     string
	Settings string
	Data     string
}

// UserPaths returns the current user's folders.
func UserPaths() (Paths, error) {
	home, err := os.UserHomeDir()
	if err != nil {
		return Paths{}, fmt.Errorf("find the home folder: %w", err)
	}
	return Paths{
		Home:     home,
		Settings: filepath.Join(baseFolder("XDG_CONFIG_HOME", home, ".config"), folderName),
		Data:     filepath.Join(baseFolder("XDG_DATA_HOME", home, ".local/share"), folderName),
	}, nil
}

// baseFolder ignores the XDG variables on macOS: a Login Item cannot see the shell's, so the app and `reap` would differ.
func baseFolder(variable, home, usual string) string {
	if folder := os.Getenv(variable); runtime.GOOS != "darwin" && filepath.IsAbs(folder) {
		return folder
	}
	return filepath.Join(home, usual)
}

// ConfigFile is the user's own settings, which the program never rewrites.
func (p Paths) ConfigFile() string { return filepath.Join(p.Settings, configName) }

// ChoicesFile holds the settings made through the menu and commands. It is read last.
func (p Paths) ChoicesFile() string { return filepath.Join(p.Settings, choicesName) }

// files are the two settings files, in the order in which they are read.
func (p Paths) files() [2]string { return [2]string{p.ConfigFile(), p.ChoicesFile()} }

// Socket is where the running app listens.
func (p Paths) Socket() string { return filepath.Join(p.Data, "app.sock") }

// AppLock is the file that the running app holds locked.
func (p Paths) AppLock() string { return filepath.Join(p.Data, "app.lock") }
