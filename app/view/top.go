package view

import (
	"cmp"
	"slices"

	"agentreaper/engine/job"
	"agentreaper/engine/proc"
)

// Load is jobs whose costs are added up: a living agent with all that it has started, or any other job by itself.
type Load struct {
	// Head is the agent or the lone job. Jobs hold it too, and are in order of cost.
	Head       *job.Job
	Jobs       []*job.Job
	CPUPercent float64
	Memory     uint64
}

// ByCost orders jobs by their memory or CPU, the most costly first.
func ByCost(byCPU bool) func(a, b *job.Job) int {
	return func(a, b *job.Job) int {
		if byCPU && a.CPUPercent != b.CPUPercent {
			return cmp.Compare(b.CPUPercent, a.CPUPercent)
		}
		return cmp.Compare(b.Memory, a.Memory)
	}
}

// Loads gathers measured jobs under their agents, the most costly first.
func Loads(jobs []*job.Job, byCPU bool) (loads []Load) {
	agents := map[*proc.Process]*job.Job{}
	for _, j := range jobs {
		if j.Kind == job.Agent {
			agents[j.Root()] = j
		}
	}
	headOf := func(j *job.Job) *job.Job { return cmp.Or(agents[j.Root()], agents[j.Owner.Process], j) }
	for _, group := range Group(slices.SortedStableFunc(slices.Values(jobs), ByCost(byCPU)), headOf) {
		loads = append(loads, LoadOf(headOf(group[0]), group))
	}
	total := func(l Load) *job.Job { return &job.Job{CPUPercent: l.CPUPercent, Memory: l.Memory} }
	slices.SortStableFunc(loads, func(a, b Load) int { return ByCost(byCPU)(total(a), total(b)) })
	return loads
}

// LoadOf adds up jobs.
func LoadOf(head *job.Job, jobs []*job.Job) Load {
	load := Load{Head: head, Jobs: jobs}
	for _, j := range jobs {
		load.CPUPercent, load.Memory = load.CPUPercent+j.CPUPercent, load.Memory+j.Memory
	}
	return load
}

// Size is how much the load holds: "10 processes in 3 jobs".
func (l Load) Size() string {
	processes := 0
	for _, j := range l.Jobs {
		processes += len(j.Members)
	}
	return InJobs(processes, len(l.Jobs))
}
