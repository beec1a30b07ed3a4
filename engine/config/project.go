package config

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
	"unicode"
)

// resolveWait bounds the time that one load spends on a mount that hangs, or behind a consent prompt of macOS.
const resolveWait = time.Second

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

// resolve turns folders, in place, into the form in which the kernel reports working folders. It never fails: one that
// cannot be looked at stays as it was written, and holds up no other.
func resolve(folders ...*string) {
	type answer struct {
		folder   *string
		resolved string
	}
	folders = slices.DeleteFunc(folders, func(folder *string) bool { return *folder == "" })
	answers := make(chan answer, len(folders))
	for _, folder := range folders {
		go func(written string) { answers <- answer{folder, storedCase(followLinks(written))} }(*folder)
	}
	deadline := time.After(resolveWait)
	for range folders {
		select {
		case a := <-answers:
			*a.folder = a.resolved
		case <-deadline:
			return
		}
	}
}

// followLinks resolves as much of the path as exists.
func followLinks(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	parent := filepath.Dir(path)
	if parent == path {
		return path
	}
	return filepath.Join(followLinks(parent), filepath.Base(path))
}

// storedCase respells a path as its volume stores it. A Mac opens ~/Code as ~/code, but reports only the stored name.
func storedCase(path string) string {
	parent, name := filepath.Dir(path), filepath.Base(path)
	if parent == path {
		return path
	}
	parent = storedCase(parent)
	if ignoresCase(parent, name) {
		name = storedName(parent, name)
	}
	return filepath.Join(parent, name)
}

// ignoresCase says whether the name also opens in the opposite case, which spares other volumes the listing.
func ignoresCase(parent, name string) bool {
	opposite := strings.Map(unicode.SimpleFold, name)
	if opposite == name {
		return false
	}
	written, writtenErr := os.Lstat(filepath.Join(parent, name))
	other, otherErr := os.Lstat(filepath.Join(parent, opposite))
	return writtenErr == nil && otherErr == nil && os.SameFile(written, other)
}

// storedName keeps the name if the folder cannot be listed.
func storedName(parent, name string) string {
	entries, _ := os.ReadDir(parent)
	if slices.ContainsFunc(entries, func(e os.DirEntry) bool { return e.Name() == name }) {
		return name
	}
	if i := slices.IndexFunc(entries, func(e os.DirEntry) bool { return strings.EqualFold(e.Name(), name) }); i >= 0 {
		return entries[i].Name()
	}
	return name
}
