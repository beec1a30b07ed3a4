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

// tempFiles are what the guard keeps in the temporary folder while the command runs.
type tempFiles struct {
	witness string
	tmpdir  string // empty unless the command has its own
}

func makeTempFiles(self proc.ID, privateTmpdir bool) (tempFiles, error) {
	shared, err := filepath.Abs(os.TempDir())
	if err != nil {
		return tempFiles{}, fmt.Errorf("find the temporary folder: %w", err)
	}
	p := tempFiles{witness: filepath.Join(shared, proc.WitnessName(self))}
	if privateTmpdir {
		if p.tmpdir, err = os.MkdirTemp(shared, "reap-"); err != nil {
			return tempFiles{}, fmt.Errorf("--tmpdir: %w", err)
		}
	}
	// With no witness, sweeps judge what a killed guard leaves as they would anything else.
	if file, err := os.OpenFile(p.witness, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600); err == nil {
		_ = file.Close()
	}
	return p, nil
}

func (p tempFiles) environment() []string {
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

func (p tempFiles) remove(n *notices) {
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
