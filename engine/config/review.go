package config

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"agentreaper/engine/scan"
	"agentreaper/engine/settings"
)

// Warnings lists what is valid in the files but may not do what its author expects. It looks at project folders, so
// it is for a person who asked, not for a sweep.
func Warnings(paths Paths) ([]error, error) {
	docs, err := readDocuments(paths)
	if err != nil {
		return nil, err
	}
	_, warnings := reviewMisnamed(paths, docs)
	own, chosen := docs[0], docs[1]
	for _, f := range own.top.fields {
		if i := chosen.top.index(f.key); i >= 0 && chosen.top.fields[i].value != f.value {
			winner := chosen.top.fields[i]
			warnings = append(warnings, &settings.Problem{Path: own.path, Line: f.line, Cause: fmt.Errorf("%s has no effect: line %d of %s sets it to %s",
				f.key, winner.line, filepath.Base(chosen.path), winner.shown())})
		}
	}
	for _, doc := range docs {
		for _, b := range doc.blocks {
			if err := b.tooBroad(paths.Home); err != nil {
				warnings = append(warnings, &settings.Problem{Path: doc.path, Line: b.line, Cause: err})
			}
			for _, f := range b.fields {
				if err := f.doubt(paths.Home, b.name == whitelistBlock || b.name == daemonBlock); err != nil {
					warnings = append(warnings, &settings.Problem{Path: doc.path, Line: f.line, Cause: err})
				}
			}
		}
	}
	return warnings, nil
}

func (b *block) tooBroad(home string) error {
	project, _ := b.field("project").folder(home) // it has none, or Load says what is wrong with it
	if _, slip := intended(project); slip != nil || b.name != whitelistBlock {
		return nil //nolint:nilerr // the field has its own warning
	}
	return CheckEntry(home, settings.Entry{Pattern: b.field("pattern").value, Project: project})
}

// doubt says why a field may match nothing. Only what protects is read generously, so a slip in a rule stays one.
func (f field) doubt(home string, protects bool) error {
	switch f.key {
	case "pattern":
		if strings.Contains(f.value, "…") {
			return errors.New("it has an ellipsis, which matches only itself: for any text, write .*")
		}
		if !protects && strings.ContainsAny(f.value, dashes) {
			return errDash
		}
	case "project":
		folder, _ := f.folder(home) // Load says what is wrong with it
		if protects {
			folder, _ = intended(folder)
		}
		if _, err := scan.WithTimeout(folder, os.Stat); folder != "" && errors.Is(err, fs.ErrNotExist) {
			if slip := slipIn(folder); slip != nil {
				return fmt.Errorf("there is no folder %s, and %w", folder, slip)
			}
			return fmt.Errorf("there is no folder %s", folder)
		}
	case "until":
		if until, err := f.moment(); err == nil && expired(settings.Entry{Until: until}) {
			return errors.New("this whitelist entry has expired")
		}
	}
	return nil
}
