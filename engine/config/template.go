package config

import (
	_ "embed"
	"errors"
	"io/fs"
	"os"

	"agentreaper/engine/files"
)

//go:embed template.toml
var template string

// EnsureTemplate writes the commented template if there is no config.toml, and returns that file's path.
func EnsureTemplate(paths Paths) (string, error) {
	_, err := Create(paths, []byte(template))
	return paths.ConfigFile(), err
}

// Create writes config.toml if there is none, and says whether it did.
func Create(paths Paths, source []byte) (created bool, err error) {
	absent := func() bool {
		_, err := os.Lstat(paths.ConfigFile())
		return errors.Is(err, fs.ErrNotExist)
	}
	if !absent() {
		return false, nil
	}
	err = locked(paths, func() error {
		if created = absent(); !created {
			return nil
		}
		return files.Replace(paths.ConfigFile(), source)
	})
	return created && err == nil, err
}
