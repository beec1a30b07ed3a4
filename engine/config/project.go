package config

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"agentreaper/engine/scan"
)

// maxLinks ends a loop of links, as the kernel does.
const maxLinks = 40

// folder returns the value as an absolute folder.
func (f field) folder(home string) (string, error) {
	switch folder := expandHome(home, f.trimmed()); {
	case !filepath.IsAbs(folder):
		return "", errors.New("write the folder in full, starting with / or ~/")
	case strings.HasSuffix(folder, "*"):
		return "", errors.New("a folder covers all that is under it, and takes no *")
	default:
		return filepath.Clean(folder), nil
	}
}

func expandHome(home, folder string) string {
	if folder == "~" || strings.HasPrefix(folder, "~/") {
		return home + folder[1:]
	}
	return folder
}

// ResolveProject returns a folder's path as the kernel reports it for a process that works there, but for letter case
// and Unicode normalisation on macOS, which proc.IsUnder ignores. The folder need not exist: a deleted worktree is a
// common home of leaks.
func ResolveProject(folder string) (string, error) {
	folder, err := filepath.Abs(folder)
	if err != nil {
		return "", fmt.Errorf("find the project folder: %w", err)
	}
	return followLinks(folder), nil
}

// followLinks follows every link on an absolute path, even one whose target is gone. It only reads links: to list or
// open a folder such as Documents would make macOS ask the user. What lies on a mount that hangs stays as it is written.
func followLinks(path string) string {
	if path == "" {
		return ""
	}
	done, rest := "/", path
	for links := 0; rest != "" && links < maxLinks; {
		var name string
		name, rest, _ = strings.Cut(strings.TrimLeft(rest, "/"), "/")
		next := filepath.Join(done, name)
		switch target, err := scan.WithTimeout(next, os.Readlink); {
		case errors.Is(err, scan.ErrHangs):
			return filepath.Join(next, rest)
		case err != nil:
			done = next
		case filepath.IsAbs(target):
			done, rest, links = "/", target+"/"+rest, links+1
		default:
			rest, links = target+"/"+rest, links+1
		}
	}
	return filepath.Join(done, rest)
}
