package e2e

import (
	"bytes"
	"encoding/json"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"agentreaper/test/stage"
)

func memoryServer() *stage.Actor { return stage.Server("mcp-server-memory") }

func countAlive(actors []*stage.Actor) int {
	return len(slices.DeleteFunc(slices.Clone(actors), func(a *stage.Actor) bool { return !a.Alive() }))
}

func TestPreviewAdvancesNothing(t *testing.T) {
	w := parallelWorld(t, "")
	server := stage.MCPServer()
	w.Orphan(server)
	for range 3 {
		if p := w.Preview(); p.Format != 1 || p.Counts.Quarantined != 3 || p.Counts.KillReady != 0 || p.Of(server).Agent != "claude" || p.Of(server).Project != w.Project {
			t.Fatalf("%+v", p)
		}
		time.Sleep(600 * time.Millisecond)
	}
	w.Reap("run")
	wantAlive(t, server)
}

func TestTheDefaultWaitsHold(t *testing.T) {
	w := parallelWorld(t, "")
	w.Settings("")
	server, task := stage.MCPServer(), stage.ToolShell("npm run dev", stage.DevServer())
	w.Orphan(server, task)
	p := w.Preview()
	if p.Of(server).ReadyInSeconds != 30 || p.Of(task).ReadyInSeconds != 15*60 {
		t.Errorf("%+v", p)
	}
	outlastQuarantine(w, "--approve")
	wantAlive(t, task)
}

func TestProjectNarrowsPreviewAndRun(t *testing.T) {
	w := parallelWorld(t, "")
	inside := memoryServer().With(func(a *stage.Actor) { a.Dir = "{project}/packages/api" })
	beside := memoryServer().With(func(a *stage.Actor) { a.Dir = "{project}-v2" })
	w.Orphan(inside, beside)
	for _, folder := range []string{w.Project, w.Project + "/", ".", "../shop/packages"} {
		if p := w.Preview("--project", folder); p.Of(inside).PID == 0 || p.Of(beside).PID != 0 {
			t.Errorf("--project %s: %+v", folder, p)
		}
	}
	w.Until("the project's leak to be reaped", func() bool {
		w.Reap("run", "--project", w.Project)
		return !inside.Alive()
	})
	outlastQuarantine(w, "--approve", "--project", w.Project)
	wantAlive(t, beside)
}

// Every other test relies on this to be harmless.
func TestNoFlagWidensTheConfinement(t *testing.T) {
	w := parallelWorld(t, "")
	elsewhere, stranger := stage.New(t), memoryServer()
	elsewhere.Orphan(stranger)
	for _, args := range [][]string{{"preview", "--json"}, {"preview", "--json", "--project", elsewhere.Dir}, {"preview", "--json", "--project", "/"}} {
		var p stage.Preview
		if result := w.Run("reap", args...); json.Unmarshal([]byte(result.Stdout), &p) == nil && len(p.Findings) > 0 {
			t.Fatalf("reap %s sees beyond its world: %v", args, result)
		}
	}
	if elsewhere.Preview().Of(stranger).Basis != "severed" {
		t.Error("the stranger is no leak, so this shows nothing")
	}
}

func TestReapingNothingAutomatically(t *testing.T) {
	w := parallelWorld(t, `reap_automatically = "nothing"`)
	server := stage.MCPServer()
	w.Orphan(server)
	awaitKillReady(w, server)
	w.Reap("run")
	wantAlive(t, server)
	w.Reap("run", "--approve")
	wantGone(t, server)
}

func TestReapingAllAutomatically(t *testing.T) {
	w := parallelWorld(t, `reap_automatically = "all"`)
	doubts, oneByOne := doubtScenes(), oneByOneScenes()
	w.Kill(startScenes(w, slices.Concat(doubts, oneByOne))...)
	w.SweepUntilGone(subjectsOf(doubts)...)
	outlastQuarantine(w)
	wantAlive(t, subjectsOf(oneByOne)...)
}

func TestApprovingAllLeavesAJobThatOnlyRenamesFiles(t *testing.T) {
	w := parallelWorld(t, "")
	const script = `while (1) { rename "a", "b" or rename "b", "a"; select undef, undef, undef, 0.02 }`
	w.WriteFile("{project}/a", "")
	renamer := &stage.Actor{Args: []string{"perl", "-e", script}, Role: stage.Real}
	// Its tool shell shows where it came from, since macOS hides the variables of the system's perl.
	task := stage.ToolShell("./rotate", renamer)
	w.Kill(underKilled(stage.Claude)(w, task)...)
	outlastQuarantine(w)
	// The first rename after the disk is flushed counts as a write. That protects the job for a while, so one approval
	// may find no offer.
	w.SweepUntil("an approval to pass over the job", func() bool {
		return strings.Contains(w.Reap("run", "--approve"), "Left running, as what may still be wanted: 2 processes") || !renamer.Alive()
	})
	wantAlive(t, renamer)
}

func TestAWhitelistedLeakIsSpared(t *testing.T) {
	w := parallelWorld(t, "[[whitelist]]\npattern = 'server-filesystem'\n")
	listed, other := stage.MCPServer(), memoryServer()
	w.Orphan(listed, other)
	w.SweepUntilGone(other)
	w.Reap("run", "--approve")
	wantAlive(t, listed)
}

func TestBadSettingsAreNamedAndStopAllReaping(t *testing.T) {
	w := parallelWorld(t, `reap_automatically = "nothing"`)
	server := stage.MCPServer()
	w.Orphan(server)
	awaitKillReady(w, server)
	for _, mistake := range []string{`quarantin = "1s"`, `interval = "soon"`, `interval = "15s`} {
		w.Settings(stage.ShortWaits + mistake + "\n")
		for _, args := range [][]string{{"run"}, {"run", "--approve"}} {
			wantExit(t, w.Run("reap", args...), 1, "config.toml:4")
		}
		for _, args := range [][]string{{"preview"}, {"why", strconv.Itoa(server.PID)}, {"status"}, {"agents"}, {"bar", "--json"}} {
			wantExit(t, w.Run("reap", args...), 0, "config.toml:4")
		}
	}
	wantAlive(t, server)
	w.Settings(stage.ShortWaits)
	w.SweepUntilGone(server)
}

func TestASweepStopsFiftyTreesAtMost(t *testing.T) {
	w := parallelWorld(t, `reap_automatically = "nothing"`)
	servers := copiesOf(57, memoryServer)
	w.Orphan(servers...)
	awaitKillReady(w, servers...)
	w.Settings(stage.ShortWaits)
	for _, want := range []int{7, 0} {
		w.Reap("run")
		if countAlive(servers) != want {
			t.Fatalf("%d trees are left, want %d", countAlive(servers), want)
		}
	}
}

func TestSweepsAtOnceStopAndCountATreeOnce(t *testing.T) {
	w := parallelWorld(t, `reap_automatically = "nothing"`)
	// They ignore TERM, so that the first sweep is still stopping them while the others look.
	servers := copiesOf(4, func() *stage.Actor { return memoryServer().With(deafToTerm) })
	w.Orphan(servers...)
	awaitKillReady(w, servers...)
	w.Settings(stage.ShortWaits)
	var sweeps []*exec.Cmd
	outputs := make([]bytes.Buffer, 10)
	for i := range outputs {
		sweeps = append(sweeps, w.Command("reap", "run", "--json", "--approve="+strconv.FormatBool(i%2 == 1)))
		sweeps[i].Stdout = &outputs[i]
		w.Background(sweeps[i])
	}
	for _, sweep := range sweeps {
		if err := sweep.Wait(); err != nil {
			t.Errorf("%v: %v", sweep, err)
		}
	}
	wantGone(t, servers...)
	reported := 0
	for i := range outputs {
		var run struct{ Reaped []json.RawMessage }
		if err := json.Unmarshal(outputs[i].Bytes(), &run); err != nil {
			t.Fatal(err)
		}
		reported += len(run.Reaped)
	}
	var stats struct {
		AllTime struct{ Trees int } `json:"all_time"`
	}
	if err := json.Unmarshal([]byte(w.Reap("stats", "--json")), &stats); err != nil {
		t.Fatal(err)
	}
	if reported != len(servers) || stats.AllTime.Trees != len(servers) {
		t.Errorf("the sweeps report %d trees and the totals count %d, want %d", reported, stats.AllTime.Trees, len(servers))
	}
}

func TestAGuardedServerGoesWithItsCutOffAgentAndIsCountedOnce(t *testing.T) {
	w := parallelWorld(t, "")
	server := memoryServer().With(func(a *stage.Actor) { a.IgnoresTerm = true })
	guard := &stage.Actor{Args: append([]string{"reap", "guard", "--grace-ms", "100", "--"}, w.Line(server)...), Role: stage.Real, Stdio: stage.Sockets}
	claude := stage.Claude(guard)
	terminal := stage.Terminal(claude)
	w.Start(terminal)
	w.Await(server)
	w.CloseTerminal(terminal)
	w.SweepUntilGone(claude, server)
	if logs := w.Reap("logs", "--json"); strings.Count(logs, `"pid":`+pidOf(server)+",") != 1 {
		t.Errorf("the server is not on record exactly once: %s", logs)
	}
}
