package live

import (
	"time"

	"agentreaper/app/view"
	"agentreaper/engine/catalog"
	"agentreaper/engine/proc"
	"agentreaper/engine/report"
	"agentreaper/engine/verdict"
)

// recordsKept is how many of the latest records the surfaces are given while the preview is open.
const recordsKept = 500

// ShowDetails says whether a surface that shows the jobs' figures and the whole history is open. While one is, every
// look lists and measures the jobs.
func (a *App) ShowDetails(open bool) {
	a.loop.add(func() {
		a.detailed = open
		a.want(look | exact)
	})
}

// listing is a cheap summary of what the jobs and ports were last worked out from.
type listing struct {
	processes uint64
	counts    verdict.Counts
	// agents sums the ids of those whose jobs the menu shows.
	agents int
}

// listingOf covers the processes that are in a finding or in a terminal. It leaves out those that may be gone in a
// moment, and changes once more when a known server is a minute old, since it can take that long to listen.
func listingOf(r *report.Report, agents *report.AgentList) listing {
	const brief, starting = 3 * time.Second, time.Minute
	summary := listing{counts: r.Counts()}
	for _, a := range view.AgentsInMenu(agents) {
		summary.agents += a.ID
	}
	summary.counts.Protected = 0 // it follows each of an agent's commands
	add := func(p *proc.Process) {
		stamp := uint64(p.PID)<<32 ^ p.Start
		switch age := r.Snapshot.Now.Sub(p.Started); {
		case age >= starting && (p.Program.Kind == catalog.DevServer || p.Program.Kind == catalog.Database):
			summary.processes += 3 * stamp
		case age >= brief:
			summary.processes += stamp
		}
	}
	for i := range r.Findings {
		for _, p := range r.Findings[i].Members {
			add(p)
		}
	}
	for _, p := range r.Snapshot.Processes {
		if p.TTY != 0 && r.Snapshot.Owns(p) {
			add(p)
		}
	}
	return summary
}

// listJobs adds the jobs, the ports, the agents' places and the latest records to a survey. An idle app must cost next to
// nothing, so it does that only if a person is looking, or if something has changed.
func (s *surveyor) listJobs(found *survey, changed bool) {
	r, now := found.report, listingOf(found.report, found.agents)
	if now == s.listed && !changed && found.task&(exact|details) == 0 && len(r.Stopped) == 0 {
		return
	}
	s.listed = now
	s.engine.DescribeAgents(found.agents)
	// A fault in the ports leaves the jobs with none, and `reap ports` says why. The engine has reported any in the store.
	if found.task&details != 0 {
		_ = s.engine.ListJobs(r)
		s.engine.Measure(r, r.Jobs...)
		s.engine.MeasureAgents(found.agents)
		found.reaped, _ = s.engine.Store.Recent(recordsKept)
		found.jobMenus = new(view.JobMenusOf(r, found.agents, found.reaped))
		return
	}
	_ = s.engine.ListAgentsJobs(r, found.agents)
	records, _ := s.engine.Store.Recent(view.RecentlyReaped)
	found.jobMenus = new(view.JobMenusOf(r, found.agents, records))
	r.Jobs, r.Ports = nil, nil
}

// adoptJobs makes the jobs of a survey part of the state, if it has listed them.
func (a *App) adoptJobs(found survey) {
	if found.jobMenus == nil {
		return
	}
	a.state.JobMenus, a.state.Jobs, a.state.Reaped = *found.jobMenus, nil, found.reaped
	if found.task&details != 0 {
		a.state.Jobs = found.report
	}
}
