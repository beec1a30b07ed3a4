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
	"syscall"
	"time"

	"agentreaper/engine/agents"
	"agentreaper/engine/config"
	"agentreaper/engine/proc"
	"agentreaper/engine/scan"
	"agentreaper/engine/stop"
	"agentreaper/engine/verdict"
	"agentreaper/engine/watch"
)

const (
	// rollName is the file that lists one Claude Code process's sessions. Its watcher holds the lock on it.
	rollName = "claude-%d-%d.lock"
	// by is who decided, in the history.
	by = "Claude Code plugin"
	// recordWait lets Claude Code's supervisor note why a background session has ended.
	recordWait = 500 * time.Millisecond
)

// enlist adds a session to the agent's roll, and starts a watcher unless it has one.
func enlist(agent proc.ID, session string) error {
	paths, err := config.UserPaths()
	if err == nil {
		err = os.MkdirAll(paths.Data, 0o700)
	}
	if err != nil {
		return err
	}
	roll, err := os.OpenFile(filepath.Join(paths.Data, fmt.Sprintf(rollName, agent.PID, agent.Start)), os.O_RDWR|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	defer roll.Close()
	// On a full disk the watcher still knows the agent's PID, which most of what it starts carries.
	_, err = fmt.Fprintln(roll, session)
	if isWatched(roll) {
		return err
	}
	return errors.Join(err, detach(roll, watchRole, agent))
}

// isWatched reports whether another process has the lock on a roll, and takes it if not.
func isWatched(roll *os.File) bool {
	return errors.Is(syscall.Flock(int(roll.Fd()), syscall.LOCK_EX|syscall.LOCK_NB), syscall.EWOULDBLOCK)
}

// watchAgent waits for the agent to end, and drains what it left.
func watchAgent(agent proc.ID, roll *os.File, drain Drain) error {
	paths, err := config.UserPaths()
	if err != nil {
		return err
	}
	oneTurn := !isInteractive(agent)
	removeStaleRolls(paths.Data)
	ended, err := watch.Exit(context.Background(), agent)
	if err != nil {
		return err
	}
	<-ended
	// Uninstalling removes the roll, and with it the approval.
	if err := os.Remove(filepath.Join(paths.Data, fmt.Sprintf(rollName, agent.PID, agent.Start))); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	const longestRoll = 1 << 20
	listed, err := io.ReadAll(io.NewSectionReader(roll, 0, longestRoll))
	if err != nil {
		return err
	}
	runs := slices.DeleteFunc(strings.Fields(string(listed)), func(run string) bool { return !isSession(run) })

	time.Sleep(recordWait)
	intent := drainOf(agent, runs, paths.Home)
	intent.OneTurn = oneTurn
	return drain(intent, by)
}

// isInteractive reports whether a person is sure to be typing to the agent. A program that drives one may start another
// run for the next message of the same conversation.
func isInteractive(agent proc.ID) bool {
	p, err := scan.Command(agent.PID)
	return err == nil && p.TTY != 0 && !agents.Claude.RunsOneTurn(p.Args)
}

// drainOf is the drain of an agent that ran these sessions. Records that do not answer may tell of a handover.
func drainOf(agent proc.ID, runs []string, home string) verdict.Intent {
	claude := agents.Claude
	folder := claude.FolderFor(home, map[string]string{claude.FolderVariable: os.Getenv(claude.FolderVariable)})
	intent, err := scan.WithTimeout(folder, func(string) (intent verdict.Intent, _ error) {
		intent.Runs, intent.HandedOver = claude.Handover(scan.Disk, folder, runs)
		return intent, nil
	})
	if err != nil {
		intent.Runs, intent.HandedOver = runs, true
	}
	intent.Purpose, intent.Owner = verdict.Drain, agent
	return intent
}

// removeStaleRolls removes those of watchers that were killed, as at a shutdown.
func removeStaleRolls(folder string) {
	entries, _ := os.ReadDir(folder) // they only take up room
	for _, entry := range entries {
		var agent proc.ID
		if _, err := fmt.Sscanf(entry.Name(), rollName, &agent.PID, &agent.Start); err != nil || stop.Alive(agent) {
			continue
		}
		if roll, err := os.Open(filepath.Join(folder, entry.Name())); err == nil {
			if !isWatched(roll) {
				_ = os.Remove(roll.Name())
			}
			_ = roll.Close()
		}
	}
}
