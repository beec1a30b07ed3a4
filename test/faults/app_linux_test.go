package faults

import (
	"os"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"agentreaper/app/control"
	"agentreaper/engine/proc"
	"agentreaper/engine/scan"
	"agentreaper/engine/stop"
	"agentreaper/test/stage"
)

func TestAPauseAndAKeepOutliveTheDatabase(t *testing.T) {
	for name, lose := range map[string]func(*app){
		"overwritten":    func(a *app) { a.damageDatabase(damages["overwritten"]) },
		"emptied":        func(a *app) { a.s.must(os.Truncate(a.s.database(), 0)) },
		"deleted":        func(a *app) { a.s.must(os.Remove(a.s.database())) },
		"folder deleted": func(a *app) { a.s.must(os.Rename(a.s.Paths().Data, a.s.Paths().Data+".trash")) },
	} {
		t.Run(name, func(t *testing.T) {
			play(t, func(s *scene) {
				// Nothing names inline code, so whitelisting it keeps this one tree.
				kept, other := stage.Node("-e serve()").With(func(a *stage.Actor) { a.Stdio = stage.Sockets }), leak()
				s.Reap("pause")
				s.Orphan(kept, other)
				s.Reap("whitelist", "add", strconv.Itoa(kept.PID))
				app := s.launch()
				lose(app)
				app.awaitSweep()
				app.await("the leak as due", func(status control.Status) bool { return status.Counts.KillReady > 0 && status.Pause.On })
				app.awaitSweep()
				s.wantAlive(other)
				s.Reap("resume")
				app.awaitReaped(other)
				s.wantVerdict(kept, "protected", "keep")
			})
		})
	}
}

func TestTheAppIsFoundAgainAfterItsFilesAreDeleted(t *testing.T) {
	play(t, func(s *scene) {
		s.Settings("interval = '1h'")
		app := s.launch()
		for _, lost := range []string{s.Paths().Socket(), s.Paths().Data} {
			s.must(os.Rename(lost, lost+".trash"))
			app.await("itself", func(control.Status) bool { return true })
			if result := s.Run("agent-reaper"); !strings.Contains(result.Stderr, "already running") {
				t.Errorf("without %s, a second app: %v", lost, result)
			}
		}
		s.Reap("uninstall")
		s.Until("the app to quit", func() bool { return !app.Alive() })
	})
}

func TestAnAppThatWasReplacedMeanwhileQuits(t *testing.T) {
	play(t, func(s *scene) {
		first := s.launch()
		s.must(stop.Signal(first.ID, syscall.SIGSTOP))
		s.must(os.RemoveAll(s.Paths().Data))
		second := s.launch()
		s.must(stop.Signal(first.ID, syscall.SIGCONT))
		s.Until("the first app to quit", func() bool { return !first.Alive() })
		second.reapOne()
	})
}

func TestTheBarFollowsAPauseAtOnce(t *testing.T) {
	play(t, func(s *scene) {
		s.launch()
		for _, command := range []string{"pause", "resume"} {
			s.Reap(command)
			if bar := s.Reap("bar"); strings.Contains(strings.ToLower(bar), "paused") != (command == "pause") {
				t.Errorf("after %s the bar is %q", command, bar)
			}
		}
	})
}

func TestTheAppComesBackAfterACrashAndDoctorShowsIt(t *testing.T) {
	play(t, func(s *scene) {
		first := s.launch()
		s.must(stop.Signal(first.ID, syscall.SIGABRT))
		var second *proc.Process
		s.Until("another app", func() bool {
			if status, err := control.Send(s.Paths().Socket(), control.Ask); err == nil && status.PID != first.PID {
				second, _ = scan.Lookup(status.PID)
			}
			return second != nil
		})
		// The world does not know of this one, so the test ends it.
		defer s.Until("it to quit", func() bool {
			_, _ = control.Send(s.Paths().Socket(), control.Quit)
			return !stop.Alive(second.ID)
		})
		if result := s.Run("reap", "doctor"); !strings.Contains(result.Stdout, "SIGABRT") || !strings.Contains(result.Stdout, "crash.log") {
			t.Errorf("reap doctor: %v", result)
		}
	})
}

func TestAWhitelistedLinkIsRetargetedUnderTheApp(t *testing.T) {
	play(t, func(s *scene) {
		link := s.Home + "/current"
		s.must(os.Symlink(s.Mkdir(s.Home+"/v1"), link))
		s.Settings(usual + "[[whitelist]]\nproject = '~/current'\n")
		app := s.launch()
		s.must(os.Symlink(s.Mkdir(s.Home+"/v2"), link+".new"))
		s.must(os.Rename(link+".new", link))
		listed := leak().With(func(a *stage.Actor) { a.Dir = link })
		s.Orphan(listed)
		app.reapOne()
		s.wantAlive(listed)
	})
}
