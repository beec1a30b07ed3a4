package engine

import (
	"slices"
	"time"

	"agentreaper/engine/job"
	"agentreaper/engine/proc"
	"agentreaper/engine/report"
)

const (
	// cpuSample is the shortest time over which a job's CPU is measured.
	cpuSample = 250 * time.Millisecond
	// cpuRecent is the longest: over more, the figure would not be the job's cost now.
	cpuRecent = 2 * time.Minute
	// shareLasts is how long a process's share of memory is trusted while its resident size stays much the same.
	shareLasts = time.Minute
)

type cpuReading struct {
	at, used time.Duration
	percent  float64
}

type memoryReading struct {
	at              time.Duration
	resident, share uint64
}

// Measure fills in the CPU and memory of a report's jobs. The CPU is that since this engine last measured them. If it
// has not done so lately, it watches them for a quarter of a second.
func (e *Engine) Measure(r *report.Report, jobs ...*job.Job) {
	e.MeasureMemory(r, jobs...)
	jobs = withProcesses(jobs)
	before, now := e.jobs.cpu, r.Snapshot.Awake
	e.jobs.cpu = make(map[proc.ID]cpuReading, len(jobs))
	var unseen []*job.Job
	for _, j := range jobs {
		reading := cpuReading{at: now}
		for _, p := range j.Members {
			reading.used += p.CPU
		}
		switch old, age := before[j.Root().ID], r.Snapshot.Now.Sub(j.Root().Started); {
		case old.at != 0 && now-old.at < cpuSample:
			reading = old
		case old.at != 0 && now-old.at <= cpuRecent:
			reading.percent = proc.CPUPercent(reading.used-old.used, now-old.at)
		case before != nil && age <= cpuRecent:
			reading.percent = proc.CPUPercent(reading.used, max(age, cpuSample))
		default:
			unseen = append(unseen, j)
		}
		j.CPUPercent, e.jobs.cpu[j.Root().ID] = reading.percent, reading
	}
	for _, j := range unseen {
		reading := e.jobs.cpu[j.Root().ID]
		reading.percent = e.cpuSince(r.Snapshot, j.Members)
		j.CPUPercent, e.jobs.cpu[j.Root().ID] = reading.percent, reading
	}
}

// cpuSince is the share of a core that processes have used since their snapshot. It waits until that is cpuSample old.
func (e *Engine) cpuSince(snapshot *proc.Snapshot, members []*proc.Process) float64 {
	if wait := cpuSample - e.clock.Now().Sub(snapshot.Now); wait > 0 {
		e.clock.Sleep(wait)
	}
	var used time.Duration
	for _, p := range members {
		used -= p.CPU
		// The time of a member that has ended is now its parent's.
		if activity, err := e.scanner.Activity(p.ID, 0); err == nil {
			used += activity.CPU
		}
	}
	return proc.CPUPercent(used, max(e.clock.Now().Sub(snapshot.Now), cpuSample))
}

// withProcesses leaves out containers. The stand-in for one is no process, and its PID may be another's by now.
func withProcesses(jobs []*job.Job) []*job.Job {
	return slices.DeleteFunc(slices.Clone(jobs), func(j *job.Job) bool { return j.Kind == job.Container })
}

// MeasureMemory fills in the memory of a report's jobs.
func (e *Engine) MeasureMemory(r *report.Report, jobs ...*job.Job) {
	before, now := e.jobs.shares, r.Snapshot.Awake
	jobs, e.jobs.shares = withProcesses(jobs), make(map[proc.ID]memoryReading, len(before))
	var due []*proc.Process
	for _, j := range jobs {
		for _, p := range j.Members {
			reading, known := before[p.ID]
			change := max(p.Memory, reading.resident) - min(p.Memory, reading.resident)
			if known && now-reading.at <= shareLasts && change <= reading.resident/20 {
				e.jobs.shares[p.ID] = reading
			} else {
				due = append(due, p)
			}
		}
	}
	for i, share := range e.scanner.MemoryShares(due...) {
		e.jobs.shares[due[i].ID] = memoryReading{now, due[i].Memory, share}
	}
	for _, j := range jobs {
		j.Memory = 0
		for _, p := range j.Members {
			j.Memory += e.jobs.shares[p.ID].share
		}
	}
}
