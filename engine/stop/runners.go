package stop

import (
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"
)

// hasNextTask reports whether m is a runner of tasks that has another to start. It would pass TERM on, and go on if its
// child then ended with success, as a server that shuts down does. make is not among them, since it gives up at TERM.
func (e *ending) hasNextTask(m *member) bool {
	words := strings.Fields(m.Program.Name)
	if len(words) == 0 {
		return false
	}
	// The file may be npm-cli.js, pnpm.cjs or yarn-4.1.0.cjs.
	runner, _, _ := strings.Cut(words[0], ".")
	switch strings.TrimSuffix(strings.TrimRight(runner, "-0123456789"), "-cli") {
	case "npm", "pnpm", "yarn", "yarnpkg", "bun", "deno":
		// With any other words, bun and deno run the program themselves.
		isTask := m.Program.Wrapper || !slices.Contains([]string{"bun", "deno"}, runner)
		return isTask && slices.ContainsFunc(childrenOf(m), func(child *member) bool { return !isOnlyTask(words[len(words)-1], m, child) })
	case "npm-run-all", "run-s":
		return len(childrenOf(m)) > 0
	case "concurrently", "conc":
		return slices.ContainsFunc(m.Args, func(arg string) bool {
			return strings.HasPrefix(arg, "-m") || strings.HasPrefix(arg, "--max-processes") || strings.HasPrefix(arg, "--restart-tries")
		})
	}
	return false
}

// isOnlyTask reports whether package.json shows that child is all that a package manager has to run. In doubt, it is not.
func isOnlyTask(task string, runner, child *member) bool {
	// A child that works elsewhere may be one workspace of several.
	if runner.Cwd == "" || child.Cwd != runner.Cwd {
		return false
	}
	var manifest struct {
		Scripts    map[string]string
		Workspaces json.RawMessage
	}
	if json.Unmarshal(textOf(filepath.Join(runner.Cwd, "package.json")), &manifest) != nil || manifest.Workspaces != nil {
		return false
	}
	// Yarn and Bun can run a list of commands in a shell of their own, which is no process.
	commands := manifest.Scripts[task]
	isOne := commands != "" && !strings.ContainsAny(strings.ReplaceAll(commands, ">&", ">"), ";&|\n")
	// npm runs the scripts of its own commands in a row, and `npm restart` runs stop and then start.
	isOwn := !runner.Program.Wrapper || slices.Contains([]string{"restart", "version", "pack"}, task)
	return isOne && !isOwn && manifest.Scripts["pre"+task] == "" && manifest.Scripts["post"+task] == ""
}
