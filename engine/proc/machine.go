package proc

// RAM is the state of the machine's memory, in bytes.
type RAM struct {
	Total, Available uint64
	// Taken rises as programs take memory for their own data, even if it is then swapped out. Only its rises mean anything.
	Taken uint64
	// Critical says that the system itself reports that it is running out.
	Critical bool
}

// Quota is how much is used of something that the system limits. The zero Quota has no limit.
type Quota struct{ Used, Limit int }

// Share is the part of the limit that is used.
func (q Quota) Share() float64 {
	if q.Limit <= 0 {
		return 0
	}
	return float64(q.Used) / float64(q.Limit)
}

// Tighter returns whichever quota is nearer to its limit.
func (q Quota) Tighter(other Quota) Quota {
	if other.Share() > q.Share() {
		return other
	}
	return q
}

// Tasks is what p counts for against a limit on processes. Linux counts each thread.
func (p *Process) Tasks() int { return max(p.Threads, 1) }

// Tasks is what the user's processes, and the zombies that they hold, count for against a limit on processes.
func (s *Snapshot) Tasks() (count int) {
	for _, p := range s.Processes {
		if s.Owns(p) {
			count += p.Tasks()
		}
	}
	for _, zombies := range s.Zombies {
		count += zombies
	}
	return count
}
