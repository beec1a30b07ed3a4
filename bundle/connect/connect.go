// Package connect knows what connects each agent on this machine, and how its entries go into and out of a file that is
// also the user's. Package install writes the files, and keeps the list of them.
package connect

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"agentreaper/engine/agents"
)

// Target is an agent that has hooks, with the folder of its settings.
type Target struct {
	*agents.Agent
	Settings string
}

// Targets lists every agent that can be connected. getenv reads the user's variables.
func Targets(home string, getenv func(string) string) (targets []Target) {
	for _, agent := range agents.Connectable() {
		folder, err := filepath.Abs(agent.Hooks.Folder(home, getenv))
		if err != nil {
			folder = agent.Hooks.Folder(home, func(string) string { return "" })
		}
		targets = append(targets, Target{agent, folder})
	}
	return targets
}

// Files are those that connect it, with their whole paths.
func (t Target) Files() []agents.HookFile {
	files := t.Hooks.Files(t.Agent)
	for i := range files {
		files[i].Path = filepath.Join(t.Settings, files[i].Path)
	}
	return files
}

// IsFound reports whether the agent has been used on this account, or is in one of the folders that are searched for programs.
func (t Target) IsFound(search []string) bool {
	info, err := os.Stat(t.Settings)
	return err == nil && info.IsDir() || Find(t.Type, search) != ""
}

// Find returns the first program with this name in the folders, or "".
func Find(name string, search []string) string {
	for _, folder := range search {
		path := filepath.Join(folder, name)
		if info, err := os.Stat(path); err == nil && filepath.IsAbs(path) && !info.IsDir() && info.Mode()&0o111 != 0 {
			return path
		}
	}
	return ""
}

// Reap returns the reap that hooks would run, or "" if they would find none.
func Reap(home string, search []string) string {
	folders := strings.NewReplacer("$HOME", home, "$PATH", strings.Join(search, ":")).Replace(agents.HookPath)
	return Find("reap", filepath.SplitList(folders))
}

// TakesHooks reports whether a reap has the command that hooks run. That of the first release does not.
func TakesHooks(reap string) bool {
	const patience = 10 * time.Second
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	return exec.CommandContext(ctx, reap, agents.HookCommand, "--help").Run() == nil
}

// State is how far an agent is connected. The values are public: they appear in JSON output.
type State string

// The states.
const (
	NotConnected State = "not-connected"
	Connected    State = "connected"
	// Outdated is a connection that has lost a part, has been edited, or is another version's.
	Outdated State = "outdated"
)

// State reads the agent's files. The error is why one of them cannot be read.
func (t Target) State() (State, error) {
	present, current, files := 0, 0, t.Files()
	for _, file := range files {
		content, err := Read(file.Path)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		has, isCurrent := true, string(content) == file.Content
		if err == nil && file.Shared {
			has, isCurrent, err = t.inspect(content, file)
		}
		if err != nil {
			return NotConnected, err
		}
		if has {
			present++
		}
		if isCurrent {
			current++
		}
	}
	switch {
	case current == len(files):
		return Connected, nil
	case present > 0:
		return Outdated, nil
	default:
		return NotConnected, nil
	}
}

// Read returns a file's content. It refuses a FIFO or a device, which could hang, and a file too large to be settings.
func Read(path string) ([]byte, error) {
	const limit = 8 << 20
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, errors.New(path + " is not a regular file")
	case info.Size() > limit:
		return nil, errors.New(path + " is over 8 MB")
	}
	return os.ReadFile(path)
}
