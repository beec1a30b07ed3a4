package install

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"agentreaper/bundle/connect"
	"agentreaper/engine/agents"
	"agentreaper/engine/files"
)

// sharedFile is the record of a file of the user's that entries were put in.
type sharedFile struct {
	Agent   string   `json:"agent"`
	Created bool     `json:"created,omitzero"`
	Blank   bool     `json:"blank,omitzero"`
	Space   string   `json:"space,omitzero"` // all that it held, if it was Blank
	Empty   []string `json:"empty,omitzero"` // its parts that had nothing in them before
}

// Targets lists every agent that can be connected.
func (m Machine) Targets() []connect.Target {
	return connect.Targets(m.Paths.Home, func(name string) string {
		if m.Getenv == nil {
			return ""
		}
		return m.Getenv(name)
	})
}

// Connect installs the hooks of agents. One that fails does not hold up the others.
func Connect(m Machine, targets []connect.Target, user User) error {
	return m.during(user, func(s *session) (err error) {
		for _, target := range targets {
			err = errors.Join(err, s.connect(target, false))
		}
		return err
	})
}

// Disconnect takes out what Connect put in.
func Disconnect(m Machine, targets []connect.Target, user User) error {
	return m.during(user, func(s *session) error {
		err := s.disconnect(targets)
		s.removeEmptyFolders()
		if exists(s.manifestFile()) {
			err = errors.Join(err, s.saveManifest())
		}
		return err
	})
}

// connect gives way to a file that the user has edited if it only upgrades, and otherwise asks.
func (s *session) connect(target connect.Target, upgrades bool) error {
	var items []Item
	for _, file := range target.Files() {
		switch {
		case file.Shared:
			if err := s.share(target, file); err != nil {
				return fmt.Errorf("%s was not connected: %w", target.Title, err)
			}
		case isLink(file.Path) && isCurrent(file):
			// The user has moved it in with their dotfiles.
		default:
			items = append(items, Item{Path: file.Path, Content: []byte(file.Content), Optional: upgrades})
		}
	}
	drafts, err := s.draft(items)
	if err == nil {
		err = s.commit(drafts)
	}
	if err != nil {
		s.discard(drafts)
		return fmt.Errorf("%s was not connected: %w", target.Title, err)
	}
	for _, d := range drafts {
		entry := s.manifest.Items[d.path]
		entry.Agent = target.Type
		s.manifest.Items[d.path] = entry
	}
	return s.saveManifest()
}

func isLink(path string) bool {
	_, err := os.Readlink(path)
	return err == nil
}

func isCurrent(file agents.HookFile) bool {
	content, err := connect.Read(file.Path)
	return err == nil && string(content) == file.Content
}

// share puts entries in a file that is also the user's.
func (s *session) share(target connect.Target, file agents.HookFile) error {
	content, err := connect.Read(file.Path)
	missing := errors.Is(err, fs.ErrNotExist)
	switch {
	case missing && exists(file.Path):
		return errors.New(file.Path + " is a link that leads nowhere")
	case missing:
		err = s.makeFolder(filepath.Dir(file.Path), 0o755)
	}
	if err != nil {
		return err
	}
	merged, err := target.Merge(content, file)
	if err != nil {
		return err
	}
	// The record comes first, so that an interrupted run can be undone.
	if !target.HasEntries(content) || s.manifest.Shared[file.Path].Agent == "" {
		shared := sharedFile{Agent: target.Type, Created: missing, Empty: connect.EmptyParts(content)}
		if connect.IsBlank(content) {
			shared.Blank, shared.Space = true, string(content)
		}
		s.manifest.Shared[file.Path] = shared
	}
	if err := s.saveManifest(); err != nil || bytes.Equal(merged, content) {
		return err
	}
	if err := rewrite(file.Path, merged); err != nil {
		return err
	}
	s.user.Did("Added hooks to " + s.Short(file.Path))
	return nil
}

// rewrite keeps a file's mode, and a link to it. One that the user has made read-only is not replaced.
func rewrite(path string, content []byte) error {
	info, err := os.Stat(path)
	if err != nil {
		return files.Replace(path, content)
	}
	if err := unix.Access(path, unix.W_OK); err != nil {
		return fmt.Errorf("%s cannot be written: %w", path, err)
	}
	if err := files.Replace(path, content); err != nil {
		return err
	}
	return os.Chmod(path, info.Mode().Perm())
}

// disconnect goes by the manifest, which knows where an agent's folder was, and also looks where it is now.
func (s *session) disconnect(targets []connect.Target) (err error) {
	for _, target := range targets {
		for _, file := range target.Files() {
			_, isShared := s.manifest.Shared[file.Path]
			entry, isItem := s.manifest.Items[file.Path]
			switch {
			case file.Shared && !isShared:
				s.manifest.Shared[file.Path] = sharedFile{Agent: target.Type}
			case !file.Shared && isCurrent(file):
				// If it has become a link, only the link goes.
				entry.Fingerprint, _ = fingerprint(file.Path) // it has just been read
				fallthrough
			case isItem:
				entry.Agent = target.Type
				s.manifest.Items[file.Path] = entry
			}
		}
		for _, path := range slices.Sorted(maps.Keys(s.manifest.Shared)) {
			if s.manifest.Shared[path].Agent == target.Type {
				err = errors.Join(err, s.unshare(target, path))
			}
		}
		for _, path := range slices.Sorted(maps.Keys(s.manifest.Items)) {
			if s.manifest.Items[path].Agent != target.Type {
				continue
			}
			failure := s.removeItem(path, s.manifest.Items[path])
			if failure == nil {
				delete(s.manifest.Items, path)
			}
			err = errors.Join(err, failure)
		}
	}
	return err
}

func (s *session) unshare(target connect.Target, path string) error {
	shared := s.manifest.Shared[path]
	content, err := connect.Read(path)
	if errors.Is(err, fs.ErrNotExist) {
		delete(s.manifest.Shared, path)
		return nil
	}
	if err != nil {
		return err
	}
	rest, err := target.Remove(content, agents.HookFile{Path: path}, shared.Empty)
	switch {
	case err != nil || bytes.Equal(rest, content):
	case shared.Created && connect.HoldsNothing(rest) && !isLink(path):
		err = os.Remove(path)
	case shared.Blank && !shared.Created && connect.HoldsNothing(rest):
		err = rewrite(path, []byte(shared.Space))
	default:
		err = rewrite(path, rest)
	}
	if err != nil {
		return err
	}
	if !bytes.Equal(rest, content) {
		s.user.Did("Took the hooks out of " + s.Short(path))
	}
	delete(s.manifest.Shared, path)
	return nil
}

// disconnectAll lets an uninstall go on past a file that cannot be edited, since a hook does nothing once reap has gone.
func (s *session) disconnectAll() error {
	if err := s.disconnect(s.Targets()); err != nil {
		s.user.Warn(err.Error() + ". Its hooks do nothing from now on.")
	}
	return nil
}

// keepConnected connects the agents that are wanted, upgrades those that are connected, and mentions the rest.
func (s *session) keepConnected(wanted []string) (err error) {
	var others []string
	for _, target := range s.Targets() {
		switch state, _ := target.State(); {
		case slices.Contains(wanted, target.Type):
			failure := s.connect(target, false)
			if failure == nil {
				s.user.Did(target.Title + " loads the plugin from its next session on")
			}
			err = errors.Join(err, failure)
		case state == connect.Outdated:
			if failure := s.connect(target, true); failure != nil {
				s.user.Warn(failure.Error())
			}
		case state == connect.NotConnected && target.IsFound(s.Search):
			others = append(others, target.Title)
		}
	}
	if others != nil {
		s.user.Warn("Not connected: " + strings.Join(others, ", ") + ". `reap connect` keeps agents from killing each other's work, and yours.")
	}
	return err
}
