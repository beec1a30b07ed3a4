package cli

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/spf13/cobra"

	"agentreaper/app/term"
	"agentreaper/app/view"
	"agentreaper/engine"
	"agentreaper/engine/monitor"
	"agentreaper/engine/report"
)

type agentsJSON struct {
	Format int         `json:"format"`
	Agents []agentJSON `json:"agents"`
}

type agentJSON struct {
	ID         int           `json:"id"`
	Type       string        `json:"type"`
	Name       string        `json:"name"`
	State      monitor.State `json:"state"`
	WaitingFor string        `json:"waiting_for"`
	Sign       monitor.Sign  `json:"sign"`
	Running    bool          `json:"running"`
	PID        int           `json:"pid"`
	PIDs       []int         `json:"pids"`
	Project    string        `json:"project"`
	Terminal   string        `json:"terminal"`
	Pane       string        `json:"tmux_pane"`
	Window     string        `json:"tmux_window"`

	Session    string `json:"session_name"`
	Repository string `json:"repository"`
	Branch     string `json:"branch"`
	Died       bool   `json:"died"`
	Resume     string `json:"resume_command"`

	Uptime       int64          `json:"uptime_seconds"`
	StateSeconds int64          `json:"state_seconds"`
	CPUPercent   float64        `json:"cpu_percent"`
	Memory       uint64         `json:"memory_bytes"`
	Summary      string         `json:"summary"`
	Todos        []monitor.Todo `json:"todos"`
}

func agentOf(list *report.AgentList, a *monitor.Agent) agentJSON {
	now := list.Snapshot.Now
	j := agentJSON{
		ID: a.ID, Type: a.Type, Name: view.AgentName(list, a), State: a.State, PIDs: []int{}, Project: a.Project,
		Uptime: int64(a.Uptime(now).Seconds()), StateSeconds: int64(max(now.Sub(a.Since), 0).Seconds()),
		Summary: a.Summary, Todos: append([]monitor.Todo{}, a.Todos...),
		Window: a.Window, Session: a.Session, Repository: a.Place.Repository, Branch: a.Place.Branch, Died: a.Died,
	}
	if a.Died {
		j.Resume = view.ResumeCommand(a)
	}
	if len(a.Own) > 0 {
		j.PID = a.Own[0].PID
	}
	if seen := a.Seen; seen != nil {
		j.Running, j.WaitingFor, j.Sign, j.Terminal, j.Pane = true, seen.WaitingFor, seen.Sign, seen.Terminal, seen.Pane.ID
		j.CPUPercent, j.Memory = float64(int(seen.CPUPercent*10))/10, seen.Memory
		for _, p := range seen.Members {
			j.PIDs = append(j.PIDs, p.PID)
		}
	}
	return j
}

func agentsShowCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "show ID", Short: "Show one agent in full, with its notes and processes", Args: operands(cobra.ExactArgs(1))}
	asJSON := jsonFlag(cmd)
	cmd.RunE = withAgent(func(out *page, e *engine.Engine, list *report.AgentList, row view.AgentRow, _ []string) error {
		e.MeasureAgents(list)
		if *asJSON {
			return printJSON(out, agentsJSON{jsonFormat, []agentJSON{agentOf(list, row.Agent)}})
		}
		e.ReadCommands(list)
		out.agent(view.AgentRowOf(list, row.Agent))
		return nil
	})
	return cmd
}

func agentsScanCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "scan", Short: "Show each running agent's processes, and the evidence for its state", Args: cobra.NoArgs}
	asJSON := jsonFlag(cmd)
	cmd.RunE = withAgents(func(out *page, e *engine.Engine, list *report.AgentList, _ []string) error {
		describe(e, list)
		running := *list
		running.Agents = slices.DeleteFunc(slices.Clone(list.Agents), func(a monitor.Agent) bool { return a.Seen == nil })
		if *asJSON || len(running.Agents) == 0 {
			return printAgents(out, &running, *asJSON, true)
		}
		e.ReadCommands(list)
		for i, row := range view.AgentRows(&running) {
			if i > 0 {
				out.Blank()
			}
			out.agent(row)
		}
		return nil
	})
	return cmd
}

func (p *page) agent(r view.AgentRow) {
	p.Add(p.Paint(term.Bold, fmt.Sprintf("%d  %s  ", r.ID, r.Heading())) + p.Paint(term.OfAgent(r), r.Status))
	facts := [][]string{{"State", "For " + r.For + ". " + r.Explained}, {"Project", r.Folder}, {"Resume", r.Resume}, {"Up", r.Up}, {"Summary", r.Summary}}
	if r.Seen != nil {
		facts = append(facts,
			[]string{"Waits for", r.Seen.WaitingFor}, []string{"Terminal", view.Join(r.Seen.Terminal, r.Window, r.Seen.Pane.ID)},
			[]string{"Uses", view.Join(r.CPU+" CPU", r.Memory)})
	}
	for i, todo := range r.Todos {
		box := "[ ] "
		if todo.Done {
			box = "[x] "
		}
		facts = append(facts, []string{"To-do " + strconv.Itoa(i+1), box + todo.Text})
	}
	p.ProseTable([]term.Column{{Style: term.Dim}, {}}, slices.DeleteFunc(facts, func(fact []string) bool { return fact[1] == "" }))
	if r.Seen != nil {
		p.Tree(r.Seen.Members)
	}
}
