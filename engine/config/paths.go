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
	return pathsIn(home, os.Getenv), nil
}

// pathsIn ignores the XDG variables on macOS: a Login Item cannot see the shell's, so the app and `reap` would differ.
func pathsIn(home string, getenv func(string) string) Paths {
	folder := func(variable, usual string) string {
		if base := getenv(variable); runtime.GOOS != "darwin" && filepath.IsAbs(base) {
			return filepath.Join(base, folderName)
		}
		return filepath.Join(home, usual, folderName)
	}
	return Paths{Home: home, Settings: folder("XDG_CONFIG_HOME", ".config"), Data: folder("XDG_DATA_HOME", ".local/share")}
}

// Variables returns the assignments that lead a program to these folders. The usual folders need none.
func (p Paths) Variables() []string {
	if p == pathsIn(p.Home, func(string) string { return "" }) {
		return nil
	}
	return []string{"XDG_CONFIG_HOME=" + filepath.Dir(p.Settings), "XDG_DATA_HOME=" + filepath.Dir(p.Data)}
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
