package main

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/godbus/dbus/v5"

	"agentreaper/app/control"
	"agentreaper/test/stage"
	"agentreaper/test/stage/desktop"
)

func TestReapNowEndsDoubtfulJobsAndNothingElse(t *testing.T) {
	d := fullDesktop(t, stage.ShortWaits)
	job, database, wanted := stage.Program("indexer --all"), stage.Program("postgres -D data"), stage.MCPServer()
	d.Start(stage.Terminal(stage.Claude(wanted)))
	d.orphan(stage.Detached(job), stage.Detached(database))
	d.Launch()
	d.AwaitItem("2 kill-ready")
	counts := d.Preview().Counts
	d.AwaitItem(fmt.Sprintf("%d kill-ready · %d quarantined · %d protected", counts.KillReady, counts.Quarantined, counts.Protected))

	d.Click("Reap Now (1 process")
	d.AwaitItem("This week: 1 reaped")
	d.awaitGone(job)
	d.wantAlive(database, wanted.Leaf())
	d.AwaitItem("Reap Now: pick them one by one")

	d.Click("postgres · shop", "Reap Now")
	d.awaitGone(database)
}

// A click on a row that has been made anew since the menu opened is lost.
func TestAClickLeavesTheOtherRowsInPlace(t *testing.T) {
	d := fullDesktop(t, stage.ShortWaits)
	d.WriteFile("{project}/.git/HEAD", "ref: refs/heads/main\n")
	d.orphan(stage.Detached(stage.Program("indexer")), stage.Detached(stage.Program("uploader")))
	d.Launch()
	d.AwaitItem("2 kill-ready")
	before := d.AwaitItem("uploader · shop @ main")
	d.Click("indexer", "Reap Now")
	d.AwaitItem("This week: 1 reaped")
	if after := d.AwaitItem("uploader · shop @ main"); after.ID != before.ID {
		t.Errorf("the other row was made anew:\n%s", d.Outline())
	}
}

func TestWhitelistLastsUntilItIsRemoved(t *testing.T) {
	d := fullDesktop(t, stage.ShortWaits)
	job := stage.Program("my_tunnel --up")
	d.orphan(stage.Detached(job))
	d.Launch()
	d.AwaitItem("1 kill-ready")
	d.Click("my__tunnel · shop", "Whitelist") // one underscore would be a mnemonic
	d.AwaitItem("Protected", "my__tunnel")
	d.restart()
	d.AwaitItem("Protected", "my__tunnel")
	d.Click("Settings", "Whitelist", "my__tunnel · shop", "Remove")
	d.AwaitItem("1 kill-ready")
	d.wantAlive(job)
}

func TestKeepAndAlwaysReap(t *testing.T) {
	d := fullDesktop(t, stage.ShortWaits)
	job := stage.Program("indexer --all")
	d.orphan(stage.Detached(job))
	d.Launch()
	d.AwaitItem("1 kill-ready")
	d.Click("indexer", "Keep This One")
	d.Click("Protected", "indexer", "Stop Keeping")
	d.AwaitItem("1 kill-ready")
	d.Click("indexer", "Always Reap These")
	d.awaitGone(job)
}

func TestAClickOnAnOldItemReachesNothingNew(t *testing.T) {
	d := fullDesktop(t, stage.ShortWaits)
	shown, later := stage.Program("indexer --all"), stage.Program("importer --all")
	d.orphan(stage.Detached(shown))
	d.Launch()
	old := d.AwaitItem("Reap Now (1 process")
	d.orphan(stage.Detached(later))
	d.Event(desktop.Item{}, "opened")
	d.AwaitItem("Reap Now (2 processes")
	d.Event(old, "clicked")
	d.Click("indexer", "Reap Now") // stops are carried out in order
	d.awaitGone(shown)
	d.AwaitItem("1 kill-ready")
	d.wantAlive(later)
}

func TestAnAgentsExitAndAQuarantinesEndWakeTheApp(t *testing.T) {
	d := fullDesktop(t, stage.ShortWaits)
	server := stage.MCPServer()
	claude := stage.Claude(server)
	d.Start(stage.Terminal(claude))
	d.Launch()
	d.Kill(claude)
	d.awaitGone(server)
	if summary := d.AwaitNotice("Reaped 3 processes"); !strings.Contains(summary.Body, "mcp-server-filesystem · shop") {
		t.Errorf("the summary says %q", summary.Body)
	}
}

func TestPauseIsSharedWithReap(t *testing.T) {
	d := fullDesktop(t, stage.ShortWaits)
	server := stage.MCPServer()
	claude := stage.Claude(server)
	d.Start(stage.Terminal(claude))
	d.Launch()
	d.Click("Pause", "Until Resumed")
	d.AwaitItem("Paused until resumed")
	d.Kill(claude)
	d.AwaitItem("3 kill-ready")
	d.wantAlive(server.Tree()...)
	d.Reap("resume")
	d.awaitGone(server)
}

func TestClicksWorkDuringAGracePeriod(t *testing.T) {
	d := fullDesktop(t, "quarantine_severed = \"1s\"\nterm_grace = \"1m\"\n")
	deaf := stage.Server("mcp-server-memory").With(func(a *stage.Actor) { a.IgnoresTerm = true })
	d.orphan(deaf)
	d.Launch()
	d.Until("the stop to begin", func() bool { return strings.Contains(d.Reap("logs"), "mcp-server-memory") })
	d.Click("Settings", "Icon Only")
	d.AwaitChecked(true, "Settings", "Icon Only")
	d.Click("Pause", "1 Hour")
	d.AwaitItem("Paused until")
	d.wantAlive(deaf)
}

func TestBadSettingsAreShownAndAMendIsPickedUp(t *testing.T) {
	d := fullDesktop(t, "quarantine_severed = \"1s\"\nquarantin = \"1s\"\n")
	server := stage.MCPServer()
	d.orphan(server)
	d.Launch()
	d.AwaitItem("⚠ Not reaping: fix config.toml, line 3", "Edit Config…")
	if problem := d.Send(control.Ask).Problem; !strings.Contains(problem, "quarantin") {
		t.Errorf("the status says %q", problem)
	}
	d.wantAlive(server.Tree()...)
	d.Settings("interval = \"10m\"\n" + stage.ShortWaits)
	d.awaitGone(server)
}

func TestLinkedSettingsArePickedUp(t *testing.T) {
	d := fullDesktop(t, "")
	d.Must(os.Rename(d.Paths().ConfigFile(), d.WriteFile("{home}/dotfiles/reaper.toml", "")))
	d.Must(os.Symlink(d.Path("{home}/dotfiles/reaper.toml"), d.Paths().ConfigFile()))
	d.Launch()
	d.AwaitChecked(false, "Settings", "Icon Only")
	d.WriteFile("{home}/dotfiles/reaper.toml", "icon_only = true\n")
	d.AwaitChecked(true, "Settings", "Icon Only")
}

func TestTroubleIsShown(t *testing.T) {
	d := fullDesktop(t, "")
	d.WriteFile(d.Paths().Data+"/state.db", strings.Repeat("not a database", 1000))
	d.Launch()
	d.AwaitItem("⚠ A damaged database was set aside")
	d.Click("Preview…")
	d.AwaitItem("⚠ The last action failed", "No terminal can be opened")
	d.Click("⚠ The last action failed", "Dismiss")
	d.Until("the failure to go", func() bool { _, shown := d.Find("⚠ The last"); return !shown })
}

func TestEachKindOfNotificationCanBeSwitchedOff(t *testing.T) {
	d := fullDesktop(t, "")
	d.Launch()
	for label, key := range map[string]string{"Ask for": "notify_approvals", "Say What": "notify_reaped", "Say When": "notify_agents"} {
		d.Click("Settings", "Notifications", label)
		d.AwaitChecked(false, "Settings", "Notifications", label)
		if choices, _ := os.ReadFile(d.Paths().ChoicesFile()); !strings.Contains(string(choices), key+" = false") {
			t.Errorf("after %q, the choices are:\n%s", label, choices)
		}
	}
}

func TestOpenAtLogin(t *testing.T) {
	d := fullDesktop(t, "")
	d.Launch()
	d.Click("Settings", "Open at Login")
	d.AwaitChecked(true, "Settings", "Open at Login")
	if _, err := os.Stat(d.Path("{home}/.config/autostart/agent-reaper.desktop")); err != nil {
		t.Error(err)
	}
	if status := d.Send(control.LoginItemOff); status.LoginItem != control.LoginOff {
		t.Errorf("the login item is %q", status.LoginItem)
	}
	d.AwaitChecked(false, "Settings", "Open at Login")
}

func TestIdlingNeitherDrawsNorWrites(t *testing.T) {
	if !stage.InNamespace(t) { // the lineage of other agents on the machine would be written too
		return
	}
	d := fullDesktop(t, "interval = \"1s\"\n"+stage.ShortWaits)
	d.Start(stage.Terminal(stage.Claude(stage.MCPServer())))
	d.orphan(stage.Detached(stage.Program("indexer --all")))
	d.Launch()
	d.AwaitItem("1 kill-ready")
	d.AwaitNotice("Reap indexer")
	activity := func() string {
		log, err := os.Stat(d.Paths().Data + "/state.db-wal")
		d.Must(err)
		return fmt.Sprint(d.Redraws.Load(), " redraws, last write at ", log.ModTime())
	}
	// What has just happened may still be on its way to the panel and the store.
	d.Until("four sweeps with no redraw and no write", func() bool {
		before := activity()
		d.AwaitSweeps(4)
		after := activity()
		t.Logf("from %s to %s", before, after)
		return after == before
	})
}

func TestTheBusAndThePanelComeAndGo(t *testing.T) {
	d := newDesktop(t, stage.ShortWaits)
	server := stage.MCPServer()
	d.orphan(server)
	d.Launch()
	d.awaitGone(server)
	if status := d.Send(control.Diagnose); status.Tray || status.Notifications != "unavailable" {
		t.Errorf("with no bus, the status is %+v", status)
	}
	for round, pause := range []string{"Pause", "Paused until resumed"} {
		d.StartBus()
		d.AwaitItem(pause)
		d.StartPanel()
		d.Until("the icon to be registered", func() bool { return d.Registrations.Load() > int64(round) })
		d.Until("the status to show the panel and the server", func() bool {
			status := d.Send(control.Diagnose)
			return status.Tray && status.Notifications == "granted"
		})
		d.Signal(d.Bus, syscall.SIGTERM)
		d.awaitGone(d.Bus)
		d.Reap("pause") // a new icon, with nowhere to draw it
	}
	d.StartBus()
	d.Click("Quit")
	d.AwaitExit()
}

func TestASecondLaunchOpensThePreview(t *testing.T) {
	d := newDesktop(t, "")
	terminal := d.WriteFile("{home}/my-terminal", "#!/bin/sh\necho \"$@\" >> {home}/opened\n")
	d.Must(os.Chmod(terminal, 0o700))
	d.Env = append(d.Env, "DISPLAY=:none", "TERMINAL="+terminal)
	d.Launch()
	if second := d.Run("agent-reaper", "-psn_0_1234"); second.Code != 0 {
		t.Fatal(second)
	}
	d.Until("a terminal that runs reap", func() bool {
		opened, _ := os.ReadFile(d.Path("{home}/opened"))
		return strings.HasPrefix(string(opened), "-e ") && strings.Contains(string(opened), d.Program("reap"))
	})
	// The socket that a crash leaves is no obstacle.
	d.Kill(d.App)
	d.Launch()
}

// Panels leave a submenu empty if they hear of it before its parent.
func TestALongAnswerAboutTheMenuIsNotOvertaken(t *testing.T) {
	d := fullDesktop(t, "")
	d.Launch()
	quit, answers := d.AwaitItem("Quit").ID, make(chan *dbus.Call, 2)
	ask := func(times int) *dbus.Call {
		return d.Menu().Go("com.canonical.dbusmenu.GetGroupProperties", 0, answers, slices.Repeat([]int32{quit}, times), []string{})
	}
	long := ask(500)
	ask(1)
	if first := <-answers; first != long || first.Err != nil {
		t.Errorf("the second call was answered first (%v)", first.Err)
	}
}

// An item that is removed and added again closes its submenu, and loses a click that is on its way.
func TestAChangeAmongTheFindingsLeavesTheOtherItemsInPlace(t *testing.T) {
	d := fullDesktop(t, stage.ShortWaits)
	d.orphan(stage.Detached(stage.Program("indexer --all")))
	d.Launch()
	d.AwaitItem("1 kill-ready")
	identities := func() (ids []int32) {
		for _, path := range [][]string{{"indexer"}, {"indexer", "Keep This One"}, {"Pause", "1 Hour"}, {"Settings"}, {"Quit"}} {
			ids = append(ids, d.AwaitItem(path...).ID)
		}
		return ids
	}
	before := identities()
	for _, name := range []string{"importer", "exporter"} {
		job := stage.Program(name + " --all")
		d.orphan(stage.Detached(job))
		d.Event(desktop.Item{}, "opened")
		d.AwaitItem("2 kill-ready")
		d.AwaitItem(name, "Reap Now")
		d.Kill(job)
		d.Event(desktop.Item{}, "opened")
		d.AwaitItem("1 kill-ready")
	}
	if after := identities(); !slices.Equal(after, before) {
		t.Errorf("the items %v became %v", before, after)
	}
}
