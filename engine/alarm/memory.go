package alarm

import (
	"cmp"
	"fmt"
	"slices"

	"agentreaper/engine/job"
	"agentreaper/engine/proc"
	"agentreaper/engine/verdict"
	"agentreaper/engine/words"
)

// The machine is short of memory once less than a tenth is available. Agents hold much of it from a quarter up.
const shortPart, agentsPart = 10, 4

// Limit is runaway_memory: a percentage of the machine's memory, or else a size.
type Limit struct {
	Percent float64
	Bytes   uint64
}

// On returns the limit in bytes. It is zero, which is none, if it depends on a total that could not be read.
func (l Limit) On(ram proc.RAM) uint64 {
	return cmp.Or(l.Bytes, uint64(float64(ram.Total)*l.Percent/100))
}

func isShort(ram proc.RAM) bool { return ram.Critical || ram.Available < ram.Total/shortPart }

type sizedJob struct {
	*job.Job
	size uint64
}

func (k *check) memory() {
	limit, short := k.Limit.On(k.RAM), isShort(k.RAM)
	if limit == 0 {
		return
	}
	jobs, largestOther := k.largeJobs(limit, short)
	var held uint64
	for _, j := range jobs {
		held += j.size
	}
	// In a shortage, a job need not reach the user's limit to freeze the machine.
	threshold, shortage := limit, ""
	if short && held >= k.RAM.Total/agentsPart {
		threshold = min(limit, k.RAM.Total/shortPart)
		shortage = fmt.Sprintf("The machine is short of memory, and agents hold %s of its %s. ", words.Bytes(held), words.Bytes(k.RAM.Total))
	}
	headroom := threshold - min(threshold, largestOther)
	anyGrows := false
	for _, j := range jobs {
		if !k.isWanted(Memory, j.Job) {
			continue
		}
		headroom = min(headroom, threshold-min(threshold, j.size))
		if j.size <= threshold {
			continue
		}
		mark, growing := k.follow(keyOf(Memory, j.Job), j.size, max(j.size/100, 4<<20))
		if !growing {
			continue
		}
		anyGrows = true
		message := shortage + subjectOf(j.Job) + " holds " + words.Bytes(j.size)
		if j.size > limit {
			message += ", past the limit of " + words.Bytes(limit) + ","
		}
		k.raise(Memory, j.Job, largest(j.Members), nameOf(j.Job)+" is running away with memory", message+" and grows by "+rateOf(mark)+".")
		raised := &k.Raised[len(k.Raised)-1]
		// A shortage may be the doing of the user's own programs, so it does not lower the limit for a stop.
		raised.Runaway = j.size > limit && raised.Stoppable && mark.keepsGrowing(k.Snapshot.Awake) && k.mayGoUnasked(j.Job)
	}
	k.Pace = newPace(headroom, limit, k.RAM)
	if shortage != "" && len(jobs) > 0 && !anyGrows && !k.Unsure {
		j := slices.MaxFunc(jobs, func(a, b sizedJob) int { return cmp.Compare(a.size, b.size) })
		k.raise(Memory, j.Job, largest(j.Members), "The machine is short of memory",
			shortage+subjectOf(j.Job)+" holds the most: "+words.Bytes(j.size)+".")
	}
}

// largeJobs measures the agents' jobs that may matter, and returns a size that none of the others exceeds. The sizes
// that the findings already have are enough to rule most out, but not while some of a job may have been swapped out.
func (k *check) largeJobs(limit uint64, short bool) (jobs []sizedJob, largestOther uint64) {
	var members []*proc.Process
	for _, f := range k.ofAgents() {
		if short || f.Memory > limit/2 || k.hasMark(f) {
			members = append(members, f.Members...)
		} else {
			largestOther = max(largestOther, f.Memory)
		}
	}
	if members == nil {
		return nil, largestOther
	}
	for _, j := range k.Jobs().OfEach(members) {
		if isAgents(j) {
			jobs = append(jobs, sizedJob{j, k.sizeOf(j, min(limit, k.RAM.Total/shortPart))})
		}
	}
	return jobs, largestOther
}

func (k *check) hasMark(f *verdict.Finding) bool {
	return slices.ContainsFunc(k.Marks, func(m Mark) bool {
		return m.Kind == Memory && slices.Contains(f.Members, k.Snapshot.Find(m.Job))
	})
}

// sizeOf pays for an exact figure only for a large job whose members may share much, as forked workers do.
func (k *check) sizeOf(j *job.Job, large uint64) uint64 {
	size := k.Footprint(j.Members, false)
	if size > large && size-min(size, k.Footprint([]*proc.Process{largest(j.Members)}, false)) > size/20 {
		return k.Footprint(j.Members, true)
	}
	return size
}

func largest(members []*proc.Process) *proc.Process {
	return slices.MaxFunc(members, func(a, b *proc.Process) int { return cmp.Compare(a.Memory, b.Memory) })
}

func rateOf(m Mark) string {
	if m.Rate < 1<<20 {
		return words.Bytes(max(60*m.Rate, 1<<10)) + " a minute"
	}
	return words.Bytes(m.Rate) + " a second"
}
