package alarm

import (
	"slices"

	"agentreaper/engine/catalog"
	"agentreaper/engine/job"
	"agentreaper/engine/proc"
	"agentreaper/engine/verdict"
)

// IsStoppable reports whether a button may stop a job: it is an agent or an agent's, and holds no app, no shared daemon
// and nobody's terminal.
func (c Case) IsStoppable(j *job.Job) bool {
	if !isAgents(j) || j.Untouchable != "" || j.Kind == job.Container || j.Kind != job.Agent && c.Jobs().WhyLeft(j) != "" {
		return false
	}
	_, spared := c.AsStopped(j)
	return !slices.ContainsFunc(spared, func(f verdict.Finding) bool { return f.Protection != verdict.Whitelisted })
}

// mayGoUnasked reports whether stop_runaways covers a job. Whatever cannot be read counts against that.
func (c Case) mayGoUnasked(j *job.Job) bool {
	if !c.Jobs().IsCommand(j) || j.Spared != "" {
		return false
	}
	covered, spared := c.AsStopped(j)
	holdsMore := func(f verdict.Finding) bool { return f.HoldsData || len(f.Containers) > 0 }
	isDoubtful := func(p *proc.Process) bool {
		return p.Program.Kind == catalog.MCPServer || p.Program.Channel || !p.Gone && !p.Knows(proc.Command|proc.Descriptors)
	}
	return len(spared) == 0 && !slices.ContainsFunc(covered, holdsMore) && !slices.ContainsFunc(j.Members, isDoubtful)
}
