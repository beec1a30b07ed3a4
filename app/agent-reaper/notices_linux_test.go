package main

import (
	"strings"
	"testing"
	"time"

	"agentreaper/test/stage"
)

func TestReapNowOnANoticeReachesOnlyWhatItShowed(t *testing.T) {
	d := fullDesktop(t, "interval = \"1s\"\n"+stage.ShortWaits)
	shown, later := stage.Program("indexer --all"), stage.Program("indexer --new")
	d.orphan(stage.Detached(shown))
	d.Launch()
	approval := d.AwaitNotice("Reap indexer · shop?")
	if !strings.Contains(approval.Body, "Claude Code") || !strings.Contains(approval.Body, "1 process") {
		t.Errorf("the approval says %q", approval.Body)
	}
	d.orphan(stage.Detached(later))
	d.AwaitItem("2 kill-ready")
	d.Press(approval, "Reap Now")
	d.awaitGone(shown)
	d.Until("the approval to be withdrawn", func() bool { return d.Notices("Reap indexer")[0].Closed })
	d.wantAlive(later)
}

func TestWhitelistOnANotice(t *testing.T) {
	d := fullDesktop(t, stage.ShortWaits)
	d.orphan(stage.Detached(stage.Program("<b>&co")), stage.Detached(stage.Program("indexer --all")))
	d.Launch()
	approval := d.AwaitNotice("Reap 2 processes")
	if !strings.Contains(approval.Body, "&lt;b&gt;&amp;co") {
		t.Errorf("a name became markup: %q", approval.Body)
	}
	d.Press(approval, "Whitelist")
	d.AwaitItem("Protected", "indexer")
	d.AwaitItem("0 kill-ready · 0 quarantined")
}

func TestALateClickIsJudgedAgain(t *testing.T) {
	d := fullDesktop(t, stage.ShortWaits)
	server := stage.DevServer()
	d.orphan(stage.Detached(server))
	d.Launch()
	approval := d.AwaitNotice("Reap vite")
	d.Start(stage.Terminal(stage.Program("curl").With(func(a *stage.Actor) { a.ClientOf = server.Leaf() })))
	d.Press(approval, "Reap Now")
	if refusal := d.AwaitNotice("That was not done"); !strings.Contains(refusal.Body, "protected") {
		t.Errorf("the refusal says %q", refusal.Body)
	}
	d.wantAlive(server.Tree()...)
}

func TestTheFirstLaunchSpeaksBeforeItReaps(t *testing.T) {
	d := fullDesktop(t, stage.ShortWaits)
	server := stage.MCPServer()
	d.orphan(server)
	d.Reap("pause")
	d.SweepUntil("the quarantine to end", func() bool { return d.Preview().Counts.KillReady == 3 })
	d.Reap("resume")
	d.Launch()
	d.awaitGone(server)
	d.restart()
	if welcomes := d.Notices("Agent Reaper is running"); len(welcomes) != 1 || !strings.Contains(welcomes[0].Body, "Due to go: 3 processes") {
		t.Errorf("the first launch said %+v", welcomes)
	}
}

func TestASlowServersButtonsWork(t *testing.T) {
	d := newDesktop(t, stage.ShortWaits)
	d.Slowness = 4 * time.Second
	d.StartBus()
	d.StartPanel()
	job := stage.Program("indexer --all")
	d.orphan(stage.Detached(job))
	d.Launch()
	d.Press(d.AwaitNotice("Reap indexer"), "Reap Now")
	d.awaitGone(job)
}
