package engine

import (
	"strings"
	"time"

	"agentreaper/engine/job"
	"agentreaper/engine/monitor"
	"agentreaper/engine/proc"
	"agentreaper/engine/report"
)

// whereabouts are what DescribeAgents found of one agent.
type whereabouts struct {
	place  job.Place
	window string
}

// DescribeAgents fills in each agent's repository, branch and tmux window. That reads files and runs tmux, so later
// lists repeat what was found until it is called again.
func (e *Engine) DescribeAgents(list *report.AgentList) {
	places, windows := make([]*job.Place, len(list.Agents)), map[string]map[string]string{}
	for i := range list.Agents {
		a := &list.Agents[i]
		places[i], a.Place = &a.Place, job.Place{Folder: a.Project}
		if a.Project != "" {
			a.Place.Checkout = e.Locate(a.Project)
		}
		if a.Seen == nil || a.Seen.Pane.ID == "" {
			continue
		}
		pane := a.Seen.Pane
		if windows[pane.Socket] == nil {
			windows[pane.Socket] = tmuxWindows(pane)
		}
		a.Window = windows[pane.Socket][pane.ID]
	}
	job.Label(places, list.Home)
	e.described = make(map[int]whereabouts, len(list.Agents))
	for _, a := range list.Agents {
		e.described[a.ID] = whereabouts{a.Place, a.Window}
	}
}

func (e *Engine) asLastDescribed(list []monitor.Agent) []monitor.Agent {
	for i := range list {
		found := e.described[list[i].ID]
		list[i].Place, list[i].Window = found.place, found.window
	}
	return list
}

// tmuxWindows returns the "session:window" of each pane on one pane's server.
func tmuxWindows(server monitor.Pane) map[string]string {
	windows := map[string]string{}
	output, _ := Tmux(server, "list-panes", "-a", "-F", "#{pane_id} #{session_name}:#{window_index}") // the pane's id then stands in
	for line := range strings.Lines(output) {
		pane, window, _ := strings.Cut(strings.TrimSpace(line), " ")
		windows[pane] = window
	}
	return windows
}

// MeasureAgents makes the agents' memory count no shared page twice, and their CPU that of the last moments. For an
// agent that this engine has seen only once, that takes a quarter of a second.
func (e *Engine) MeasureAgents(list *report.AgentList) {
	var running []*monitor.Running
	for i := range list.Agents {
		if seen := list.Agents[i].Seen; seen != nil {
			running, seen.Memory = append(running, seen), 0
			for _, p := range seen.Members {
				seen.Memory += e.shareOf(p, list.Snapshot.Awake)
			}
		}
	}
	for _, seen := range running {
		if !seen.CPUIsRecent {
			seen.CPUPercent, seen.CPUIsRecent = e.cpuSince(list.Snapshot, seen.Members), true
		}
	}
}

// shareOf takes a process's share of memory from the measuring of its job, if that is recent.
func (e *Engine) shareOf(p *proc.Process, now time.Duration) uint64 {
	if reading, known := e.jobs.shares[p.ID]; known && now-reading.at <= shareLasts {
		return reading.share
	}
	return e.scanner.MemoryShares(p)[0]
}
