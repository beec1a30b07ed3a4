package e2e

import (
	"slices"
	"syscall"
	"testing"

	"agentreaper/test/stage"
)

func TestEveryFamily(t *testing.T) {
	t.Parallel()
	t.Run("first seen as orphans", func(t *testing.T) { testFamilies(t, false) })
	t.Run("first seen with their owners", func(t *testing.T) { testFamilies(t, true) })
}

func testFamilies(t *testing.T, watched bool) {
	w := parallelWorld(t, "")
	leaks, doubts, oneByOne, wanted := leakScenes(), doubtScenes(), oneByOneScenes(), slices.Concat(protectedScenes(), bystanderScenes())
	if watched {
		// Nothing but having seen its parent tells what this one is.
		leaks = append(leaks, scene{"unlisted server with no marker", stage.Program("{home}/bin/invoices serve").With(talkingOn(stage.Pipes)), underKilled(stage.Codex), "severed"})
	}
	offered := slices.Concat(doubts, oneByOne)
	doomed := startScenes(w, slices.Concat(leaks, offered, wanted))
	if watched {
		w.Reap("run")
	}
	w.Kill(doomed...)

	first := w.Preview()
	for _, s := range leaks {
		if f := first.Of(s.subject); f.Verdict != "quarantined" || f.Basis != s.basis || len(f.PIDs) != len(s.subject.Tree()) || f.Reason == "" {
			t.Errorf("%s: want the whole tree quarantined as %s, got %+v", s.name, s.basis, f)
		}
	}
	if t.Failed() {
		return
	}
	w.SweepUntilGone(subjectsOf(leaks)...)
	outlastQuarantine(w)
	last := awaitKillReady(w, subjectsOf(offered)...)
	for _, s := range offered {
		if f := last.Of(s.subject); f.Basis != s.basis || f.Automatic {
			t.Errorf("%s: want it offered as %s, got %+v", s.name, s.basis, f)
		}
	}
	for _, s := range wanted {
		if f := last.Of(s.subject); f.Verdict == "kill-ready" {
			t.Errorf("%s: offered: %+v", s.name, f)
		}
	}
	wantAlive(t, subjectsOf(offered)...)

	w.Reap("run", "--approve")
	wantGone(t, subjectsOf(doubts)...)
	wantAlive(t, subjectsOf(slices.Concat(oneByOne, wanted))...)
}

func TestSurplusCopiesAreOnlyOffered(t *testing.T) {
	w := parallelWorld(t, "surplus_keep = 3\n")
	servers := copiesOf(5, func() *stage.Actor { return stage.Server("mcp-server-memory") })
	w.Start(stage.Terminal(stage.Codex(servers...)))
	preview := awaitKillReady(w, servers[:2]...)
	for _, server := range servers[2:] {
		if f := preview.Of(server); f.Verdict != "protected" {
			t.Errorf("one of the newest copies: %+v", f)
		}
	}
	w.Reap("run", "--approve")
	wantAlive(t, servers...)
}

func TestAClientRestartsTheQuarantine(t *testing.T) {
	w := parallelWorld(t, `reap_automatically = "nothing"`)
	task := stage.ToolShell("node api.js", stage.Node("api.js").With(listening("{tmp}/api.sock")))
	w.Orphan(task)
	awaitKillReady(w, task)

	// What was ready when it was shown is judged again when it is approved.
	client := &stage.Actor{Args: []string{"curl"}, ClientOf: task.Leaf()}
	w.Start(stage.Terminal(client))
	w.Reap("run", "--approve")
	w.Kill(client)
	if f := w.Preview().Of(task); f.Verdict == "kill-ready" {
		t.Errorf("just after its client left: %+v", f)
	}
	wantAlive(t, task)

	awaitKillReady(w, task)
	w.Reap("kill", "--yes", pidOf(task))
	wantGone(t, task)
}

func TestChildrenForkedDuringTheStopGoToo(t *testing.T) {
	w := parallelWorld(t, "")
	server := stage.Server("mcp-server-memory").With(playing(stage.Fork)).With(deafToTerm)
	claude := stage.Claude(server)
	w.Start(claude)
	w.Kill(claude)
	// An approval reaches only what was shown, so it must not fork until the stop has woken it.
	w.Signal(server, syscall.SIGSTOP)
	w.Reap("kill", "--yes", pidOf(server))
	if left := w.Living(); len(left) > 0 {
		t.Errorf("%v were left running", left)
	}
}

func copiesOf(n int, one func() *stage.Actor) []*stage.Actor {
	actors := make([]*stage.Actor, n)
	for i := range actors {
		actors[i] = one()
	}
	return actors
}
