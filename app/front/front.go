// Package front brings the terminal that an agent runs in to the front, as far as the system allows.
package front

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"agentreaper/engine"
	"agentreaper/engine/catalog"
	"agentreaper/engine/monitor"
	"agentreaper/engine/proc"
	"agentreaper/engine/report"
	"agentreaper/engine/scan"
)

// Bring selects an agent's tmux pane if it has one, then the tab that shows it, and raises that window. On macOS the first
// call for Terminal or iTerm2 makes the system ask the user about Automation, and waits for the answer.
func Bring(id proc.ID, pane monitor.Pane) error {
	scanner, err := scan.New("", catalog.BuiltIn())
	if err != nil {
		return err
	}
	snapshot, err := scanner.Snapshot(true)
	if err != nil {
		return err
	}
	shown := snapshot.Find(id)
	if shown == nil {
		return report.ErrEnded
	}
	if pane.ID != "" {
		client, err := selectPane(pane)
		if err != nil {
			return err
		}
		shown = snapshot.ByPID(client)
	}
	var ancestry []*proc.Process
	for p := shown; p != nil && p.PID != 1 && !slices.Contains(ancestry, p); p = snapshot.ParentOf(p) {
		ancestry = append(ancestry, p)
	}
	scanner.ReadAll(snapshot, proc.Command|proc.Environment, ancestry)
	var tabErr error
	tab, hasTab := tabOf(ancestry)
	if hasTab {
		if tabErr = tab.choose(); tabErr == nil && tab.raises {
			return nil
		}
	}
	// A pane may be shown over ssh, and a pane or a tab in a window that is in front already.
	if err := raise(ancestry); err != nil && pane.ID == "" && !hasTab {
		return fmt.Errorf("no terminal could be brought to the front: %w", err)
	}
	return tabErr
}

// client is a terminal that is attached to tmux.
type client struct {
	activity int64
	pid      int
	session  string
	name     string
}

// selectPane shows a pane, and returns the PID of the tmux client that shows it.
func selectPane(pane monitor.Pane) (int, error) {
	output, err := engine.Tmux(pane,
		"select-window", "-t", pane.ID, ";", "select-pane", "-t", pane.ID, ";", "display-message", "-p", "-t", pane.ID, "#{session_id}", ";",
		"list-clients", "-F", "#{client_activity} #{client_pid} #{session_id} #{client_name}")
	if err != nil {
		return 0, err
	}
	session, clients, _ := strings.Cut(output, "\n")
	chosen, found := chooseClient(clients, session)
	if !found {
		return 0, errors.New("no terminal is attached to its tmux: run `tmux attach -t " + pane.ID + "`")
	}
	if chosen.session != session {
		_, err = engine.Tmux(pane, "switch-client", "-c", chosen.name, "-t", pane.ID)
	}
	return chosen.pid, err
}

// chooseClient prefers a client that is on the session already, and then the one that was last used.
func chooseClient(list, session string) (chosen client, found bool) {
	var clients []client
	for line := range strings.Lines(list) {
		var c client
		if _, err := fmt.Sscan(line, &c.activity, &c.pid, &c.session, &c.name); err == nil {
			clients = append(clients, c)
		}
	}
	if on := slices.DeleteFunc(slices.Clone(clients), func(c client) bool { return c.session != session }); len(on) > 0 {
		clients = on
	}
	if len(clients) == 0 {
		return client{}, false
	}
	return slices.MaxFunc(clients, func(a, b client) int { return cmp.Compare(a.activity, b.activity) }), true
}

// openArguments are those with which macOS's `open` activates the app that a process runs in, given it and its ancestors.
// Its variable comes first, because iTerm2's shells descend from a server that outlives the app.
func openArguments(ancestry []*proc.Process) ([]string, error) {
	for _, p := range ancestry {
		if bundle := p.Env["__CFBundleIdentifier"]; bundle != "" {
			return []string{"-b", bundle}, nil
		}
	}
	for _, p := range slices.Backward(ancestry) {
		if app, _, inside := strings.Cut(p.Exe, ".app/Contents/"); inside {
			return []string{"-a", app + ".app"}, nil
		}
	}
	return nil, errors.New("it runs in no app")
}

// patience is how long another program may take, if it asks the user nothing.
const patience = 10 * time.Second
