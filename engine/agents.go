package engine

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"agentreaper/engine/agents"
	"agentreaper/engine/monitor"
	"agentreaper/engine/proc"
	"agentreaper/engine/scan"
	"agentreaper/engine/stop"
	"agentreaper/engine/verdict"
)

// RecordFolders are the folders whose changes tell that an agent has started, or changed its state. They may not exist.
func RecordFolders(r *AgentList) []string {
	var folders []string
	add := func(agent *agents.Agent, env map[string]string) {
		if agent.StateFolder != "" {
			folders = append(folders, filepath.Join(agent.FolderFor(r.Home, env), agent.StateFolder))
		}
	}
	for _, agent := range agents.All() {
		add(agent, nil)
	}
	for i := range r.Agents {
		if seen := r.Agents[i].Seen; seen != nil {
			add(agents.Of(seen.Type()), seen.Main().Env)
		}
	}
	slices.Sort(folders)
	return slices.Compact(folders)
}

// leftRecord reports whether an agent that has ended left its record behind, as only a crash or a kill does.
func (e *Engine) leftRecord(p *proc.Process) bool {
	agent := agents.Of(p.Program.Agent)
	_, err := scan.WithTimeout(filepath.Join(agent.FolderFor(e.Paths.Home, p.Env), agent.StateFolder, strconv.Itoa(p.PID)+".json"), os.Stat)
	return err == nil
}

// monitoring is what an engine keeps for the monitor.
type monitoring struct {
	monitor monitor.Monitor
	roster  monitor.Roster
}

// Agents scans, and lists the agents. It judges nothing.
func (e *Engine) Agents() (*AgentList, error) {
	if _, err := e.Settings(); err != nil {
		return nil, err
	}
	// The store is opened on another core while the table is read.
	loaded := make(chan error, 1)
	go func() { loaded <- e.loadRoster() }()
	snapshot, err := e.snapshot()
	problem := <-loaded
	if err != nil {
		return nil, fmt.Errorf("read the processes: %w", err)
	}
	return e.roll(snapshot, problem), nil
}

// AgentsIn lists the agents in the snapshot of the engine's latest report.
func (e *Engine) AgentsIn(report *Report) *AgentList { return e.roll(report.Snapshot, e.loadRoster()) }

// AgentsChanged reports whether an agent that keeps no record has changed since the last look. It costs a few system
// calls for each.
func (e *Engine) AgentsChanged() bool {
	return e.scanner != nil && e.agents.monitor.Changed(senses{e.scanner}, e.thresholds())
}

// ReadCommands fills in the command lines of the agents' trees in the latest roll, which are needed only to draw them.
func (e *Engine) ReadCommands(roll *AgentList) {
	for i := range roll.Agents {
		if seen := roll.Agents[i].Seen; seen != nil && e.scanner != nil {
			e.scanner.ReadAll(roll.Snapshot, proc.Command, seen.Members)
		}
	}
}

func (e *Engine) thresholds() monitor.Thresholds {
	return monitor.Thresholds{CPUPercent: e.settings.IdleCPUPercent, Scans: e.settings.IdleScans}
}

func (e *Engine) roll(snapshot *proc.Snapshot, problem error) *AgentList {
	c := monitor.Case{
		Snapshot: snapshot, System: senses{e.scanner}, Catalog: e.catalog, Thresholds: e.thresholds(), Projects: e.projects,
		Roster: &e.agents.roster,
	}
	seen, sure := e.agents.monitor.Look(c)
	if e.agents.roster.Merge(c, seen) && problem == nil {
		// Another program may be adding the same agent, so the merge that counts is made on what is stored.
		problem = e.ChangeRoster(func(r *monitor.Roster) error { r.Merge(c, seen); return nil })
	}
	return &AgentList{
		Agents: e.agents.roster.List(c, seen), Snapshot: snapshot, Catalog: e.catalog, Home: e.Paths.Home,
		Sure: sure, NextCheck: e.agents.monitor.NextCheck(), Problem: problem, LeftRecord: e.leftRecord,
	}
}

// StopAgent stops an agent with all that it started.
func (e *Engine) StopAgent(a *monitor.Agent, by string) (*Report, error) {
	if a.Seen == nil {
		return nil, fmt.Errorf("agent %d has no running process", a.ID)
	}
	return e.stopAgent(a.Seen.Targets, by)
}

// stopAgent stops the agent that is the first of the targets, with all that it started.
func (e *Engine) stopAgent(targets []proc.ID, by string) (*Report, error) {
	report, err := e.Stop(verdict.Intent{Purpose: verdict.StopAgents, Targets: targets}, by)
	switch head := targets[0]; {
	case err != nil:
		return report, err
	case stop.Alive(head) && !slices.ContainsFunc(report.Covered(), func(f verdict.Finding) bool { return f.Root().ID == head }):
		return report, fmt.Errorf("the agent with PID %d was left running: it is whitelisted or kept, or this very command runs under it", head.PID)
	case len(report.Stopped) == 0:
		return report, ErrEnded
	default:
		return report, nil
	}
}

// senses are the monitor's, on this machine.
type senses struct{ *scan.Scanner }

func (senses) Alive(id proc.ID) bool                    { return stop.Alive(id) }
func (senses) TerminalPath(terminal proc.Device) string { return scan.TerminalPath(terminal) }

func (senses) Title(pane monitor.Pane) string {
	title, _ := Tmux(pane, "display-message", "-p", "-t", pane.ID, "#{pane_title}") // no title is no sign
	return title
}
