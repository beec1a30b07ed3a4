package faults

import (
	"encoding/json"
	"flag"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"agentreaper/app/control"
	"agentreaper/engine/report"
	"agentreaper/test/stage"
)

func TestMain(m *testing.M) {
	_ = flag.Set("test.parallel", "8") // these tests mostly wait
	os.Exit(m.Run())
}

const (
	usual  = stage.ShortWaits + "interval = \"1s\"\n"
	asking = usual + "reap_automatically = \"nothing\"\n"
	// eager is for where a fault could make wanted work look doubtful.
	eager = usual + "reap_automatically = \"all\"\n"
)

// scene is a world in which a live agent is at work. The test fails if any of that work is gone by its end.
type scene struct {
	*stage.World
	t *testing.T
}

// play runs a test beside the others.
func play(t *testing.T, test func(*scene)) {
	t.Parallel()
	perform(t, test)
}

// playInNamespace is play for a test that mounts something, or chooses a PID.
func playInNamespace(t *testing.T, test func(*scene)) {
	t.Parallel()
	if stage.InNamespace(t) {
		perform(t, test)
	}
}

func perform(t *testing.T, test func(*scene)) {
	s := &scene{World: stage.New(t), t: t}
	s.Settings(usual)
	wanted := stage.Claude(leak(), stage.Detached(stage.Program("pytest -x")))
	s.Start(stage.Terminal(wanted))
	test(s)
	s.wantAlive(wanted)
}

// leak is reaped unasked once its agent has gone.
func leak() *stage.Actor { return stage.Server("mcp-server-memory") }

func (s *scene) must(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

// ripen orphans leaks, and sweeps until the next sweep would stop them.
func (s *scene) ripen(leaks ...*stage.Actor) {
	s.t.Helper()
	s.Settings(asking)
	s.Orphan(leaks...)
	s.awaitKillReady(leaks...)
	s.Settings(usual)
}

func (s *scene) awaitKillReady(roots ...*stage.Actor) {
	s.t.Helper()
	s.SweepUntil("the quarantines to end", func() bool {
		preview := s.Preview()
		return !slices.ContainsFunc(roots, func(a *stage.Actor) bool { return preview.Of(a).Verdict != "kill-ready" })
	})
}

// reapOne shows that reaping works, and has by then outlasted the quarantine of all that was there before.
func (s *scene) reapOne() *stage.Actor {
	s.t.Helper()
	server := leak()
	s.Orphan(server)
	s.SweepUntilGone(server)
	return server
}

func (s *scene) wantAlive(roots ...*stage.Actor) {
	s.t.Helper()
	for _, root := range roots {
		for _, a := range root.Tree() {
			if !a.Alive() && a.Role != stage.Leave {
				s.t.Errorf("%v was killed", a)
			}
		}
	}
}

func (s *scene) wantVerdict(a *stage.Actor, verdict, reason string) {
	s.t.Helper()
	if finding := s.Preview().Of(a); finding.Verdict != verdict || !strings.Contains(finding.Reason, reason) {
		s.t.Errorf("%v should be %s (%s), and is %+v", a, verdict, reason, finding)
	}
}

// wantRefusal runs reap, which must fail and name the cause.
func (s *scene) wantRefusal(cause string, args ...string) {
	s.t.Helper()
	if result := s.Run("reap", args...); result.Code != 1 || !strings.Contains(result.Stderr, cause) {
		s.t.Errorf("reap %s should fail with %q: %v", args, cause, result)
	}
}

func (s *scene) history() []report.Record {
	s.t.Helper()
	var logs struct{ Records []report.Record }
	s.must(json.Unmarshal([]byte(s.Reap("logs", "--json", "-n", "10000")), &logs))
	return logs.Records
}

func (s *scene) treesInTotals() int {
	s.t.Helper()
	var stats struct {
		AllTime struct{ Trees int } `json:"all_time"`
	}
	s.must(json.Unmarshal([]byte(s.Reap("stats", "--json")), &stats))
	return stats.AllTime.Trees
}

func recordsOf(history []report.Record, a *stage.Actor) []report.Record {
	return slices.DeleteFunc(slices.Clone(history), func(r report.Record) bool { return r.Processes[0].ID != a.ID })
}

func (s *scene) wantRecordedOnce(roots ...*stage.Actor) {
	s.t.Helper()
	history := s.history()
	for _, root := range roots {
		if records := recordsOf(history, root); len(records) != 1 || !records[0].Finished {
			s.t.Errorf("the history of %v is %+v", root, records)
		}
	}
}

// mount lasts until the test ends.
func (s *scene) mount(source, target, kind string, flags uintptr, options string) {
	s.t.Helper()
	s.must(unix.Mount(source, target, kind, flags, options))
	s.t.Cleanup(func() { _ = unix.Unmount(target, unix.MNT_DETACH) })
}

// app is the running app, with no bus and so no icon.
type app struct {
	*stage.Actor
	cmd *exec.Cmd
	s   *scene
}

// launch returns when the app has tried its first sweep.
func (s *scene) launch() *app {
	s.t.Helper()
	a := &app{cmd: s.Command("agent-reaper"), s: s}
	a.Actor = s.Background(a.cmd)
	a.await("its first sweep", func(status control.Status) bool { return !status.LastSweep.IsZero() })
	return a
}

func (a *app) await(what string, holds func(control.Status) bool) {
	a.s.t.Helper()
	a.s.Until("the app to show "+what, func() bool {
		status, err := control.Send(a.s.Paths().Socket(), control.Ask)
		return err == nil && status.PID == a.PID && holds(status)
	})
}

func (a *app) awaitProblem(cause string) {
	a.s.t.Helper()
	a.await("the problem "+cause, func(status control.Status) bool { return strings.Contains(status.Problem, cause) })
}

// awaitSweep returns when a sweep has both begun and ended.
func (a *app) awaitSweep() {
	a.s.t.Helper()
	for range 2 {
		now := time.Now()
		a.await("another sweep", func(status control.Status) bool { return status.LastSweep.After(now) })
	}
}

// awaitReaped returns when the app has stopped leaks, and has no problem left.
func (a *app) awaitReaped(leaks ...*stage.Actor) {
	a.s.t.Helper()
	a.s.Until("the app to reap", func() bool { return !slices.ContainsFunc(leaks, (*stage.Actor).Alive) })
	gone := time.Now()
	a.await("no problem", func(status control.Status) bool { return status.LastSweep.After(gone) && status.Problem == "" })
}

// reapOne shows that the app is not stuck.
func (a *app) reapOne() *stage.Actor {
	a.s.t.Helper()
	server := leak()
	a.s.Orphan(server)
	a.awaitReaped(server)
	return server
}
