package files

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"agentreaper/engine/words"
)

// installFolders are where package managers put programs. macOS starts a Login Item with none of them on its PATH.
var installFolders = []string{
	"$HOME/.local/bin", "$HOME/.nix-profile/bin", "/etc/profiles/per-user/$USER/bin", "/run/current-system/sw/bin",
	"/opt/homebrew/bin", "/usr/local/bin", "/opt/local/bin", "/home/linuxbrew/.linuxbrew/bin",
}

// Program returns the file to run for a program: known if that is still there, or else the first on PATH or in a package
// manager's folder. If there is none it returns the name, which gives the usual error when it is run.
func Program(name, known string) string {
	candidates := []string{known, name}
	for _, folder := range installFolders {
		candidates = append(candidates, filepath.Join(os.ExpandEnv(folder), name))
	}
	for _, candidate := range candidates {
		if found, err := exec.LookPath(candidate); err == nil {
			return found
		}
	}
	return name
}

// Run runs a command with env added to its variables, and returns what it prints. If it fails, the error is what it said.
func Run(limit time.Duration, env []string, command ...string) (string, error) {
	ctx, cancel := context.WithTimeout(context.Background(), limit)
	defer cancel()
	cmd := exec.CommandContext(ctx, command[0], command[1:]...)
	cmd.Env = append(cmd.Environ(), env...)
	cmd.WaitDelay = 2 * time.Second // it may hand its output to a server, as tmux does, which never closes it
	output, err := cmd.Output()
	if exit, is := errors.AsType[*exec.ExitError](err); is && len(exit.Stderr) > 0 {
		err = errors.New(words.Clip(strings.TrimSpace(string(exit.Stderr)), 200))
	}
	if err != nil {
		return "", fmt.Errorf("%s: %w", filepath.Base(command[0]), err)
	}
	return strings.TrimSpace(string(output)), nil
}
