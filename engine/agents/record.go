package agents

import (
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"path"
	"strings"
	"time"
)

// Status is what an agent's own record says that it is doing.
type Status string

// The statuses.
const (
	Busy    Status = "busy"
	Idle    Status = "idle"
	InShell Status = "shell"   // at the prompt, with a background command running
	Waiting Status = "waiting" // for an answer from the user
)

// Record is what a live agent says of itself, checked against its identity. It holds nothing of a conversation.
type Record struct {
	// Runs are the sessions or threads whose work it owns: its own, and those that it has taken over.
	Runs []string
	// ListsAllRuns says that a run that is not listed has ended. An agent that only lists its latest cannot say so.
	ListsAllRuns bool
	Job          string

	Name       string
	Status     Status // empty if the agent records none
	WaitingFor string
	Changed    time.Time // when Status was set
	Pane       string    // its tmux pane
}

// Process is what is needed to find the record of one running agent.
type Process struct {
	PID     int
	Start   uint64 // as in proc.ID
	Started time.Time
	UID     int
	// Supervisor says that it runs other copies' sessions, and has none of its own.
	Supervisor bool
	// Folder is where it keeps its records, and Temporary the folders in which it may keep temporary files.
	Folder    string
	Temporary []string
	// OpenFiles lists the paths of the files that it has open.
	OpenFiles func() ([]string, error)
}

// FolderFor is where a copy of the agent with these variables keeps its records.
func (a *Agent) FolderFor(home string, env map[string]string) string {
	return cmp.Or(env[a.FolderVariable], path.Join(home, a.Folder))
}

// onDisk spells a path as an fs.FS of the whole file system wants it.
func onDisk(parts ...string) string { return strings.TrimPrefix(path.Join(parts...), "/") }

// recordLimit is the largest file that is read as an agent's record. Real ones are under a kilobyte.
const recordLimit = 1 << 20

// readJSON returns nil if there is no such file.
func readJSON[T any](disk fs.FS, parts ...string) (*T, error) {
	file, err := disk.Open(onDisk(parts...))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	defer file.Close() //nolint:errcheck // it was only read
	value := new(T)
	return value, json.NewDecoder(io.LimitReader(file, recordLimit)).Decode(value)
}
