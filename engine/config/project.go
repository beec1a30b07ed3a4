package config

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"agentreaper/engine/scan"
)

// maxLinks ends a loop of links, as the kernel does.
const maxLinks = 40

var shellEscape, finalStars = lazyRegexp(`\\(.)`), lazyRegexp(`(/\*+)+$`)

// folder returns the value as an absolute folder. A path that was copied from a shell may still be in its quotes.
func (f field) folder(home string) (string, error) {
	folder := f.trimmed()
	if strings.IndexAny(folder, `'"`) == 0 {
		folder = strings.TrimSuffix(folder[1:], folder[:1])
	}
	folder = expandHome(home, folder)
	if filepath.IsAbs(folder) {
		return filepath.Clean(folder), nil
	}
	return "", cmp.Or(CheckTyping(folder), errors.New("write the folder in full, starting with / or ~/"))
}

func expandHome(home, folder string) string {
	if folder == "~" || strings.HasPrefix(folder, "~/") {
		return home + folder[1:]
	}
	return folder
}

// slipIn names what would keep a folder's path from meaning what it seems to, unless a folder really is called that.
func slipIn(folder string) error {
	switch {
	case strings.ContainsAny(folder, "*?") || strings.Contains(folder, ",") && strings.Contains(folder, "{"):
		return errors.New("a project takes no * or other wildcard: name one folder, which covers all that is under it")
	case strings.ContainsAny(folder, `\"`) || strings.Contains(folder, "/'"):
		return errors.New("it has a shell's backslashes or quotes: write the path without them")
	case strings.ContainsAny(folder, dashes):
		return errDash
	default:
		return CheckTyping(folder)
	}
}

// intended returns the folder that was meant by a path that was dragged into a terminal, ends in /*, or has been through
// a word processor. A path that exists always means itself. If no reading exists, it returns the path and its slip.
func intended(folder string) (string, error) {
	slip := slipIn(folder)
	if slip == nil {
		return folder, nil
	}
	unescaped := shellEscape().ReplaceAllString(finalStars().ReplaceAllString(folder, ""), "$1")
	retyped := strings.Map(plainCharacter, unescaped)
	for _, reading := range []string{folder, unescaped, retyped, strings.NewReplacer(`"`, "", "'", "").Replace(retyped)} {
		if _, err := scan.WithTimeout(reading, os.Lstat); !errors.Is(err, fs.ErrNotExist) {
			return filepath.Clean(reading), nil
		}
	}
	return folder, fmt.Errorf("there is no such folder, and %w", slip)
}

// ResolveProject returns a folder's path as the kernel reports it for a process that works there, but for letter case
// and Unicode normalisation on macOS, which proc.IsUnder ignores. The folder need not exist: a deleted worktree is a
// common home of leaks.
func ResolveProject(folder string) (string, error) {
	folder, err := inFull(folder)
	if err != nil {
		return "", fmt.Errorf("find the project folder: %w", err)
	}
	folder, _ = intended(folder) // what it cannot mend may be a deleted folder's true name
	return resolve(folder), nil
}

// inFull is filepath.Abs that also works in a folder that has been deleted.
func inFull(folder string) (string, error) {
	full, err := filepath.Abs(folder)
	if err == nil {
		return full, nil
	}
	link, _ := os.Readlink("/proc/self/cwd") // only Linux has it
	if here, deleted := strings.CutSuffix(link, " (deleted)"); deleted {
		return filepath.Join(here, folder), nil
	}
	// A PWD that still exists is left over from another folder.
	here := os.Getenv("PWD")
	if _, missing := os.Stat(here); filepath.IsAbs(here) && errors.Is(missing, fs.ErrNotExist) {
		return filepath.Join(here, folder), nil
	}
	return "", err
}

// resolve follows the links on one absolute path. What lies on a mount that hangs stays as it is written.
func resolve(folder string) string {
	return followLinks(folder, readLinkInTime)
}

func readLinkInTime(path string) (string, error) { return scan.WithTimeout(path, os.Readlink) }

// resolveAll is resolve for the hundreds of projects that the menu may have stored. A time limit for each step would
// cost more than the steps, so there is one for all of them, until a mount hangs.
func resolveAll(folders []string) []string {
	each := func(readLink func(string) (string, error)) (resolved []string) {
		for _, folder := range folders {
			resolved = append(resolved, followLinks(folder, readLink))
		}
		return resolved
	}
	if len(folders) == 0 {
		return nil
	}
	resolved, err := scan.WithTimeout("projects", func(string) ([]string, error) {
		targets := map[string]string{} // projects share most of their parents
		return each(func(path string) (string, error) {
			if _, asked := targets[path]; !asked {
				targets[path], _ = os.Readlink(path)
			}
			return targets[path], nil
		}), nil
	})
	if err != nil {
		return each(readLinkInTime)
	}
	return resolved
}

// followLinks follows every link on an absolute path, even one whose target is gone. It only reads links: to list or
// open a folder such as Documents would make macOS ask the user.
func followLinks(path string, readLink func(string) (string, error)) string {
	if path == "" {
		return ""
	}
	done, rest := "/", path
	for links := 0; rest != "" && links < maxLinks; {
		var name string
		name, rest, _ = strings.Cut(strings.TrimLeft(rest, "/"), "/")
		next := filepath.Join(done, name)
		target, err := readLink(next)
		switch {
		case errors.Is(err, scan.ErrHangs):
			return filepath.Join(next, rest)
		case target == "":
			done = next
		case filepath.IsAbs(target):
			done, rest, links = "/", target+"/"+rest, links+1
		default:
			rest, links = target+"/"+rest, links+1
		}
	}
	return filepath.Join(done, rest)
}
