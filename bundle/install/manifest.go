package install

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/sys/unix"

	"agentreaper/engine/files"
)

// manifest is the record of what is installed.
type manifest struct {
	Version string                `json:"version"`          // empty until an installation has been completed
	Items   map[string]record     `json:"items"`            // by path
	Folders []string              `json:"folders"`          // those that installing made, parents first
	Shared  map[string]sharedFile `json:"shared,omitempty"` // by path
}

type record struct {
	Fingerprint string `json:"fingerprint"`
	Displaced   string `json:"displaced,omitempty"` // where the file that had this path is kept meanwhile
	Agent       string `json:"agent,omitempty"`     // the type of the agent that it connects
}

func (m Machine) manifestFile() string { return filepath.Join(m.Paths.Data, "installed.json") }

func (m Machine) readManifest() (manifest, error) {
	var read manifest
	encoded, err := os.ReadFile(m.manifestFile())
	if err == nil {
		err = json.Unmarshal(encoded, &read)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return manifest{}, fmt.Errorf("the list of installed files cannot be read: %w\nRemove %s, and run `reap install` to write it again", err, m.manifestFile())
	}
	if read.Items == nil {
		read.Items = map[string]record{}
	}
	if read.Shared == nil {
		read.Shared = map[string]sharedFile{}
	}
	return read, nil
}

// session is one run of Install or Uninstall.
type session struct {
	Machine
	user     User
	manifest manifest
}

// during runs work with the manifest, while no other install or uninstall can.
func (m Machine) during(user User, work func(*session) error) error {
	// The lock is on the home folder, as anything else may not exist yet, or is about to go.
	unlock, err := files.Lock(m.Paths.Home, 0)
	if errors.Is(err, files.ErrHeld) {
		return errors.New("another `reap install`, `reap uninstall` or `reap connect` is running")
	}
	if err == nil { // some network drives cannot lock a folder, which is no reason to refuse
		defer unlock()
	}
	read, err := m.readManifest()
	if err != nil {
		return err
	}
	return work(&session{Machine: m, user: user, manifest: read})
}

func (s *session) saveManifest() error {
	if err := s.makeFolder(s.Paths.Data, 0o700); err != nil {
		return err
	}
	encoded, err := json.MarshalIndent(s.manifest, "", "  ")
	if err != nil {
		return err
	}
	return files.Replace(s.manifestFile(), encoded)
}

// makeFolder makes a folder and its parents, and records those that were missing.
func (s *session) makeFolder(folder string, mode os.FileMode) error {
	if exists(folder) {
		return nil
	}
	if err := s.makeFolder(filepath.Dir(folder), 0o755); err != nil {
		return err
	}
	if !slices.Contains(s.manifest.Folders, folder) {
		s.manifest.Folders = append(s.manifest.Folders, folder)
	}
	return os.Mkdir(folder, mode)
}

// removeEmptyFolders removes the recorded folders that nothing has been put in.
func (s *session) removeEmptyFolders() {
	for _, folder := range slices.Backward(s.manifest.Folders) {
		_ = unix.Rmdir(folder) // it refuses a folder that is in use, which is the point
	}
	// One that is made again later is not this program's.
	s.manifest.Folders = slices.DeleteFunc(s.manifest.Folders, func(folder string) bool { return !exists(folder) })
}
