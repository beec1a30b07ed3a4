package hook

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"agentreaper/engine/agents"
	"agentreaper/engine/catalog"
	"agentreaper/engine/proc"
	"agentreaper/engine/scan"
	"agentreaper/engine/stop"
	"agentreaper/engine/verdict"
	"agentreaper/engine/watch"
)

// recordWait lets an agent's supervisor note why a background session has ended.
const recordWait = 500 * time.Millisecond

// listName is the pattern of the file that lists all the sessions that one process has run. Its watcher holds the lock on it.
func (h Hook) listName() string { return h.Agent.Type + "-%d-%d.lock" }

func (h Hook) listOf(agent proc.ID) string {
	return filepath.Join(h.Paths.Data, fmt.Sprintf(h.listName(), agent.PID, agent.Start))
}

func sessionsIn(list *os.File) ([]string, error) {
	const longestList = 1 << 20
	listed, err := io.ReadAll(io.NewSectionReader(list, 0, longestList))
	return slices.DeleteFunc(strings.Fields(string(listed)), func(run string) bool { return !agents.IsSession(run) }), err
}

// ensureWatcher adds a session to the agent's list, and starts a watcher unless it has one.
func (h Hook) ensureWatcher(agent proc.ID, session string) error {
	list, err := os.OpenFile(h.listOf(agent), os.O_RDWR|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	defer list.Close()
	// On a full disk the watcher still knows the agent's PID, which much of what it starts carries.
	listed, err := sessionsIn(list)
	if session != "" && !slices.Contains(listed, session) {
		_, err = fmt.Fprintln(list, session)
	}
	if isHeld(list) {
		return err
	}
	return errors.Join(err, h.detach(list, watchRole, agent))
}

// watch waits for the agent to end, and drains what it left.
func (h Hook) watch(agent proc.ID, list *os.File) error {
	oneTurn := !h.isInteractive(agent)
	h.removeStaleLists()
	sessions := Sessions(h.Paths.Data)
	sessions.removeEnded()
	ended, err := watch.Exit(context.Background(), agent)
	if err != nil {
		return err
	}
	<-ended
	sessions.removeEnded()
	// Uninstalling removes the list, and with it the approval.
	if err := os.Remove(h.listOf(agent)); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	runs, err := sessionsIn(list)
	if err != nil {
		return err
	}

	time.Sleep(recordWait)
	intent := verdict.Intent{Purpose: verdict.Drain, Owner: agent, Types: []string{h.Agent.Type}, OneTurn: oneTurn}
	intent.Runs, intent.HandedOver = h.handover(runs)
	return h.drain(intent)
}

// isInteractive reports whether a person is sure to be typing to the agent. A program that drives one may start another
// run for the next message of the same conversation.
func (h Hook) isInteractive(agent proc.ID) bool {
	p, err := scan.Command(agent.PID)
	if err != nil || p.TTY == 0 || h.Agent.RunsOneTurn(p.Args) {
		return false
	}
	// The catalogue need not know an agent that its own variable has named.
	program := catalog.BuiltIn().Identify(p.Exe, p.Args)
	return program.Interactive || program.Agent == ""
}

// handover returns the sessions of an agent that has ended, and whether another carries their work on. Records that do
// not answer may say so.
func (h Hook) handover(runs []string) (all []string, carriedOn bool) {
	if h.Agent.Handover == nil {
		return runs, false
	}
	found, err := scan.WithTimeout(h.Agent.Hooks.Folder(h.Paths.Home, os.Getenv), func(folder string) (found verdict.Intent, _ error) {
		found.Runs, found.HandedOver = h.Agent.Handover(scan.Disk, folder, runs)
		return found, nil
	})
	if err != nil {
		return runs, true
	}
	return found.Runs, found.HandedOver
}

// removeStaleLists removes those of watchers that were killed, as at a shutdown.
func (h Hook) removeStaleLists() {
	entries, _ := os.ReadDir(h.Paths.Data) // they only take up room
	for _, entry := range entries {
		var agent proc.ID
		if _, err := fmt.Sscanf(entry.Name(), h.listName(), &agent.PID, &agent.Start); err != nil || stop.Alive(agent) {
			continue
		}
		if list, err := os.Open(h.listOf(agent)); err == nil {
			if !isHeld(list) {
				_ = os.Remove(list.Name())
			}
			_ = list.Close()
		}
	}
}
