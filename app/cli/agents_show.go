package cli

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/spf13/cobra"

	"agentreaper/app/view"
	"agentreaper/engine"
	"agentreaper/engine/monitor"
	"agentreaper/engine/words"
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

	Uptime       int64          `json:"uptime_seconds"`
	StateSeconds int64          `json:"state_seconds"`
	CPUPercent   float64        `json:"cpu_percent"`
	Memory       uint64         `json:"memory_bytes"`
	Summary      string         `json:"summary"`
	Todos        []monitor.Todo `json:"todos"`
}

func agentOf(roll *engine.AgentList, a *monitor.Agent) agentJSON {
	now := roll.Snapshot.Now
	j := agentJSON{
		ID: a.ID, Type: a.Type, Name: view.AgentName(roll, a), State: a.State, PIDs: []int{}, Project: a.Project,
		Uptime: int64(a.Uptime(now).Seconds()), StateSeconds: int64(max(now.Sub(a.Since), 0).Seconds()),
		Summary: a.Summary, Todos: append([]monitor.Todo{}, a.Todos...),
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
	cmd.RunE = withAgent(func(cmd *cobra.Command, e *engine.Engine, roll *engine.AgentList, row view.AgentRow, _ []string) error {
		if *asJSON {
			return printJSON(cmd, agentsJSON{jsonFormat, []agentJSON{agentOf(roll, row.Agent)}})
		}
		e.ReadCommands(roll)
		out := newPage(cmd)
		out.agent(row)
		return out.flush()
	})
	return cmd
}

func agentsScanCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "scan", Short: "Show each running agent's processes, and the evidence for its state", Args: cobra.NoArgs}
	asJSON := jsonFlag(cmd)
	cmd.RunE = withRoll(func(cmd *cobra.Command, e *engine.Engine, roll *engine.AgentList, _ []string) error {
		running := *roll
		running.Agents = slices.DeleteFunc(slices.Clone(roll.Agents), func(a monitor.Agent) bool { return a.Seen == nil })
		if *asJSON || len(running.Agents) == 0 {
			return printAgents(cmd, &running, *asJSON, true)
		}
		e.ReadCommands(roll)
		out := newPage(cmd)
		for i, row := range view.AgentRows(&running) {
			if i > 0 {
				out.line("")
			}
			out.agent(row)
		}
		return out.flush()
	})
	return cmd
}

func (p *page) agent(r view.AgentRow) {
	p.write(p.paint(bold, fmt.Sprintf("%d  %s  ", r.ID, r.Heading())) + p.paint(stateStyle(r.State), r.Status))
	facts := [][]string{{"State", "For " + r.For + ". " + r.Explained}, {"Project", r.Folder}, {"Up", r.Up}, {"Summary", r.Summary}}
	if r.Seen != nil {
		facts = append(facts,
			[]string{"Waits for", r.Seen.WaitingFor}, []string{"Terminal", view.Join(r.Seen.Terminal, r.Seen.Pane.ID)},
			[]string{"Uses", view.Join(r.CPU+" CPU", r.Memory)})
	}
	for i, todo := range r.Todos {
		box := "[ ] "
		if todo.Done {
			box = "[x] "
		}
		facts = append(facts, []string{"To-do " + strconv.Itoa(i+1), box + todo.Text})
	}
	p.proseTable([]column{{style: dim}, {}}, slices.DeleteFunc(facts, func(fact []string) bool { return fact[1] == "" }))
	if r.Seen == nil {
		return
	}
	var tree [][]string
	for _, b := range view.Tree(r.Seen.Members) {
		tree = append(tree, []string{strconv.Itoa(b.Process.PID), words.Bytes(b.Process.Memory), b.Prefix + words.Clip(b.Command, 100)})
	}
	p.table([]column{{title: "PID", right: true, style: dim}, {title: "MEMORY", right: true}, {title: "COMMAND", elastic: true}}, tree)
}
