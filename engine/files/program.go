package files

import (
	"os"
	"os/exec"
	"path/filepath"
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
