package faults

import (
	"fmt"
	"os"
	"runtime"
	"strconv"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"agentreaper/app/control"
	"agentreaper/test/stage"
)

// reapAwake runs reap on a machine that has been awake for longer, or for less long, by shift. Its calendar and its
// time since boot are not shifted, so a negative shift is time that was spent asleep.
func (s *scene) reapAwake(shift time.Duration, args ...string) {
	s.t.Helper()
	cmd, started := s.Command("reap", args...), make(chan error)
	go func() {
		runtime.LockOSThread() // for good: the thread's later children would be shifted too
		offset, err := unix.NsecToTimespec(shift.Nanoseconds()), unix.Unshare(unix.CLONE_NEWTIME)
		if err == nil {
			err = os.WriteFile(fmt.Sprintf("/proc/%d/timens_offsets", unix.Gettid()), fmt.Appendln(nil, "monotonic", offset.Sec, offset.Nsec), 0)
		}
		if err == nil {
			err = cmd.Start()
		}
		started <- err
	}()
	s.must(<-started)
	s.Background(cmd)
	s.must(cmd.Wait())
}

func TestSleepDoesNotCountTowardsAQuarantine(t *testing.T) {
	playInNamespace(t, func(s *scene) {
		s.Settings("quarantine_severed = \"3s\"\n")
		s.Reap("run") // the self-check is slow
		server := leak()
		s.Orphan(server)
		fellAsleep := time.Now()
		s.Reap("run")
		time.Sleep(3500 * time.Millisecond)
		s.reapAwake(-time.Since(fellAsleep), "run")
		s.wantAlive(server)

		// Time awake counts, although the calendar shows none of it.
		s.Settings("quarantine_severed = \"1h\"\n")
		s.reapAwake(2*time.Hour, "run")
		if server.Alive() {
			t.Error("it outlived its quarantine")
		}
	})
}

// After a night's sleep, or with the clock set forward, a turn that began a moment ago looks hours old.
func TestATurnThatSpansASleepIsNotStuck(t *testing.T) {
	play(t, func(s *scene) {
		s.Settings("quarantine_severed = \"1s\"\n")
		agent := stage.ClaudeSession(stage.NewSession(), "busy").With(func(a *stage.Actor) { a.Role = stage.Churn })
		for path, record := range agent.Files {
			agent.Files[path] = strings.Replace(record, "{", fmt.Sprintf(`{"statusUpdatedAt":%d,`, time.Now().Add(-9*time.Hour).UnixMilli()), 1)
		}
		s.loseTerminal(agent)
		s.reapOne()
		s.wantVerdict(agent, "protected", "in the middle of a turn")
	})
}

func (s *scene) loseTerminal(jobs ...*stage.Actor) {
	for _, job := range jobs {
		terminal := stage.Terminal(job)
		s.Start(terminal)
		s.CloseTerminal(terminal)
	}
}

// The machine's clock is not the tests' to set, so all that was written by it is moved the other way.
func TestTheClockJumps(t *testing.T) {
	const years = 3 * 365 * 24 * time.Hour
	for name, jump := range map[string]time.Duration{"forward": years, "back": -years} {
		t.Run(name, func(t *testing.T) {
			play(t, func(s *scene) {
				past := s.reapOne()
				const settings = "quarantine_severed = \"1s\"\n"
				task := stage.ToolShell("npm run dev", stage.DevServer())
				s.Settings(settings)
				s.Orphan(task)
				s.Reap("run")

				then := time.Now().Add(-jump)
				stamp := then.Format(time.RFC3339)
				s.edit("UPDATE history SET time = ?, record = json_set(record, '$.time', ?)", then.UnixNano(), stamp)
				s.edit("UPDATE totals SET day = ?", then.Format(time.DateOnly))
				s.edit(`UPDATE documents SET value = CAST(json_set(CAST(value AS TEXT), '$.swept', ?, '$.sweeps[0].time', ?, ?, ?) AS BLOB)
					WHERE key = 'progress'`, then.UnixNano(), stamp, `$.memory.lineage."`+strconv.Itoa(task.PID)+`".owner_ended`, then.Unix())
				s.must(os.Chtimes(s.Path(task.Log), then, then))

				later := s.reapOne()
				if f := s.Preview().Of(task); f.Verdict != "quarantined" || f.ReadyInSeconds < 10*60 || f.ReadyInSeconds >= 15*60 {
					t.Errorf("a quarantine of 15 min, which had just begun, is now %+v", f)
				}
				s.wantRecordedOnce(past, later, s.reapOne())
				if trees := s.treesInTotals(); trees != 3 {
					t.Errorf("the totals count %d trees, want 3", trees)
				}
			})
		})
	}
}

// After a reboot the same PID and start can name another process, and the time awake begins again.
func TestAReboot(t *testing.T) {
	playInNamespace(t, func(s *scene) {
		past, namesake := s.reapOne(), leak()
		s.ripen(namesake)
		s.mount(s.WriteFile("{dir}/boot_id", stage.NewSession()+"\n"), "/proc/sys/kernel/random/boot_id", "", unix.MS_BIND, "")
		s.wantVerdict(namesake, "quarantined", "")
		s.Reap("run")
		s.wantAlive(namesake)
		s.SweepUntilGone(namesake)
		s.wantRecordedOnce(past, namesake)
	})
}

func TestAnUpgradeUnderTheRunningApp(t *testing.T) {
	play(t, func(s *scene) {
		s.Program("reap")
		old := s.launch()
		before := old.reapOne()
		for _, name := range []string{"reap", "agent-reaper"} {
			if result := s.Run("sh", "-c", `cp "$0" "$0.new" && mv "$0.new" "$0"`, s.Program(name)); result.Code != 0 {
				t.Fatal(result)
			}
		}
		// The new version has passed the self-check, so the old one must run it again, with its own file gone.
		s.edit(`UPDATE documents SET value = CAST(json_set(CAST(value AS TEXT), '$.passed', 'the next version') AS BLOB) WHERE key = 'self-check'`)
		during := old.reapOne()
		s.wantRecordedOnce(before, during)

		s.edit("PRAGMA user_version = 999")
		old.awaitProblem("newer")
		_, err := control.Send(s.Paths().Socket(), control.Quit)
		s.must(err)
		s.must(old.cmd.Wait())
	})
}
