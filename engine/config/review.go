package config

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"agentreaper/engine/settings"
)

// Warnings lists what is valid in the files but may not do what its author expects. It looks at project folders, so
// it is for a person who asked, not for a sweep.
func Warnings(paths Paths) ([]error, error) {
	var docs [2]document
	for i, path := range paths.files() {
		var err error
		if docs[i], err = readDocument(path); err != nil {
			return nil, err
		}
	}
	var warnings []error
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
			for _, f := range b.fields {
				if err := f.doubt(paths.Home); err != nil {
					warnings = append(warnings, &settings.Problem{Path: doc.path, Line: f.line, Cause: err})
				}
			}
		}
	}
	return warnings, nil
}

func (f field) doubt(home string) error {
	switch f.key {
	case "project":
		if folder, err := f.folder(home); err == nil {
			if _, err := os.Stat(folder); errors.Is(err, fs.ErrNotExist) {
				return fmt.Errorf("there is no folder %s", folder)
			}
		}
	case "until":
		if until, err := f.moment(); err == nil && expired(settings.Entry{Until: until}) {
			return errors.New("this whitelist entry has expired")
		}
	}
	return nil
}
