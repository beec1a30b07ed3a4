package guard

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"agentreaper/engine/proc"
)

// place is what the guard keeps in the temporary folder while the command runs.
type place struct {
	witness string
	tmpdir  string // empty unless the command has its own
}

func prepare(self proc.ID, privateTmpdir bool) (place, error) {
	shared, err := filepath.Abs(os.TempDir())
	if err != nil {
		return place{}, fmt.Errorf("find the temporary folder: %w", err)
	}
	p := place{witness: filepath.Join(shared, proc.WitnessName(self))}
	if privateTmpdir {
		if p.tmpdir, err = os.MkdirTemp(shared, "reap-"); err != nil {
			return place{}, fmt.Errorf("--tmpdir: %w", err)
		}
	}
	// With no witness, sweeps judge what a killed guard leaves as they would anything else.
	if file, err := os.OpenFile(p.witness, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600); err == nil {
		_ = file.Close()
	}
	return p, nil
}

func (p place) environment() []string {
	environment := withVariable(os.Environ(), proc.GuardVariable, p.witness)
	if p.tmpdir != "" {
		environment = withVariable(environment, "TMPDIR", p.tmpdir)
	}
	return environment
}

func withVariable(environment []string, name, value string) []string {
	others := slices.DeleteFunc(environment, func(entry string) bool { return strings.HasPrefix(entry, name+"=") })
	return append(others, name+"="+value)
}

func (p place) clear(n *notices) {
	_ = os.Remove(p.witness)
	if p.tmpdir == "" || os.RemoveAll(p.tmpdir) == nil {
		return
	}
	// Some tools, Go among them, leave folders that may not be written. The root keeps links from leading outside.
	if root, err := os.OpenRoot(p.tmpdir); err == nil {
		_ = fs.WalkDir(root.FS(), ".", func(path string, entry fs.DirEntry, _ error) error {
			if entry != nil && entry.IsDir() {
				_ = root.Chmod(path, 0o700)
			}
			return nil
		})
		_ = root.Close()
	}
	if err := os.RemoveAll(p.tmpdir); err != nil {
		n.add("--tmpdir: " + err.Error())
	}
}
