package main

import (
	"flag"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"agentreaper/test/stage"
	"agentreaper/test/stage/desktop"
)

func TestMain(m *testing.M) {
	_ = flag.Set("test.parallel", "20") // these tests mostly wait
	os.Exit(m.Run())
}

// rig is a desktop, and the test that uses it.
type rig struct {
	*desktop.Desktop
	t *testing.T
}

// newDesktop has no bus yet. Its app is only woken by events, unless settings give an interval.
func newDesktop(t *testing.T, settings string) *rig {
	t.Helper()
	if _, err := exec.LookPath(desktop.BusProgram); err != nil {
		t.Skip("this test needs dbus-daemon")
	}
	t.Parallel()
	d := &rig{Desktop: desktop.In(t, stage.NewWithAccount(t)), t: t}
	if !strings.Contains(settings, "interval") {
		settings = "interval = \"10m\"\n" + settings
	}
	d.Settings(settings)
	return d
}

// fullDesktop has a bus, a panel and a notification server.
func fullDesktop(t *testing.T, settings string) *rig {
	t.Helper()
	d := newDesktop(t, settings)
	d.StartBus()
	d.StartPanel()
	t.Cleanup(func() {
		if t.Failed() && d.App != nil {
			t.Logf("notifications: %+v\nmenu:%s", d.Notices(""), d.Outline())
		}
	})
	return d
}

func (d *rig) awaitGone(roots ...*stage.Actor) {
	d.t.Helper()
	for _, root := range roots {
		d.Until(root.String()+" to be reaped", func() bool { return !slices.ContainsFunc(root.Tree(), (*stage.Actor).Alive) })
	}
}

func (d *rig) wantAlive(actors ...*stage.Actor) {
	d.t.Helper()
	for _, a := range actors {
		if !a.Alive() {
			d.t.Errorf("%v was killed", a)
		}
	}
}

// orphan starts servers or commands under a Claude Code that is then killed.
func (d *rig) orphan(children ...*stage.Actor) {
	claude := stage.Claude(children...)
	d.Start(stage.Terminal(claude))
	d.Kill(claude)
}

func (d *rig) restart() {
	d.t.Helper()
	d.Quit()
	d.Launch()
}
