package engine

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"agentreaper/engine/agent"
	"agentreaper/engine/catalog"
	"agentreaper/engine/proc"
	"agentreaper/engine/scan"
	"agentreaper/engine/stop"
	"agentreaper/engine/verdict"
)

// Roll is the outcome of a look at the agents.
type Roll struct {
	Agents   []agent.Agent
	Snapshot *proc.Snapshot
	Catalog  *catalog.Catalog
	Home     string

	// Sure is false if some state is only a guess, which a look after agent.SampleTime would settle.
	Sure bool
	// NextPulse is how soon AgentsStirred should be asked, or zero if every agent keeps a record.
	NextPulse time.Duration
	// Problem is why the list could not be read or stored. Ids then last only as long as the engine.
	Problem error
}

// Find returns the agent with an id.
func (r *Roll) Find(id int) (*agent.Agent, error) {
	if i := slices.IndexFunc(r.Agents, func(a agent.Agent) bool { return a.ID == id }); i >= 0 {
		return &r.Agents[i], nil
	}
	return nil, agent.NoSuch(id)
}

// RecordFolders are the folders whose changes tell that an agent has started, or changed its state. They may not exist.
func (r *Roll) RecordFolders() []string {
	folders := []string{filepath.Join(scan.ClaudeFolder(r.Home, &proc.Process{}), "sessions")}
	for i := range r.Agents {
		if seen := r.Agents[i].Seen; seen != nil && seen.Type() == "claude" {
			folders = append(folders, filepath.Join(scan.ClaudeFolder(r.Home, seen.Main()), "sessions"))
		}
	}
	slices.Sort(folders)
	return slices.Compact(folders)
}

// LeftRecord reports whether an agent that has ended left its record behind, as only a crash or a kill does.
func (r *Roll) LeftRecord(p *proc.Process) bool {
	_, err := scan.Promptly(filepath.Join(scan.ClaudeFolder(r.Home, p), "sessions", strconv.Itoa(p.PID)+".json"), os.Stat)
	return err == nil
}

// agents is what an engine keeps for the monitor.
type agents struct {
	monitor agent.Monitor
	roster  agent.Roster
}

// Agents scans, and lists the agents. It judges nothing.
func (e *Engine) Agents() (*Roll, error) {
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
func (e *Engine) AgentsIn(report *Report) *Roll { return e.roll(report.Snapshot, e.loadRoster()) }

// AgentsStirred reports whether an agent that keeps no record has changed since the last look. It costs a few system
// calls for each.
func (e *Engine) AgentsStirred() bool {
	return e.scanner != nil && e.agents.monitor.Stirred(senses{e.scanner}, e.thresholds())
}

// ReadCommands fills in the command lines of the agents' trees in the latest roll, which are needed only to draw them.
func (e *Engine) ReadCommands(roll *Roll) {
	for i := range roll.Agents {
		if seen := roll.Agents[i].Seen; seen != nil && e.scanner != nil {
			e.scanner.ReadAll(roll.Snapshot, proc.Command, seen.Members)
		}
	}
}

func (e *Engine) thresholds() agent.Thresholds {
	return agent.Thresholds{CPUPercent: e.settings.IdleCPUPercent, Scans: e.settings.IdleScans}
}

func (e *Engine) roll(snapshot *proc.Snapshot, problem error) *Roll {
	c := agent.Case{
		Snapshot: snapshot, Senses: senses{e.scanner}, Catalog: e.catalog, Thresholds: e.thresholds(), Projects: e.projects,
		Roster: &e.agents.roster,
	}
	seen, sure := e.agents.monitor.Look(c)
	if e.agents.roster.Merge(c, seen) && problem == nil {
		// Another program may be adding the same agent, so the merge that counts is made on what is stored.
		problem = e.ChangeRoster(func(r *agent.Roster) error { r.Merge(c, seen); return nil })
	}
	return &Roll{
		Agents: e.agents.roster.List(c, seen), Snapshot: snapshot, Catalog: e.catalog, Home: e.Paths.Home,
		Sure: sure, NextPulse: e.agents.monitor.NextPulse(), Problem: problem,
	}
}

// StopAgent stops an agent with all that it started.
func (e *Engine) StopAgent(a *agent.Agent, by string) (*Report, error) {
	if a.Seen == nil {
		return nil, fmt.Errorf("agent %d has no running process", a.ID)
	}
	report, err := e.Stop(verdict.Intent{Verb: verdict.StopAgents, Targets: a.Seen.Targets}, by)
	switch head := a.Seen.Head().ID; {
	case err != nil:
		return report, err
	case stop.Alive(head) && !slices.ContainsFunc(report.Covered(), func(f verdict.Finding) bool { return f.Root().ID == head }):
		return report, fmt.Errorf("agent %d was left running: it is whitelisted or kept, or this very command runs under it", a.ID)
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

func (senses) Title(pane agent.Pane) string {
	title, _ := Tmux(pane, "display-message", "-p", "-t", pane.ID, "#{pane_title}") // no title is no sign
	return title
}
