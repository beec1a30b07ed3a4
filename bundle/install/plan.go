package install

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"agentreaper/assets"
	"agentreaper/bundle/login"
)

// plan returns what to install from the release that holds reap, whose path has no links in it.
func (s *session) plan(reap string) ([]Item, error) {
	if s.Mac {
		return s.planMac(reap)
	}
	program := filepath.Join(filepath.Dir(reap), programName)
	if !exists(program) {
		return nil, fmt.Errorf("there is no %s beside %s: run `make install` in the source, or `./reap install` in an unpacked release", programName, reap)
	}
	return []Item{
		{Path: s.Program(), CopyOf: program},
		{Path: s.inHome(".local/bin/" + commandName), CopyOf: reap},
		{Path: s.launcher(), Content: []byte(login.DesktopEntry(s.Program(), s.Paths)), Optional: true},
		{Path: s.InShare("icons/hicolor/256x256/apps/" + programName + ".png"), Content: assets.AppIcon(256), Optional: true},
	}, nil
}

func (s *session) planMac(reap string) ([]Item, error) {
	app, inside := strings.CutSuffix(reap, "/Contents/MacOS/"+commandName)
	if !inside {
		return nil, fmt.Errorf("%s is not inside %s: run `make install` in the source, or `./reap install` in an unpacked release", reap, appName)
	}
	if err := s.verifySignature(app); err != nil {
		return nil, fmt.Errorf("the app's signature is broken, so macOS would not run it: %w", err)
	}
	return []Item{
		{Path: s.bundle(), CopyOf: app},
		{Path: s.linkPath(), LinkTo: filepath.Join(filepath.Dir(s.Program()), commandName)},
	}, nil
}

func (m Machine) verifySignature(app string) error {
	_, err := m.Run("codesign", "--verify", "--strict", "--deep", app)
	return err
}

// linkPath chooses where `reap` goes on macOS: where it is already, or else in a folder that is on PATH if one will do.
func (s *session) linkPath() string {
	if installed := s.installedCommand(); installed != "" {
		return installed
	}
	own := []string{s.inHome(".local/bin"), s.inHome("bin")}
	for _, folder := range slices.Concat(own, s.SharedFolders) {
		link := filepath.Join(folder, commandName)
		// In a shared folder, a `reap` that is there belongs to a package manager.
		if s.onPath(folder) && (slices.Contains(own, folder) || !exists(link) && unix.Access(folder, unix.W_OK) == nil) {
			return link
		}
	}
	return filepath.Join(own[0], commandName)
}

func (m Machine) onPath(folder string) bool {
	return slices.ContainsFunc(m.Search, func(searched string) bool { return filepath.Clean(searched) == folder })
}

// installedCommand returns the path of the installed `reap`, if there is one.
func (s *session) installedCommand() string {
	for _, folder := range slices.Concat([]string{s.inHome(".local/bin"), s.inHome("bin")}, s.SharedFolders) {
		if path := filepath.Join(folder, commandName); s.manifest.Items[path] != (record{}) {
			return path
		}
	}
	return ""
}

// pathProblem says why typing `reap` would not run the installed program, and what to do. It is empty if it would.
func (s *session) pathProblem() string {
	installed := s.installedCommand()
	for _, folder := range s.Search {
		found := filepath.Join(folder, commandName)
		if info, err := os.Stat(found); err != nil || info.IsDir() || info.Mode()&0o111 == 0 {
			continue
		}
		if sameProgram(found, installed) {
			return ""
		}
		return fmt.Sprintf("`reap` runs %s, which is another program or version. Remove it, or put %s before it on PATH.",
			s.Short(found), s.Short(filepath.Dir(installed)))
	}
	folder := strings.Replace(s.Short(filepath.Dir(installed)), "~", "$HOME", 1)
	return fmt.Sprintf(`To run it as `+"`reap`"+`, add this to your shell's profile: export PATH="%s:$PATH"`, folder)
}

func sameProgram(a, b string) bool {
	a, _ = filepath.EvalSymlinks(a) // a broken link has no fingerprint
	b, _ = filepath.EvalSymlinks(b)
	wanted, err := fingerprint(a)
	return err == nil && matches(b, wanted)
}
