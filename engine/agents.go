package engine

import (
	"os"
	"path/filepath"
	"slices"

	"agentreaper/engine/agents"
	"agentreaper/engine/hook"
	"agentreaper/engine/monitor"
	"agentreaper/engine/proc"
	"agentreaper/engine/report"
	"agentreaper/engine/scan"
)

// Agents scans, and lists the agents. It judges nothing.
func (e *Engine) Agents() (*report.AgentList, error) {
	if err := e.refreshSettings(); err != nil {
		return nil, err
	}
	var problem error
	snapshot, err := e.scanWhile(func() {
		e.rememberSettings()
		problem = e.loadRoster()
	})
	if err != nil {
		return nil, err
	}
	return e.listAgents(e.agentsCase(snapshot), problem), nil
}

// AgentsIn lists the agents in the snapshot of a report.
func (e *Engine) AgentsIn(r *report.Report) *report.AgentList {
	return e.listAgents(e.agentsCase(r.Snapshot), e.loadRoster())
}

// AgentsToFollow is AgentsIn for a program that goes on with FollowAgents. Unless withPast is set, it leaves out
// those that finished a while ago.
func (e *Engine) AgentsToFollow(r *report.Report, withPast bool) *report.AgentList {
	c := e.agentsCase(r.Snapshot)
	c.OnlyCurrent = !withPast
	list := e.listAgents(c, e.loadRoster())
	_ = os.Mkdir(list.SessionFolder, 0o700) // so that the first state of an agent that is connected later is seen too
	list.Folders = slices.DeleteFunc(recordFolders(list), func(folder string) bool { return !fileExists(folder) })
	e.following.list = list
	return list
}

// ReadCommands fills in the command lines of the agents' trees, which are needed only to draw them.
func (e *Engine) ReadCommands(list *report.AgentList) {
	for i := range list.Agents {
		if seen := list.Agents[i].Seen; seen != nil {
			e.scanner.ReadAll(list.Snapshot, proc.Command, seen.Members)
		}
	}
}

func (e *Engine) thresholds() monitor.Thresholds {
	return monitor.Thresholds{CPUPercent: e.settings.IdleCPUPercent, Scans: e.settings.IdleScans}
}

func (e *Engine) agentsCase(snapshot *proc.Snapshot) monitor.Case {
	return monitor.Case{
		Snapshot: snapshot, System: e.scanner, Catalog: e.settings.catalog, Thresholds: e.thresholds(), Projects: e.projects, Roster: &e.roster,
		Home: e.Paths.Home, Exists: fileExists, WereWorking: e.monitor.Working(),
		Sessions: e.scanner.Sessions(snapshot),
	}
}

func (e *Engine) listAgents(c monitor.Case, problem error) *report.AgentList {
	seen, sure := e.monitor.Look(c)
	e.following.list, e.following.c, e.following.seen = nil, c, seen
	if e.roster.Merge(c, seen) && problem == nil {
		// Another program may be adding the same agent, so the merge that counts is made on what is stored.
		problem = e.ChangeRoster(func(r *monitor.Roster) error { r.Merge(c, seen); return nil })
	}
	return &report.AgentList{
		Agents: e.asLastDescribed(e.roster.List(c, seen)), Snapshot: c.Snapshot, Catalog: c.Catalog, Home: e.Paths.Home,
		SessionFolder: string(hook.Sessions(e.Paths.Data)),
		Sure:          sure, NextCheck: e.monitor.NextCheck(), Problem: problem, SettingsProblem: e.settings.problem, LeftRecord: e.leftRecord,
	}
}

// recordFolders are the folders whose changes tell that an agent has started, or changed its state. They may not exist.
func recordFolders(r *report.AgentList) []string {
	folders := []string{r.SessionFolder}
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
	return fileExists(agents.Of(p.Program.Agent).StateFile(e.Paths.Home, p.Env, p.PID))
}

func fileExists(file string) bool {
	_, err := scan.WithTimeout(file, os.Stat)
	return err == nil
}

func (e *Engine) loadRoster() error {
	stored, err := e.store.roster.Get()
	if err == nil {
		e.roster = stored
	}
	return err
}

// ChangeRoster changes the stored list of agents, in one transaction.
func (e *Engine) ChangeRoster(change func(*monitor.Roster) error) error {
	var changed *monitor.Roster
	err := e.store.roster.Update(func(r *monitor.Roster) error { changed = r; return change(r) })
	if err == nil {
		e.roster = *changed
	}
	return err
}

// ChangeAgent changes one entry of the stored list.
func (e *Engine) ChangeAgent(id int, change func(*monitor.Entry) error) error {
	return e.ChangeRoster(func(r *monitor.Roster) error {
		entry, err := r.Find(id)
		if err != nil {
			return err
		}
		return change(entry)
	})
}

// MarkDone shows an agent as done. One that still runs is shown so until its state next changes.
func (e *Engine) MarkDone(id int) error {
	return e.ChangeAgent(id, func(entry *monitor.Entry) error { entry.SetState(monitor.Done, e.clock.Now()); return nil })
}

// RemoveAgent takes an agent off the list, and leaves it running.
func (e *Engine) RemoveAgent(id int) error {
	return e.ChangeAgent(id, func(entry *monitor.Entry) error { entry.Remove(); return nil })
}

// ClearAgents empties the list, and returns how many it held.
func (e *Engine) ClearAgents() (count int, err error) {
	err = e.ChangeRoster(func(r *monitor.Roster) error { count = r.Clear(e.projects); return nil })
	return count, err
}
