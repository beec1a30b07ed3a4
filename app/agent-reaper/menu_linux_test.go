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
	"agentreaper/scripts/stage"
)

func TestReapNowEndsDoubtfulJobsAndNothingElse(t *testing.T) {
	d := fullDesktop(t, stage.ShortWaits)
	job, database, wanted := stage.Program("indexer --all"), stage.Program("postgres -D data"), stage.MCPServer()
	d.Start(stage.Terminal(stage.Claude(wanted)))
	d.orphan(stage.Detached(job), stage.Detached(database))
	d.launch()
	d.await("2 kill-ready")
	counts := d.Preview().Counts
	d.await(fmt.Sprintf("%d kill-ready · %d quarantined · %d protected", counts.KillReady, counts.Quarantined, counts.Protected))

	d.click("Reap Now (1 process")
	d.await("This week: 1 reaped")
	d.awaitGone(job)
	d.wantAlive(database, wanted.Leaf())

	d.click("postgres · shop", "Reap Now")
	d.awaitGone(database)
}

func TestWhitelistLastsUntilItIsRemoved(t *testing.T) {
	d := fullDesktop(t, stage.ShortWaits)
	job := stage.Program("my_tunnel --up")
	d.orphan(stage.Detached(job))
	d.launch()
	d.await("1 kill-ready")
	d.click("my__tunnel · shop", "Whitelist") // one underscore would be a mnemonic
	d.await("Protected", "my__tunnel")
	d.restart()
	d.await("Protected", "my__tunnel")
	d.click("Settings", "Whitelist", "my__tunnel · shop", "Remove")
	d.await("1 kill-ready")
	d.wantAlive(job)
}

func TestKeepAndAlwaysReap(t *testing.T) {
	d := fullDesktop(t, stage.ShortWaits)
	job := stage.Program("indexer --all")
	d.orphan(stage.Detached(job))
	d.launch()
	d.await("1 kill-ready")
	d.click("indexer", "Keep This One")
	d.click("Protected", "indexer", "Stop Keeping")
	d.await("1 kill-ready")
	d.click("indexer", "Always Reap These")
	d.awaitGone(job)
}

func TestAClickOnAnOldItemReachesNothingNew(t *testing.T) {
	d := fullDesktop(t, stage.ShortWaits)
	shown, later := stage.Program("indexer --all"), stage.Program("importer --all")
	d.orphan(stage.Detached(shown))
	d.launch()
	old := d.await("Reap Now (1 process")
	d.orphan(stage.Detached(later))
	d.event(node{}, "opened")
	d.await("Reap Now (2 processes")
	d.event(old, "clicked")
	d.click("indexer", "Reap Now") // stops are carried out in order
	d.awaitGone(shown)
	d.await("1 kill-ready")
	d.wantAlive(later)
}

func TestAnAgentsExitAndAQuarantinesEndWakeTheApp(t *testing.T) {
	d := fullDesktop(t, stage.ShortWaits)
	server := stage.MCPServer()
	claude := stage.Claude(server)
	d.Start(stage.Terminal(claude))
	d.launch()
	d.Kill(claude)
	d.awaitGone(server)
	if summary := d.awaitNotice("Reaped 3 processes"); !strings.Contains(summary.body, "mcp-server-filesystem · shop") {
		t.Errorf("the summary says %q", summary.body)
	}
}

func TestPauseIsSharedWithReap(t *testing.T) {
	d := fullDesktop(t, stage.ShortWaits)
	server := stage.MCPServer()
	claude := stage.Claude(server)
	d.Start(stage.Terminal(claude))
	d.launch()
	d.click("Pause", "Until Resumed")
	d.await("Paused until resumed")
	d.Kill(claude)
	d.await("3 kill-ready")
	d.wantAlive(server.Tree()...)
	d.Reap("resume")
	d.awaitGone(server)
}

func TestClicksWorkDuringAGracePeriod(t *testing.T) {
	d := fullDesktop(t, "quarantine_severed = \"1s\"\nterm_grace = \"1m\"\n")
	deaf := stage.Server("mcp-server-memory").With(func(a *stage.Actor) { a.IgnoresTerm = true })
	d.orphan(deaf)
	d.launch()
	d.Until("the stop to begin", func() bool { return strings.Contains(d.Reap("logs"), "mcp-server-memory") })
	d.click("Settings", "Icon Only")
	d.awaitChecked(true, "Settings", "Icon Only")
	d.click("Pause", "1 Hour")
	d.await("Paused until")
	d.wantAlive(deaf)
}

func TestBadSettingsAreShownAndAMendIsPickedUp(t *testing.T) {
	d := fullDesktop(t, "quarantine_severed = \"1s\"\nquarantin = \"1s\"\n")
	server := stage.MCPServer()
	d.orphan(server)
	d.launch()
	d.await("⚠ Not reaping: fix config.toml, line 3", "Edit Config…")
	if problem := d.send(control.Ask).Problem; !strings.Contains(problem, "quarantin") {
		t.Errorf("the status says %q", problem)
	}
	d.wantAlive(server.Tree()...)
	d.Settings("interval = \"10m\"\n" + stage.ShortWaits)
	d.awaitGone(server)
}

func TestLinkedSettingsArePickedUp(t *testing.T) {
	d := fullDesktop(t, "")
	d.must(os.Rename(d.Paths().ConfigFile(), d.WriteFile("{home}/dotfiles/reaper.toml", "")))
	d.must(os.Symlink(d.Path("{home}/dotfiles/reaper.toml"), d.Paths().ConfigFile()))
	d.launch()
	d.awaitChecked(false, "Settings", "Icon Only")
	d.WriteFile("{home}/dotfiles/reaper.toml", "icon_only = true\n")
	d.awaitChecked(true, "Settings", "Icon Only")
}

func TestTroubleIsShown(t *testing.T) {
	d := fullDesktop(t, "")
	d.WriteFile(d.Paths().Data+"/state.db", strings.Repeat("not a database", 1000))
	d.launch()
	d.await("⚠ A damaged database was set aside")
	d.click("Preview…")
	d.await("⚠ The last action failed", "No terminal can be opened")
	d.click("⚠ The last action failed", "Dismiss")
	d.Until("the failure to go", func() bool { _, shown := d.find("⚠ The last"); return !shown })
}

func TestOpenAtLogin(t *testing.T) {
	d := fullDesktop(t, "")
	d.launch()
	d.click("Settings", "Open at Login")
	d.awaitChecked(true, "Settings", "Open at Login")
	if _, err := os.Stat(d.Path("{home}/.config/autostart/agent-reaper.desktop")); err != nil {
		t.Error(err)
	}
	if status := d.send(control.LoginItemOff); status.LoginItem != control.LoginOff {
		t.Errorf("the login item is %q", status.LoginItem)
	}
	d.awaitChecked(false, "Settings", "Open at Login")
}

func TestIdlingNeitherDrawsNorWrites(t *testing.T) {
	if !stage.InNamespace(t) { // the lineage of other agents on the machine would be written too
		return
	}
	d := fullDesktop(t, "interval = \"1s\"\n"+stage.ShortWaits)
	d.Start(stage.Terminal(stage.Claude(stage.MCPServer())))
	d.orphan(stage.Detached(stage.Program("indexer --all")))
	d.launch()
	d.await("1 kill-ready")
	d.awaitNotice("Reap indexer")
	d.awaitSweeps(2)
	activity := func() string {
		log, err := os.Stat(d.Paths().Data + "/state.db-wal")
		d.must(err)
		return fmt.Sprint(d.redraws.Load(), " redraws, last write at ", log.ModTime())
	}
	before := activity()
	d.awaitSweeps(3)
	if after := activity(); after != before {
		t.Errorf("from %s to %s", before, after)
	}
}

func TestTheBusAndThePanelComeAndGo(t *testing.T) {
	d := newDesktop(t, stage.ShortWaits)
	server := stage.MCPServer()
	d.orphan(server)
	d.launch()
	d.awaitGone(server)
	if status := d.send(control.Diagnose); status.Tray || status.Notifications != "unavailable" {
		t.Errorf("with no bus, the status is %+v", status)
	}
	for round, pause := range []string{"Pause", "Paused until resumed"} {
		d.startBus()
		d.await(pause)
		d.startPanel()
		d.Until("the icon to be registered", func() bool { return d.registrations.Load() > int64(round) })
		if status := d.send(control.Diagnose); !status.Tray || status.Notifications != "granted" {
			t.Errorf("with a panel, the status is %+v", status)
		}
		d.Signal(d.bus, syscall.SIGTERM)
		d.awaitGone(d.bus)
		d.Reap("pause") // a new icon, with nowhere to draw it
	}
	d.startBus()
	d.click("Quit")
	d.must(d.cmd.Wait())
}

func TestASecondLaunchOpensThePreview(t *testing.T) {
	d := newDesktop(t, "")
	terminal := d.WriteFile("{home}/my-terminal", "#!/bin/sh\necho \"$@\" >> {home}/opened\n")
	d.must(os.Chmod(terminal, 0o700))
	d.Env = append(d.Env, "DISPLAY=:none", "TERMINAL="+terminal)
	d.launch()
	if second := d.Run("agent-reaper"); second.Code != 0 {
		t.Fatal(second)
	}
	d.Until("a terminal that runs reap", func() bool {
		opened, _ := os.ReadFile(d.Path("{home}/opened"))
		return strings.HasPrefix(string(opened), "-e ") && strings.Contains(string(opened), d.Program("reap"))
	})
	// The socket that a crash leaves is no obstacle.
	d.Kill(d.app)
	d.launch()
}

// Panels leave a submenu empty if they hear of it before its parent.
func TestALongAnswerAboutTheMenuIsNotOvertaken(t *testing.T) {
	d := fullDesktop(t, "")
	d.launch()
	quit, answers := d.await("Quit").ID, make(chan *dbus.Call, 2)
	ask := func(times int) *dbus.Call {
		return d.menu().Go("com.canonical.dbusmenu.GetGroupProperties", 0, answers, slices.Repeat([]int32{quit}, times), []string{})
	}
	long := ask(500)
	ask(1)
	if first := <-answers; first != long || first.Err != nil {
		t.Errorf("the second call was answered first (%v)", first.Err)
	}
}
