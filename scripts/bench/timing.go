package main

import (
	"os/exec"
	"slices"
	"time"

	"agentreaper/scripts/stage"
)

const (
	// Once a comparison has taken roundsBudget, it ends as soon as it has fewestRounds.
	roundsBudget = 10 * time.Second
	fewestRounds = 5
)

// trial does something once, and returns how long the part that matters took.
type trial func() time.Duration

// medians runs trials in turn, so that a change in the machine's load falls on all alike. The first round only warms up.
func (b *bench) medians(trials ...trial) []time.Duration {
	for _, try := range trials {
		try()
	}
	times := make([][]time.Duration, len(trials))
	for round, began := 0, time.Now(); round < b.runs && (round < fewestRounds || time.Since(began) < roundsBudget); round++ {
		for i := range trials {
			turn := (i + round) % len(trials)
			times[turn] = append(times[turn], trials[turn]())
		}
	}
	middles := make([]time.Duration, len(trials))
	for i := range times {
		slices.Sort(times[i])
		middles[i] = times[i][len(times[i])/2]
	}
	return middles
}

// running times a command from its start to its exit, with its output discarded. It must succeed.
func (b *bench) running(w *stage.World, line ...string) trial {
	return b.runningEach(w, func() *exec.Cmd { return w.Command(line[0], line[1:]...) })
}

func (b *bench) runningEach(w *stage.World, prepare func() *exec.Cmd) trial {
	return func() time.Duration {
		cmd := prepare()
		began := time.Now()
		if err := cmd.Run(); err != nil {
			b.Fatalf("bench: %v: %v. Run again, it gave %v", cmd, err, w.Finish(prepare()))
		}
		return time.Since(began)
	}
}
