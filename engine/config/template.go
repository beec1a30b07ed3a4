package config

import (
	_ "embed"
	"fmt"
	"os"
	"strings"

	"agentreaper/engine/files"
	"agentreaper/engine/settings"
)

//go:embed template.toml
var templateFrame string

// template is a config.toml that shows every key with its default, in comments.
func template() string {
	var list strings.Builder
	for _, k := range keys(new(settings.Defaults()), new(defaultThresholds)) {
		if k.heading != "" {
			fmt.Fprintf(&list, "\n## %s\n\n", k.heading)
		}
		fmt.Fprintln(&list, strings.TrimRight(fmt.Sprintf("# %-30s # %s", k.name+" = "+k.show(), k.help), "# "))
	}
	return strings.Replace(templateFrame, "{{keys}}", list.String(), 1)
}

// EnsureTemplate writes the commented template if there is no config.toml, and returns that file's path.
func EnsureTemplate(paths Paths) (string, error) {
	_, err := Create(paths, []byte(template()))
	return paths.ConfigFile(), err
}

// Create writes config.toml if there is none, and says whether it did.
func Create(paths Paths, source []byte) (created bool, err error) {
	absent := func() bool {
		_, err := os.Lstat(paths.ConfigFile())
		return err != nil
	}
	if !absent() {
		return false, nil
	}
	err = locked(paths, func() error {
		created = absent()
		if !created {
			return nil
		}
		return files.Replace(paths.ConfigFile(), source)
	})
	return created && err == nil, err
}
