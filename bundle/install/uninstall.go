package install

import (
	"cmp"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"agentreaper/app/crash"
	"agentreaper/bundle/login"
	"agentreaper/engine/files"
	"agentreaper/engine/hook"
)

// Uninstall quits the app and removes what Install put in place. With purge it also removes settings and history.
func Uninstall(m Machine, purge bool, user User) error {
	return m.during(user, func(s *session) error {
		listed := slices.ContainsFunc(slices.Collect(maps.Values(s.manifest.Items)), func(r record) bool { return r.Agent == "" })
		found := s.findsOwnApp()
		if s.Mac && (listed || found) {
			s.unregisterLoginItem()
		}
		switch {
		case !listed && found:
			user.Warn("The list of installed files has gone, so the programs stay. To remove them, run `reap install`, then `reap uninstall`.")
		case !listed && !purge:
			user.Warn("Agent Reaper is not installed in " + s.Paths.Home + ".")
		}
		steps := []func() error{s.quitApp, s.removeEntries, s.disconnectAll, s.removeItems, s.removeTraces}
		if purge {
			id := cmp.Or(s.bundleID(), usualBundleID) // it is read before the app is removed
			steps = append(steps, s.purge, func() error { return s.purgePreferences(id) })
		}
		for _, step := range steps {
			if err := step(); err != nil {
				return err
			}
		}
		s.removeEmptyFolders()
		for _, folder := range []string{s.Paths.Settings, s.Paths.Data} {
			if !purge && exists(folder) {
				user.Did("Kept " + s.Short(folder))
			}
		}
		return nil
	})
}

func (s *session) removeEntries() (err error) {
	for _, entry := range s.entries() {
		err = errors.Join(err, s.removeEntry(entry))
	}
	return err
}

// removeItems goes on past a failure. The manifest then stays, so that another run can finish.
func (s *session) removeItems() (err error) {
	for _, path := range slices.Sorted(maps.Keys(s.manifest.Items)) {
		err = errors.Join(err, s.removeItem(path, s.manifest.Items[path]))
	}
	return err
}

func (s *session) removeItem(path string, installed record) error {
	if exists(path) {
		if !matches(path, installed.Fingerprint) {
			s.user.Warn("Left " + s.Short(path) + ", which has changed since it was installed.")
			return nil
		}
		if err := os.RemoveAll(path); err != nil {
			return err
		}
		s.user.Did("Removed " + s.Short(path))
	}
	if !exists(installed.Displaced) {
		return nil
	}
	if err := os.Rename(installed.Displaced, path); err != nil {
		return err
	}
	s.user.Did("Put back the earlier " + s.Short(path))
	return nil
}

// removeTraces removes what is neither settings nor history.
func (s *session) removeTraces() error {
	traces := []string{
		s.Paths.Socket(), s.logFile(), s.logFile() + ".old", s.manifestFile(),
		crash.File(s.Paths.Data), login.RestartsFile(s.Paths),
	}
	for _, pattern := range []string{"*.lock", "*.seen"} {
		names, _ := fs.Glob(os.DirFS(s.Paths.Data), pattern) // the pattern is sound
		for _, name := range names {
			traces = append(traces, filepath.Join(s.Paths.Data, name))
		}
	}
	return errors.Join(files.Remove(traces...), os.RemoveAll(string(hook.Sessions(s.Paths.Data))))
}

// purge names the files in the settings folder one by one, because the old shell tool and the user keep files there.
func (s *session) purge() error {
	if exists(s.Paths.Data) {
		if err := os.RemoveAll(s.Paths.Data); err != nil {
			return err
		}
		s.user.Did("Removed " + s.Short(s.Paths.Data))
	}
	if !exists(s.Paths.Settings) {
		return nil
	}
	if err := files.Remove(s.Paths.ConfigFile(), s.Paths.ChoicesFile(), filepath.Join(s.Paths.Settings, ".lock")); err != nil {
		return err
	}
	_ = unix.Rmdir(s.Paths.Settings) // what keeps it is named below
	s.user.Did("Removed the settings in " + s.Short(s.Paths.Settings))
	others, _ := os.ReadDir(s.Paths.Settings)
	var names []string
	for _, other := range others {
		names = append(names, other.Name())
	}
	if len(names) > 0 {
		s.user.Warn("Left what Agent Reaper did not write there: " + strings.Join(names, ", "))
	}
	return nil
}

// usualBundleID is the Makefile's default.
const usualBundleID = "local.agent-reaper"

// purgePreferences removes what macOS has kept for the app, such as the place of its window.
func (s *session) purgePreferences(id string) error {
	if !s.Mac {
		return nil
	}
	preferences := s.inHome("Library/Preferences/" + id + ".plist")
	if exists(preferences) {
		_, _ = s.Run("defaults", "delete", id) // or the system's cache would write the file again; it fails if that is empty
		s.user.Did("Removed " + s.Short(preferences))
	}
	return errors.Join(files.Remove(preferences), os.RemoveAll(s.inHome("Library/Saved Application State/"+id+".savedState")))
}
