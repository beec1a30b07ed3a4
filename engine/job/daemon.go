package job

import (
	"slices"
	"strconv"
	"time"

	"agentreaper/engine/agents"
	"agentreaper/engine/catalog"
	"agentreaper/engine/proc"
)

// threadDelay is how long after its own start a session may take to open its first thread.
const threadDelay = 15 * time.Second

// IsClientOf reports whether head is an agent in a terminal whose work daemon does.
func IsClientOf(daemon, head *proc.Process) bool {
	agent := agents.Of(head.Program.Agent)
	return head.IsAgent() && head.Program.Kind == catalog.Agent && head.Program.Agent == daemon.Program.Agent && head.TTY != 0 &&
		!agent.RunsOneTurn(head.Args) && agent.UsesDaemon(head.Args)
}

// ClientFor returns which of a daemon's clients, listed oldest first, p works for, or nil. work is all that the daemon
// runs. The folders and variables of all these have been read.
//
// The daemon holds the lock of every thread, so nothing names the terminal. What tells is when p's thread was opened, and
// where its processes work. The answer is sure only if the folders leave one client, and the time is not against it.
func ClientFor(p *proc.Process, clients, work []*proc.Process) (client *proc.Process, sure bool) {
	clients = slices.DeleteFunc(slices.Clone(clients), func(c *proc.Process) bool { return c.Compare(p.ID) > 0 })
	if len(clients) == 0 {
		return nil, false
	}
	agent := clients[0].Program.Agent
	run, thread := markOf(p, agent).Run, []*proc.Process{p}
	for _, other := range work {
		if run != "" && markOf(other, agent).Run == run {
			thread = append(thread, other)
		}
	}
	folders := make([]string, len(thread))
	for i, member := range thread {
		folders[i] = member.Cwd
	}
	return ClientOfRun(run, folders, clients)
}

// ClientOfRun is ClientFor for a thread that works in these folders.
func ClientOfRun(run string, folders []string, clients []*proc.Process) (client *proc.Process, sure bool) {
	byFolder := slices.DeleteFunc(slices.Clone(clients), func(c *proc.Process) bool {
		return !slices.ContainsFunc(folders, func(folder string) bool { return proc.IsUnder(folder, c.Cwd) })
	})
	byTime := slices.DeleteFunc(slices.Clone(clients), func(c *proc.Process) bool {
		delay := openedAt(run).Sub(c.Started)
		return delay < 0 || delay > threadDelay
	})
	byBoth := slices.DeleteFunc(slices.Clone(byFolder), func(c *proc.Process) bool { return !slices.Contains(byTime, c) })
	switch {
	case len(byBoth) > 0:
		return innermost(byBoth), len(byFolder) == 1
	case len(byTime) > 0:
		return byTime[len(byTime)-1], false
	case len(byFolder) > 0:
		return innermost(byFolder), len(byFolder) == 1
	default:
		return nil, false
	}
}

// innermost returns the newest of the clients that work deepest, since a worktree may lie inside its repository.
func innermost(clients []*proc.Process) (best *proc.Process) {
	for _, c := range clients {
		if best == nil || len(c.Cwd) >= len(best.Cwd) {
			best = c
		}
	}
	return best
}

// openedAt is the time that a version 7 UUID begins with, or zero.
func openedAt(id string) time.Time {
	if len(id) != len("01234567-89ab-7def-0123-456789abcdef") || id[14] != '7' {
		return time.Time{}
	}
	milliseconds, err := strconv.ParseInt(id[:8]+id[9:13], 16, 64)
	if err != nil {
		return time.Time{}
	}
	return time.UnixMilli(milliseconds)
}
