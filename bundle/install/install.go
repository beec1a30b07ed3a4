package install

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"agentreaper/bundle/login"
)

// Request says what to install.
type Request struct {
	Reap    string // the `reap` of a build or release, with links resolved. The app is found from it
	Version string
	Login   Login
	Extras  []Item // more files, such as completions, which Uninstall removes like the rest
	// Connect are the types of the agents to connect. Those that are connected already are upgraded without it.
	Connect []string
}

// Install installs or upgrades Agent Reaper, and starts the app. Until every file has been written beside its place
// and every question answered, it changes nothing and leaves a running app alone.
func Install(m Machine, request Request, user User) error {
	return m.during(user, func(s *session) error {
		items, err := s.plan(request.Reap)
		if err != nil {
			return err
		}
		start, err := s.chooseStart(request.Login)
		if err != nil {
			return err
		}
		drafts, err := s.draft(append(items, request.Extras...))
		if err == nil {
			err = s.replaceApp(drafts, start)
		}
		if err != nil {
			s.discard(drafts)
			return err
		}

		s.manifest.Version = request.Version
		err = errors.Join(s.retireOldTool(), s.startApp(start), s.saveManifest(), s.keepConnected(request.Connect))
		if problem := s.pathProblem(); problem != "" {
			user.Warn(problem)
		}
		return err
	})
}

// replaceApp quits the running app and moves the drafts into place.
func (s *session) replaceApp(drafts []draft, how start) error {
	// macOS may take a new ad hoc signature for another app, and list both. Only the old app can withdraw its item.
	withdrawn := s.Mac && !how.asItIs && s.withdrawLoginItem()
	err := s.quitApp()
	if err == nil {
		err = s.commit(drafts)
	}
	if err != nil && withdrawn {
		return errors.Join(err, s.setEntry(s.entry(login.LaunchAgent), true)) // it still opens at login, and a retry sees that
	}
	return err
}

// draft is an item that has been written beside its place.
type draft struct {
	path        string
	fingerprint string
	displaces   bool // someone else's file is in its place
}

func (d draft) file() string {
	return filepath.Join(filepath.Dir(d.path), "."+filepath.Base(d.path)+".agent-reaper-new")
}

// draft writes the items, and settles with the user what happens to any file in their way.
func (s *session) draft(items []Item) (drafts []draft, err error) {
	for _, item := range items {
		d := draft{path: item.Path}
		err = errors.Join(s.makeFolder(filepath.Dir(d.path), 0o755), os.RemoveAll(d.file()))
		if err == nil {
			err = item.writeTo(d.file())
		}
		if err == nil {
			d.fingerprint, err = fingerprint(d.file())
		}
		d.displaces = exists(d.path) && !matches(d.path, d.fingerprint) && !matches(d.path, s.manifest.Items[d.path].Fingerprint)

		switch {
		case item.Optional && err != nil:
			s.user.Warn(fmt.Sprintf("Left out %s: %v", s.Short(d.path), err))
			_ = os.RemoveAll(d.file()) // the folder may be what could not be written
			continue
		case item.Optional && d.displaces:
			s.user.Warn("Left " + s.Short(d.path) + " as it is, since it is not as Agent Reaper wrote it.")
			err = os.RemoveAll(d.file())
		default:
			drafts = append(drafts, d)
			if err == nil && d.displaces {
				err = s.askToDisplace(d.path)
			}
		}
		if err != nil {
			return drafts, err
		}
	}
	return drafts, nil
}

func (s *session) askToDisplace(path string) error {
	agreed, err := s.user.Confirm(s.Short(path) + " was not installed by Agent Reaper, or has changed since. Set it aside?")
	if err == nil && !agreed {
		return errors.New("nothing was installed, because " + s.Short(path) + " is in the way")
	}
	return err
}

func (s *session) discard(drafts []draft) {
	for _, d := range drafts {
		_ = os.RemoveAll(d.file()) // the error that led here is the one to report
	}
	s.removeEmptyFolders()
}

// commit moves the drafts into place. The manifest follows each one, so an interrupted run can be repeated or undone.
func (s *session) commit(drafts []draft) error {
	for _, d := range drafts {
		entry := s.manifest.Items[d.path]
		if d.displaces {
			aside, err := setAside(d.path)
			if err != nil {
				return err
			}
			entry.Displaced = aside
			s.user.Did("Set " + s.Short(d.path) + " aside as " + filepath.Base(aside))
		} else if info, err := os.Lstat(d.path); err == nil && info.IsDir() {
			// A rename replaces a file in one step, but not a folder.
			if err := os.RemoveAll(d.path); err != nil {
				return fmt.Errorf("replace the app (macOS may need this terminal allowed under Privacy & Security, App Management): %w", err)
			}
		}
		if err := os.Rename(d.file(), d.path); err != nil {
			return err
		}
		entry.Fingerprint = d.fingerprint
		s.manifest.Items[d.path] = entry
		if err := s.saveManifest(); err != nil {
			return err
		}
		s.user.Did("Installed " + s.Short(d.path))
	}
	return nil
}
