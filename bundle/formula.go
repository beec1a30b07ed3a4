package bundle

import (
	"bytes"
	_ "embed"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"text/template"
)

//go:embed formula.rb.tmpl
var formulaTemplate string

// Formula describes the Homebrew formula of one release. It builds from source, so the app is never quarantined.
type Formula struct {
	Repository  string // the https address of the git repository
	Tag, Commit string
	BundleID    string
}

// Write writes agent-reaper.rb into folder.
func (f Formula) Write(folder string) error {
	f.Repository = strings.TrimSuffix(strings.TrimRight(f.Repository, "/"), ".git")
	if !regexp.MustCompile(`^https://[\w.-]+(/[\w.~-]+)+$`).MatchString(f.Repository) {
		return fmt.Errorf("REPOSITORY must be the https address of the git repository, not %q", f.Repository)
	}
	if f.Tag == "" || f.Commit == "" {
		return errors.New("a formula names a release, and this commit has no tag")
	}
	var formula bytes.Buffer
	if err := template.Must(template.New("formula").Parse(formulaTemplate)).Execute(&formula, f); err != nil {
		return err
	}
	return writeFile(filepath.Join(folder, "agent-reaper.rb"), formula.Bytes(), 0o644)
}
