package faults

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"agentreaper/engine"
	"agentreaper/test/stage"
)

func (s *scene) setAside() []string {
	aside, err := filepath.Glob(filepath.Join(s.Paths().Data, "state.db.damaged-*[0-9]"))
	s.must(err)
	return aside
}

// killAtEveryMark has a program sweep up one leak after another, and kills it one step further into the sweep each
// time, until it gets to the end. It is for a namespace, as tracing a scan of the whole machine would be slow.
func killAtEveryMark(s *scene, run func(cmd func(name string, args ...string) *exec.Cmd, kill func(uint64) bool, victim *stage.Actor) (finished bool)) {
	var due, reaped []*stage.Actor
	for mark, finished := 1, false; !finished; mark++ {
		if len(due) == 0 {
			for i := range 24 {
				due = append(due, leak().With(func(a *stage.Actor) { a.Dir = fmt.Sprintf("{project}/%d-%d", mark, i) }))
			}
			s.ripen(due...)
		}
		victim := due[0]
		finished = run(func(name string, args ...string) *exec.Cmd {
			cmd := s.Command(name, args...)
			cmd.Env = append(cmd.Env, engine.ProjectVariable+"="+s.Path(victim.Dir))
			return cmd
		}, atMark(mark), victim)
		// A signal may still be on its way, so a leak that has a record is not used again.
		if len(recordsOf(s.history(), victim)) > 0 {
			due, reaped = due[1:], append(reaped, victim)
		} else if !victim.Alive() {
			s.t.Fatalf("killed at step %d, it had stopped %v and kept no record", mark, victim)
		}
	}
	s.SweepUntilGone(append(due, reaped...)...)

	history, unfinished := s.history(), 0
	for _, victim := range reaped {
		if records := recordsOf(history, victim); len(records) == 0 {
			s.t.Errorf("the record of %v has been lost", victim)
		} else if !records[0].Finished {
			unfinished++
		}
	}
	if counted := s.treesInTotals(); unfinished == 0 || counted != len(history)-unfinished || len(s.setAside()) > 0 {
		s.t.Errorf("of %d records %d are unfinished, the totals count %d, and %q were set aside", len(history), unfinished, counted, s.setAside())
	}
}

func TestReapIsKilledAtEveryStepOfASweep(t *testing.T) {
	playInNamespace(t, func(s *scene) {
		killAtEveryMark(s, func(cmd func(string, ...string) *exec.Cmd, kill func(uint64) bool, _ *stage.Actor) bool {
			return !s.trace(cmd("reap", "run"), kill)
		})
	})
}

func TestTheAppIsKilledAtEveryStepOfASweep(t *testing.T) {
	playInNamespace(t, func(s *scene) {
		killAtEveryMark(s, func(cmd func(string, ...string) *exec.Cmd, kill func(uint64) bool, victim *stage.Actor) (finished bool) {
			s.trace(cmd("agent-reaper"), func(call uint64) bool {
				// It takes the sweep lock again only for the next sweep.
				finished = finished || call == takeLock && !victim.Alive()
				return finished || kill(call)
			})
			return finished
		})
		s.wantRecordedOnce(s.launch().reapOne())
	})
}

func TestReapIsKilledAtEveryStepOfCreatingTheDatabase(t *testing.T) {
	play(t, func(s *scene) {
		mark := 1
		for ; s.trace(s.Command("reap", "pause"), atMark(mark)); mark++ {
			s.Reap("pause")
			if !strings.Contains(s.Reap(), "Paused") || len(s.setAside()) > 0 {
				t.Fatalf("after a kill at step %d:\n%s", mark, s.Reap())
			}
			s.must(os.RemoveAll(s.Paths().Data))
		}
		if mark < 10 {
			t.Errorf("it took only %d steps, so this shows little", mark)
		}
	})
}

func TestReapIsKilledAtEveryStepOfWhitelisting(t *testing.T) {
	play(t, func(s *scene) {
		listed := stage.MCPServer()
		s.Reap("whitelist", "add", "server-filesystem")
		s.Orphan(listed)
		mark := 1
		for ; s.trace(s.Command("reap", "whitelist", "add", "program-"+strconv.Itoa(mark)), atMark(mark)); mark++ {
			s.wantVerdict(listed, "protected", "whitelist")
		}
		if list := s.Reap("whitelist"); mark < 3 || !strings.Contains(list, "program-"+strconv.Itoa(mark)) {
			t.Errorf("after %d steps the whitelist is:\n%s", mark, list)
		}
		s.reapOne()
		s.wantAlive(listed)
	})
}

func TestTwentyCommandsAtOnceBesideTheApp(t *testing.T) {
	play(t, func(s *scene) {
		var leaks []*stage.Actor
		for range 4 {
			leaks = append(leaks, leak().With(deafToTerm))
		}
		s.ripen(leaks...)
		s.Settings(asking)
		app := s.launch()

		var lines [][]string
		for i := range 4 {
			lines = append(lines, []string{"whitelist", "add", "program-" + strconv.Itoa(i)}, []string{"run", "--approve"})
		}
		for _, line := range []string{"run", "run", "preview", "status", "stats", "logs", "top", "resume", "resume", "whitelist", "config check"} {
			lines = append(lines, strings.Fields(line))
		}
		lines = append(lines, []string{"why", strconv.Itoa(leaks[0].PID)})
		commands, complaints := make([]*exec.Cmd, len(lines)), make([]bytes.Buffer, len(lines))
		for i, line := range lines {
			commands[i] = s.Command("reap", line...)
			commands[i].Stderr = &complaints[i]
		}
		s.Settings(usual)
		for _, cmd := range commands {
			s.Background(cmd)
		}
		for i, cmd := range commands {
			if err := cmd.Wait(); err != nil || complaints[i].Len() > 0 {
				t.Errorf("reap %s: %v %s", lines[i], err, &complaints[i])
			}
		}
		app.awaitReaped(leaks...)
		s.wantRecordedOnce(append(leaks, app.reapOne())...)
		if list := s.Reap("whitelist"); strings.Count(list, "program-") != 4 {
			t.Errorf("of four entries the whitelist has:\n%s", list)
		}
	})
}
