package config

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"agentreaper/engine/settings"
)

// nearName matches what an editor, a browser or a guess makes of a settings file's name, such as config.toml.txt and
// "Config (1).toml". It does not match a backup, such as config.toml.bak, or the shell tool's config.sh.
var nearName = lazyRegexp(`(?i)^[ .]*(conf|configs?|configuration|choices?|settings|whitelist|agent-reaper|reap)` +
	`( copy)?( ?\(\d+\)| \d+)?(\.(toml|tom|tml|tmol|txt|text|rtf|md|conf|cfg|ini|ya?ml|json))*[ .]*$`)

// misnamed returns the files in the settings folder that look like settings, and are not read.
func misnamed(paths Paths) (found []string) {
	entries, _ := os.ReadDir(paths.Settings) // a fault of the folder shows when its files are read
	for _, entry := range entries {
		name := entry.Name()
		if name != configName && name != choicesName && !entry.IsDir() && nearName().MatchString(name) {
			found = append(found, filepath.Join(paths.Settings, name))
		}
	}
	return found
}

// reviewMisnamed reports each misnamed file that says something that the real ones do not. That is a fault if it may be a
// whitelist, or if config.toml sets nothing, as the file was then surely meant to be it. Otherwise it is a warning.
func reviewMisnamed(paths Paths, docs [2]document) (faults, warnings []error) {
	for _, path := range misnamed(paths) {
		source, err := readText(path)
		lines, inForce := settingLines(string(source)), settingLines(docs[0].source+"\n"+docs[1].source)
		if err == nil && !slices.ContainsFunc(lines, func(line string) bool { return !slices.Contains(inForce, line) }) {
			continue // a copy, or the file itself on a volume that ignores letter case
		}
		problem := &settings.Problem{Path: path, Cause: fmt.Errorf("it is not read, because of its name: "+
			"move its settings to %s, or add .bak to its name", configName)}
		if docs[0].empty() || strings.Contains(strings.ToLower(filepath.Base(path)+strings.Join(lines, "")), whitelistBlock) {
			faults = append(faults, problem)
		} else {
			warnings = append(warnings, problem)
		}
	}
	return faults, warnings
}

// settingLines returns the lines that are neither blank nor comments.
func settingLines(source string) (lines []string) {
	for line := range strings.FieldsFuncSeq(source, func(r rune) bool { return strings.ContainsRune(lineEnds+"\n", r) }) {
		if line := strings.TrimSpace(line); line != "" && line[0] != '#' {
			lines = append(lines, line)
		}
	}
	return lines
}
