package hook

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"agentreaper/engine/agents"
	"agentreaper/engine/files"
	"agentreaper/engine/proc"
	"agentreaper/engine/scan"
	"agentreaper/engine/stop"
)

// SessionFolder holds a small file with the state of each session of a connected agent. These are not in the store,
// which takes longer to open than a hook may take in all.
type SessionFolder string

// Sessions returns the folder within the user's data folder.
func Sessions(data string) SessionFolder { return SessionFolder(filepath.Join(data, "sessions")) }

// sessionFile is what one file holds.
type sessionFile struct {
	Boot string `json:"boot"`
	agents.Session
}

func (f SessionFolder) path(agent proc.ID, session string) string {
	return filepath.Join(string(f), fmt.Sprintf("%d-%d-%s.json", agent.PID, agent.Start, session))
}

// readSession returns the zero value for a file that is missing, damaged or from before the last boot.
func readSession(path, boot string) agents.Session {
	const limit = 16 << 10
	file, err := scan.Disk.Open(path[1:])
	if err != nil {
		return agents.Session{}
	}
	defer file.Close() //nolint:errcheck // it was only read
	var read sessionFile
	if json.NewDecoder(io.LimitReader(file, limit)).Decode(&read) != nil || read.Boot != boot {
		return agents.Session{}
	}
	return read.Session
}

// follow brings a session's state up to date with an event. It writes only a change, since each write wakes the app.
func (f SessionFolder) follow(agent proc.ID, e agents.Event) (isNew bool, err error) {
	at, err := scan.Now()
	if err != nil {
		return false, err
	}
	path := f.path(agent, e.Session)
	before := readSession(path, at.Boot)
	after, isNew := before.After(e, at.Now), before.Status == ""
	if after == before {
		return false, nil
	}
	encoded, err := json.Marshal(sessionFile{at.Boot, after})
	if err == nil && isNew {
		err = os.MkdirAll(string(f), 0o700)
	}
	if err != nil {
		return isNew, err
	}
	// Hooks can run side by side, so each has a draft of its own. A state is not worth a sync.
	draft := path + "." + strconv.Itoa(os.Getpid())
	err = os.WriteFile(draft, encoded, 0o600)
	if err == nil {
		err = os.Rename(draft, path)
	}
	if err != nil {
		// No state is better than an old one.
		return isNew, errors.Join(err, os.Remove(draft), f.end(agent, e.Session))
	}
	return isNew, nil
}

func (f SessionFolder) end(agent proc.ID, session string) error {
	return files.Remove(f.path(agent, session))
}

// each visits the files, with the agent that each is of.
func (f SessionFolder) each(visit func(path string, agent proc.ID)) {
	entries, _ := os.ReadDir(string(f)) // there is none until an agent is connected
	for _, entry := range entries {
		var agent proc.ID
		if _, err := fmt.Sscanf(entry.Name(), "%d-%d-", &agent.PID, &agent.Start); err == nil {
			visit(filepath.Join(string(f), entry.Name()), agent)
		}
	}
}

// In returns the sessions of the processes in a snapshot.
func (f SessionFolder) In(snapshot *proc.Snapshot) map[proc.ID][]agents.Session {
	sessions := map[proc.ID][]agents.Session{}
	f.each(func(path string, agent proc.ID) {
		if snapshot.Find(agent) == nil || !strings.HasSuffix(path, ".json") {
			return
		}
		if session := readSession(path, snapshot.Boot); session.Status != "" {
			sessions[agent] = append(sessions[agent], session)
		}
	})
	return sessions
}

func (f SessionFolder) removeEnded() {
	f.each(func(path string, agent proc.ID) {
		if !stop.Alive(agent) {
			_ = os.Remove(path) // it only takes up room
		}
	})
}
