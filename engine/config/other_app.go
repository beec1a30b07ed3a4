package config

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// CheckApp fails if the app runs in this home with other folders, so that a choice stored in paths would not reach it.
// That happens on Linux when only the shell's profile exports the XDG variables. macOS has neither them nor /proc.
func CheckApp(paths Paths) error {
	if isApp("/proc/self") {
		return nil
	}
	processes, _ := filepath.Glob("/proc/[1-9]*") // it fails only for a bad pattern
	for _, process := range processes {
		if !isApp(process) {
			continue
		}
		environment, _ := os.ReadFile(process + "/environ") // another user's app cannot be read, and is of no concern
		variables := map[string]string{}
		for variable := range strings.SplitSeq(string(environment), "\x00") {
			name, value, _ := strings.Cut(variable, "=")
			variables[name] = value
		}
		app := pathsIn(variables["HOME"], func(name string) string { return variables[name] })
		if app.Home == paths.Home && (!isSameFolder(app.Settings, paths.Settings) || !isSameFolder(app.Data, paths.Data)) {
			return fmt.Errorf("the running app would not see this choice, because it has XDG_CONFIG_HOME=%s and XDG_DATA_HOME=%s: "+
				"quit it and run `reap install` here, or give this command the same values", filepath.Dir(app.Settings), filepath.Dir(app.Data))
		}
	}
	return nil
}

func isApp(process string) bool {
	name, _ := os.ReadFile(process + "/comm") // one that has ended is no app
	return string(name) == "agent-reaper\n"
}

func isSameFolder(a, b string) bool { return a == b || resolve(a) == resolve(b) }
