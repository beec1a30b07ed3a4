// Package bundle makes what is released: the macOS app, the archives and the Homebrew formula.
// Package install puts a release in place, and package login starts it at login.
package bundle

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"text/template"

	"agentreaper/assets"
)

// AppName is the name of the app's folder.
const AppName = "Agent Reaper.app"

// programs are the two executables, the app first.
var programs = []string{"agent-reaper", "reap"}

// App describes Agent Reaper.app.
type App struct {
	ID       string // the bundle id
	Version  string // as git describes it
	Template string // the path of Info.plist.tmpl
	Programs string // the folder that holds both programs
}

// Release is the version as macOS wants it, in numbers alone. An untagged build is 0.0.0.
func (a App) Release() string {
	return cmp.Or(regexp.MustCompile(`^\d+\.\d+(\.\d+)?`).FindString(a.Version), "0.0.0")
}

// Assemble writes the unsigned app into folder, in place of an earlier one, and returns its path.
func (a App) Assemble(folder string) (string, error) {
	if !regexp.MustCompile(`^[A-Za-z0-9-]+(\.[A-Za-z0-9-]+)+$`).MatchString(a.ID) {
		return "", fmt.Errorf("the bundle id %q must be letters, digits and hyphens joined by dots, as in com.example.agent-reaper", a.ID)
	}
	if err := checkVersion(a.Version); err != nil {
		return "", err
	}
	layout, err := template.ParseFiles(a.Template)
	if err != nil {
		return "", err
	}
	var info bytes.Buffer
	if err := layout.Execute(&info, a); err != nil {
		return "", err
	}

	app := filepath.Join(folder, AppName)
	if err := os.RemoveAll(app); err != nil {
		return "", err
	}
	for _, name := range programs {
		if err := copyFile(filepath.Join(a.Programs, name), filepath.Join(app, "Contents", "MacOS", name), 0o755); err != nil {
			return "", err
		}
	}
	for name, content := range map[string][]byte{"Info.plist": info.Bytes(), "PkgInfo": []byte("APPL????"), "Resources/AppIcon.icns": icns()} {
		if err := writeFile(filepath.Join(app, "Contents", name), content, 0o644); err != nil {
			return "", err
		}
	}
	return app, nil
}

// checkVersion refuses a version that would need escaping in a plist, a file name or Ruby.
func checkVersion(version string) error {
	if !regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9.+_-]*$`).MatchString(version) {
		return fmt.Errorf("the version %q must be letters, digits and . + _ -", version)
	}
	return nil
}

// icns returns the icon as a family of PNGs. macOS scales the Retina forms of 16 and 32 points for other displays,
// because it misreads PNGs in the slots meant for those.
func icns() []byte {
	element := func(kind string, content []byte) []byte {
		return append(binary.BigEndian.AppendUint32([]byte(kind), uint32(8+len(content))), content...)
	}
	var family []byte
	for _, slot := range []struct {
		size  int
		kinds []string
	}{
		{32, []string{"ic11"}}, {64, []string{"ic12"}}, {128, []string{"ic07"}},
		{256, []string{"ic08", "ic13"}}, {512, []string{"ic09", "ic14"}}, {1024, []string{"ic10"}},
	} {
		icon := assets.AppIcon(slot.size)
		for _, kind := range slot.kinds {
			family = append(family, element(kind, icon)...)
		}
	}
	return element("icns", family)
}

func copyFile(from, to string, mode os.FileMode) error {
	content, err := os.ReadFile(from)
	if err != nil {
		return err
	}
	return writeFile(to, content, mode)
}

func writeFile(path string, content []byte, mode os.FileMode) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return os.WriteFile(path, content, mode)
}
