package config

import (
	"errors"
	"path/filepath"
	"strings"
	"time"
)

// resolveWait bounds the time that one load spends on folders whose mount does not answer.
const resolveWait = time.Second

// folder returns the value as an absolute folder.
func (f field) folder(home string) (string, error) {
	folder := f.trimmed()
	if folder == "~" || strings.HasPrefix(folder, "~/") {
		folder = home + folder[1:]
	}
	switch {
	case !filepath.IsAbs(folder):
		return "", errors.New("write the folder in full, starting with / or ~/")
	case strings.HasSuffix(folder, "*"):
		return "", errors.New("a folder covers all that is under it, and takes no *")
	default:
		return filepath.Clean(folder), nil
	}
}

// resolver turns folders into the form in which the kernel reports working folders.
type resolver struct{ deadline time.Time }

// resolve never fails: a folder that cannot be looked at stays as it was written.
func (r *resolver) resolve(folder string) string {
	if r.deadline.IsZero() {
		r.deadline = time.Now().Add(resolveWait)
	}
	if folder == "" || time.Until(r.deadline) <= 0 {
		return folder
	}
	answer := make(chan string, 1)
	go func() { answer <- followLinks(folder) }()
	select {
	case resolved := <-answer:
		return resolved
	case <-time.After(time.Until(r.deadline)):
		return folder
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
