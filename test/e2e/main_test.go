// Package e2e tests the built programs from outside, on real processes.
package e2e

import (
	"flag"
	"os"
	"slices"
	"testing"
	"time"

	"agentreaper/test/stage"
)

func TestMain(m *testing.M) {
	// These tests mostly wait for quarantines, so many more than one for each core can run at once.
	_ = flag.Set("test.parallel", "12")
	os.Exit(m.Run())
}

// parallelWorld returns a world with short waits and further settings, for a test that runs beside the others.
func parallelWorld(t *testing.T, settings string) *stage.World {
	t.Helper()
	t.Parallel()
	w := stage.New(t)
	w.Settings(stage.ShortWaits + settings)
	return w
}

// outlastQuarantine sweeps for longer than any of the short waits.
func outlastQuarantine(w *stage.World, args ...string) {
	for range 3 {
		w.Reap(append([]string{"run"}, args...)...)
		time.Sleep(600 * time.Millisecond)
	}
	w.Reap(append([]string{"run"}, args...)...)
}

// awaitKillReady sweeps until every one of roots is kill-ready or has ended, and returns the preview that showed it.
func awaitKillReady(w *stage.World, roots ...*stage.Actor) (preview stage.Preview) {
	w.SweepUntil("a quarantine to end", func() bool {
		preview = w.Preview()
		return !slices.ContainsFunc(roots, func(a *stage.Actor) bool { return a.Alive() && preview.Of(a).Verdict != "kill-ready" })
	})
	return preview
}

func wantAlive(t *testing.T, roots ...*stage.Actor) {
	t.Helper()
	for _, root := range roots {
		for _, a := range root.Tree() {
			if !a.Alive() && a.Role != stage.Leave {
				t.Errorf("%v was killed", a)
			}
		}
	}
}

func wantGone(t *testing.T, roots ...*stage.Actor) {
	t.Helper()
	for _, root := range roots {
		for _, a := range root.Tree() {
			if a.Alive() {
				t.Errorf("%v was left running", a)
			}
		}
	}
}
