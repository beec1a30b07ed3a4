package main

import (
	"strings"
	"testing"

	"agentreaper/scripts/stage"
)

func TestReapNowOnANoticeReachesOnlyWhatItShowed(t *testing.T) {
	d := fullDesktop(t, "interval = \"1s\"\n"+stage.ShortWaits)
	shown, later := stage.Program("indexer --all"), stage.Program("indexer --new")
	d.orphan(stage.Detached(shown))
	d.launch()
	approval := d.awaitNotice("Reap indexer · shop?")
	if !strings.Contains(approval.body, "Claude Code") || !strings.Contains(approval.body, "1 process") {
		t.Errorf("the approval says %q", approval.body)
	}
	d.orphan(stage.Detached(later))
	d.await("2 kill-ready")
	d.press(approval, "Reap Now")
	d.awaitGone(shown)
	d.Until("the approval to be withdrawn", func() bool { return d.notices("Reap indexer")[0].closed })
	d.wantAlive(later)
}

func TestWhitelistOnANotice(t *testing.T) {
	d := fullDesktop(t, stage.ShortWaits)
	d.orphan(stage.Detached(stage.Program("<b>&co")), stage.Detached(stage.Program("indexer --all")))
	d.launch()
	approval := d.awaitNotice("Reap 2 processes")
	if !strings.Contains(approval.body, "&lt;b&gt;&amp;co") {
		t.Errorf("a name became markup: %q", approval.body)
	}
	d.press(approval, "Whitelist")
	d.await("Protected", "indexer")
	d.await("0 kill-ready · 0 quarantined")
}

func TestALateClickIsJudgedAgain(t *testing.T) {
	d := fullDesktop(t, stage.ShortWaits)
	server := stage.DevServer()
	d.orphan(stage.Detached(server))
	d.launch()
	approval := d.awaitNotice("Reap vite")
	d.Start(stage.Terminal(stage.Program("curl").With(func(a *stage.Actor) { a.ClientOf = server.Leaf() })))
	d.press(approval, "Reap Now")
	if refusal := d.awaitNotice("That was not done"); !strings.Contains(refusal.body, "protected") {
		t.Errorf("the refusal says %q", refusal.body)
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
	d.launch()
	d.awaitGone(server)
	d.restart()
	if welcomes := d.notices("Agent Reaper is running"); len(welcomes) != 1 || !strings.Contains(welcomes[0].body, "Due to go: 3 processes") {
		t.Errorf("the first launch said %+v", welcomes)
	}
}
