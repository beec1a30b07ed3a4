package verdict

import (
	"time"

	"agentreaper/engine/proc"
)

const (
	// spinPercent is the share of a core from which a tree is spinning. It is low because many loops share the cores.
	spinPercent = 5
	// restPercent is the most that a tree at rest uses, for its timers and garbage collection.
	restPercent = 2
	// shortestSample is the least time over which a share of a core can be measured.
	shortestSample = 500 * time.Millisecond
	// startUp is the age below which a tree's average says more about its start than about what it does now.
	startUp = 30 * time.Second
)

// measure takes a tree's sample of CPU. At first sight it goes by the average since the tree started.
func (j *judge) measure(t *tree) {
	t.was = j.Memory.stateOf(t.root())
	t.now = State{Start: t.root().Start, Sample: t.was.Sample}
	t.now.Survived = t.was.Survived
	var total time.Duration
	for _, p := range t.members {
		total += p.CPU
	}
	used, span := total-t.was.CPU, j.Snapshot.Awake-t.was.At
	if t.was.At == 0 {
		span = max(j.Snapshot.Now.Sub(t.root().Started), shortestSample)
	}
	if span < shortestSample {
		return
	}
	t.now.At, t.now.CPU, t.now.Percent = j.Snapshot.Awake, total, proc.CPUPercent(used, span)
	t.now.Spinning = (t.was.At != 0 || span > startUp) && used > 2*proc.CPUGrain && proc.CPUPercent(used+proc.CPUGrain, span) >= spinPercent
}

// exceedsRest reports whether more CPU was used over a span than a tree at rest uses.
func exceedsRest(used, span time.Duration) bool {
	return used > 2*proc.CPUGrain && proc.CPUPercent(used-2*proc.CPUGrain, span) > restPercent
}
