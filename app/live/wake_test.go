package live

import (
	"errors"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"agentreaper/app/control"
	"agentreaper/app/notify"
	"agentreaper/app/view"
	"agentreaper/engine/config"
	"agentreaper/engine/proc"
	"agentreaper/engine/report"
	"agentreaper/engine/settings"
	"agentreaper/engine/store"
	"agentreaper/engine/verdict"
)

// bench runs the loop on a made-up machine. Its fields may be used whenever the bubble is idle.
type bench struct {
	*App
	began time.Time

	findings  func(elapsed time.Duration) []verdict.Finding
	pause     report.Pause
	sweepTime time.Duration
	problem   error

	sweptAt []time.Duration
	menus   []view.Menu
}

func (b *bench) Draw(menu view.Menu)             { b.menus = append(b.menus, menu) }
func (*bench) Shown() bool                       { return true }
func (*bench) Show() error                       { return errors.New("no terminal") }
func (*bench) Update(view.State)                 {}
func (*bench) State() (control.LoginItem, error) { return control.LoginOff, nil }
func (*bench) Set(bool) error                    { return nil }

func (b *bench) look(todo task) survey {
	found := survey{task: todo, began: time.Now()}
	found.report = &report.Report{Snapshot: proc.NewSnapshot(proc.Moment{Now: found.began}, 1, 1, nil), Settings: settings.Defaults()}
	if found.began.Before(b.pause.Until) {
		found.report.Pause = b.pause
	}
	if b.findings != nil {
		found.report.Findings = b.findings(time.Since(b.began))
	}
	if todo&sweep != 0 {
		b.sweptAt, found.err = append(b.sweptAt, time.Since(b.began)), b.problem
		time.Sleep(b.sweepTime)
	}
	return found
}

func (b *bench) start(t *testing.T) *bench {
	b.App, b.began = newApp(config.Paths{}, b.look), time.Now()
	b.store = store.At(t.TempDir())
	t.Cleanup(func() { _ = b.store.Close() })
	b.platform = Platform{Tray: b, Preview: b, Login: b, Notifier: notify.Plain{}}
	done := make(chan struct{})
	go func() { b.work(); close(done) }()
	t.Cleanup(func() { b.quit(); <-done })
	return b
}

func (b *bench) pass(span time.Duration) {
	// The race detector does not know that a timer fires after what the test has done so far. These jobs show it.
	b.loop.add(func() {})
	b.sweeps.add(func() {})
	time.Sleep(span)
	synctest.Wait()
}

func (b *bench) wantSweeps(t *testing.T, seconds ...float64) {
	t.Helper()
	if !slices.EqualFunc(b.sweptAt, seconds, func(at time.Duration, want float64) bool { return at.Seconds() == want }) {
		t.Errorf("swept at %v, want %v seconds", b.sweptAt, seconds)
	}
}

func job(f verdict.Finding) []verdict.Finding {
	f.Name, f.Main = "job", &proc.Process{ID: proc.ID{PID: 7}}
	f.Members = []*proc.Process{f.Main}
	return []verdict.Finding{f}
}

func TestALookNeverPutsOffASweep(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := new(bench).start(t)
		for range 4 {
			b.pass(8 * time.Second)
			b.wake(look)
		}
		b.pass(0)
		b.wantSweeps(t, 0, 15, 30)
		b.MenuOpened()
		b.pass(0)
		b.wantSweeps(t, 0, 15, 30, 32)
	})
}

func TestTheEndOfAQuarantineOrAPauseIsSweptAtOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := (&bench{pause: report.Pause{On: true, Until: time.Now().Add(27 * time.Second)}, findings: func(elapsed time.Duration) []verdict.Finding {
			if elapsed >= 20*time.Second {
				return nil
			}
			return job(verdict.Finding{Verdict: verdict.Quarantined, ReadyIn: 20*time.Second - elapsed})
		}}).start(t)
		b.pass(45 * time.Second)
		b.wantSweeps(t, 0, 15, 20, 27, 42)
	})
}

func TestExitsTogetherShareOneSweep(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := new(bench).start(t)
		b.pass(time.Second)
		for range 40 {
			b.loop.add(b.afterExit)
		}
		b.pass(5 * time.Second)
		b.wantSweeps(t, 0, 1.5)
	})
}

func TestDriftIsDrawnOnlyWhenTheMenuOpensOrItIsStale(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := (&bench{findings: func(elapsed time.Duration) []verdict.Finding {
			return job(verdict.Finding{Verdict: verdict.KillReady, InReapAll: true, Age: elapsed, Memory: uint64(elapsed), Reason: elapsed.String()})
		}}).start(t)
		for _, step := range []struct {
			do    func()
			draws int
		}{
			{func() { b.pass(staleFigures - time.Minute) }, 1},
			{b.MenuOpened, 2},
			{func() { b.pass(staleFigures + time.Minute) }, 3},
		} {
			step.do()
			b.pass(0)
			if len(b.menus) != step.draws {
				t.Fatalf("%d draws after %v, want %d", len(b.menus), time.Since(b.began), step.draws)
			}
		}
	})
}

func TestAClickDoesNotWaitForASweep(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := (&bench{sweepTime: 3 * time.Second}).start(t)
		b.pass(time.Second)
		b.Do(view.ShowPreview{}, ByMenu)
		b.pass(0)
		if !b.menus[len(b.menus)-1].Icon.Problem {
			t.Error("the click's failure is not shown")
		}
	})
}

func TestAFailedWriteOutlastsALook(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := (&bench{problem: errors.New("the disk is full")}).start(t)
		b.pass(time.Second)
		b.MenuOpened()
		b.pass(0)
		if !b.menus[len(b.menus)-1].Icon.Problem {
			t.Error("a look has cleared the problem")
		}
		b.problem = nil
		b.pass(15 * time.Second)
		if b.menus[len(b.menus)-1].Icon.Problem {
			t.Error("a good sweep has left the problem")
		}
	})
}
