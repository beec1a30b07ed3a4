package main

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"agentreaper/app/control"
	"agentreaper/test/stage"
	"agentreaper/test/stage/desktop"
)

const (
	// churnSize is small so that the wake-ups are quick. What piles up with each does so at any size.
	churnSize  = 100
	churnBatch = 20
	// flat is how much private memory may differ, between two collections of garbage, without having grown.
	flat megabytes = 1
)

// churn wakes the app again and again, each time to a change. Its timer gives at most one sweep a second, so it is woken
// by openings of its menu, at each of which it redraws and sweeps.
func (b *bench) churn() {
	if !b.canShowApp("the app's memory under churn") {
		return
	}
	w := stage.NewWithAccount(b)
	defer w.Close()
	w.Settings(nothingDue + `interval = "1s"`)
	w.Start(stage.Terminal(stage.Claude(stage.MCPServer())))
	b.fill(w, churnSize)
	d := b.launch(w)

	var leaks []*stage.Actor
	var samples []footprint
	woken := 0
	for began := time.Now(); woken < b.wakeUps && (woken == 0 || time.Since(began) < b.churnLimit); woken++ {
		swept := d.Send(control.Ask).LastSweep
		if len(leaks) == 0 {
			leaks = leak(w, servers(churnBatch)...)
			samples = append(samples, b.footprintOf(d.App.PID))
		} else {
			w.Kill(leaks[0])
			leaks = leaks[1:]
		}
		d.Event(desktop.Item{}, "opened")
		counts := fmt.Sprintf("0 · %d · ", len(leaks))
		b.await("the title to begin with "+counts, func() bool { return strings.HasPrefix(d.Title(), counts) })
		b.await("a sweep", func() bool { return d.Send(control.Ask).LastSweep.After(swept) })
	}

	if woken < b.wakeUps {
		b.leaveOut(fmt.Sprintf("%d of the %d sweeps", b.wakeUps-woken, b.wakeUps), fmt.Sprint("-churn-limit is ", b.churnLimit))
	}
	b.heading("The app after %d sweeps with churn, at about %d processes", woken, churnSize)
	// The first fifth warms up.
	fifth := max(len(samples)/5, 1)
	early, late := typical(samples[min(fifth, len(samples)-fifth):][:fifth]), typical(samples[len(samples)-fifth:])
	growth := late.private - early.private
	b.judge("growth of private memory", growth.String(), fmt.Sprintf("at most %g MB", float64(flat)), growth <= flat)
	b.judgeMemory(late)
}

// typical is the sample with the median of private memory.
func typical(samples []footprint) footprint {
	sorted := slices.SortedFunc(slices.Values(samples), func(a, b footprint) int { return cmp.Compare(a.private, b.private) })
	return sorted[len(sorted)/2]
}
