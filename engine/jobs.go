package engine

import (
	"cmp"
	"fmt"
	"slices"

	"agentreaper/engine/agents"
	"agentreaper/engine/container"
	"agentreaper/engine/job"
	"agentreaper/engine/proc"
	"agentreaper/engine/report"
	"agentreaper/engine/verdict"
)

// jobMemory is what the engine keeps for questions about jobs.
type jobMemory struct {
	// report is the latest that was judged in full. Its inventory is made when it is first asked for.
	report    *report.Report
	inquiry   *verdict.Inquiry
	inventory *job.Inventory

	listening listening
	engines   *container.Engines
	published published

	cpu    map[proc.ID]cpuReading    // by the root of each job that was last measured
	shares map[proc.ID]memoryReading // by each of their members
}

func (m *jobMemory) note(r *report.Report, inquiry *verdict.Inquiry, engines *container.Engines) {
	if m.listening.snapshot != r.Snapshot {
		m.listening = listening{} // or it would keep all of an earlier snapshot in memory
	}
	if inquiry != nil {
		m.report, m.inquiry, m.inventory, m.engines = r, inquiry, nil, engines
	}
}

// listening is the listeners of one snapshot.
type listening struct {
	snapshot  *proc.Snapshot
	listeners []proc.Listener
	err       error
}

func (e *Engine) listeners(snapshot *proc.Snapshot) ([]proc.Listener, error) {
	if e.jobs.listening.snapshot != snapshot {
		listeners, err := e.scanner.Listeners(snapshot)
		e.jobs.listening = listening{snapshot, listeners, err}
	}
	return slices.Clone(e.jobs.listening.listeners), e.jobs.listening.err
}

// PreviewPorts is a quicker preview, for questions about ports and about the processes with these PIDs. Other findings
// may be missing from it.
func (e *Engine) PreviewPorts(pids ...int) (*report.Report, error) {
	return e.look(question{only: func(snapshot *proc.Snapshot) (asked []*proc.Process) {
		listeners, _ := e.listeners(snapshot) // the inventory reports the failure
		for _, l := range listeners {
			asked = append(asked, l.Holder)
		}
		for _, pid := range pids {
			asked = append(asked, snapshot.ByPID(pid))
		}
		return asked
	}})
}

// Inventory returns the jobs of a report that this engine made. It reads the machine as it is asked, so it is only for
// the engine's goroutine; the jobs that it returns are plain data.
func (e *Engine) Inventory(r *report.Report) *job.Inventory {
	if e.jobs.report != r {
		e.judge(r.Snapshot, question{}, e.load())
	}
	if e.jobs.inventory == nil {
		e.jobs.inventory = job.New(job.Case{
			Snapshot: r.Snapshot, Read: e.scanner.Read, Findings: e.jobs.report.Findings, Inquiry: e.jobs.inquiry,
			Listeners: e.listeners, Published: e.publishedContainers, Locate: e.Locate, Home: e.Paths.Home, Projects: e.projects,
		})
	}
	e.jobs.report = r
	return e.jobs.inventory
}

// DropInventory frees what was kept of the last judgement for questions about jobs. It is for a program that then idles.
func (e *Engine) DropInventory() { e.jobs.report, e.jobs.inquiry, e.jobs.inventory = nil, nil, nil }

// ListJobs fills in a report's Jobs and Ports, without what it has just stopped. The error is why no ports are listed.
func (e *Engine) ListJobs(r *report.Report) error { return e.listJobs(r, e.Inventory(r).All()) }

// ListAgentsJobs is ListJobs with no jobs but those of living agents, which costs much less on a crowded machine.
func (e *Engine) ListAgentsJobs(r *report.Report, list *report.AgentList) error {
	var started []*proc.Process
	for i := range list.Agents {
		if seen := list.Agents[i].Seen; seen != nil {
			started = append(started, seen.Members...)
		}
	}
	for i := range r.Findings {
		if f := &r.Findings[i]; f.Owner != (proc.ID{}) && !f.Root().Gone {
			started = append(started, f.Root())
		}
	}
	return e.listJobs(r, e.Inventory(r).OfEach(started))
}

func (e *Engine) listJobs(r *report.Report, jobs []*job.Job) error {
	stopped := map[proc.ID]bool{}
	for i := range r.Stopped {
		for _, p := range r.Stopped[i].Processes {
			stopped[p.ID] = !p.Survived
		}
	}
	inventory := e.Inventory(r)
	r.Jobs = slices.DeleteFunc(jobs, func(j *job.Job) bool { return stopped[j.Root().ID] })
	r.Ports = slices.DeleteFunc(inventory.Ports(), func(port job.Port) bool { return stopped[port.Holder.ID] })
	e.NamePlaces(r)
	return inventory.Problem
}

// stopJobs stops the targets for a person who has been told what protects them. It is judged again only for what nobody
// may overrule. Like an approval, it does without the lock and the store if it must.
func (e *Engine) stopJobs(targets []proc.ID, by string) (*report.Report, error) {
	if unlock, err := e.store.Lock(); err == nil {
		defer unlock()
	}
	whole, stored, err := e.previewAfresh()
	if err != nil {
		return nil, err
	}
	inventory := e.Inventory(whole.Report)
	covered := slices.DeleteFunc(slices.Clone(targets), func(id proc.ID) bool { return whole.Find(id) == nil })
	if len(covered) == 0 {
		return whole.Report, report.ErrEnded
	}
	// An agent's servers and commands go with it, wherever they work.
	inScope := map[proc.ID]bool{}
	for _, id := range covered {
		if j := inventory.Of(whole.Find(id)); !inScope[id] && inventory.Covers(j) {
			for _, member := range j.Targets() {
				inScope[member] = true
			}
		}
	}
	covered = slices.DeleteFunc(covered, func(id proc.ID) bool { return !inScope[id] })
	if len(covered) == 0 {
		return whole.Report, fmt.Errorf("nothing was stopped, as it works outside the folder that --project or %s names", ProjectVariable)
	}

	picked := e.judge(whole.Snapshot, question{intent: verdict.Intent{Purpose: verdict.Overrule, Targets: covered}}, stored)
	whole.ToStop, whole.Left = picked.ToStop, slices.Concat(picked.Left, picked.Spared)
	for i := range whole.ToStop {
		noteOverruled(&whole.ToStop[i], inventory.Of(whole.Find(whole.ToStop[i].Root().ID)))
	}
	err = e.stopCovered(whole, by, evenUnrecorded)
	if err == nil && len(whole.Stopped) == 0 && len(whole.Left) > 0 {
		err = fmt.Errorf("%s was not stopped. %s", whole.Left[0].Name, whole.Left[0].Reason)
	}
	return whole.Report, err
}

// noteOverruled adds to a tree that is to be stopped what its record should say of the job.
func noteOverruled(f *verdict.Finding, j *job.Job) {
	f.Agent = cmp.Or(f.Agent, j.Owner.Agent)
	if f.Agent != "" {
		f.AgentTitle = agents.Title(f.Agent)
	}
	f.Evidence = []string{j.Finding.Reason}
}
