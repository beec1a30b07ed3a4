package main

import (
	"fmt"
	"slices"
	"time"

	"agentreaper/engine/settings"
	"agentreaper/test/stage"
)

func deafToTerm(a *stage.Actor) { a.IgnoresTerm = true }

func (b *bench) stopping() {
	const trees = 50
	w := stage.New(b)
	defer w.Close()
	w.Settings(`quarantine_severed = "1s"`)
	var deaf []*stage.Actor
	for i := range trees {
		deaf = append(deaf, stage.Server(fmt.Sprint("mcp-server-memory --slot ", i)).With(deafToTerm))
	}
	leak(w, deaf...)
	b.heading("Stopping %d trees that ignore TERM, at %d processes", trees, b.fill(w, b.size))
	w.Reap("run")
	time.Sleep(1500 * time.Millisecond)
	took := b.running(w, "reap", "run")()
	if slices.ContainsFunc(deaf, (*stage.Actor).Alive) {
		b.Fatalf("bench: the sweep did not stop them all:\n%s", w.Reap("preview"))
	}
	periods := ratio(took, settings.Defaults().TermGrace)
	b.judge("reap run", fmt.Sprintf("%s  %5.2f grace periods", span(took), periods), "one (under 1.5)", periods < 1.5)
}

// awaitGone returns the moment at which all of a tree is seen to have ended.
func (b *bench) awaitGone(root *stage.Actor) time.Time {
	return b.await(root.String()+" to be reaped", func() bool { return !slices.ContainsFunc(root.Tree(), (*stage.Actor).Alive) })
}
