package main

import (
	"testing"

	"agentreaper/test/stage"
)

func TestTheButtonsAndTheSwitchOfAnAlarm(t *testing.T) {
	// No ordinary sweep comes within the test, so only the readings of the machine's memory can find the first job.
	d := fullDesktop(t, "interval = \"1h\"\nrunaway_memory = \"60M\"\n")
	d.Launch()
	start := func(name string) (claude, hog *stage.Actor) {
		hog = stage.Program(name).With(func(a *stage.Actor) { a.Role = stage.Grow })
		claude = stage.Claude(stage.ToolShell(name, hog))
		d.Start(stage.Terminal(claude))
		return claude, hog
	}

	claude, first := start("first")
	notice := d.AwaitNotice("first is running away")
	d.AwaitItem("⚠ first is running away", "Stop This Job")
	d.Press(notice, "Stop This Job")
	d.awaitGone(first)
	d.Until("the notice to be withdrawn", func() bool { return d.Notices("first is")[0].Closed })
	if count := len(d.Notices("first is")); count != 1 {
		t.Errorf("%d notices for one alarm", count)
	}

	_, kept := start("kept")
	d.Click("⚠ kept is running away", "Keep")
	d.Until("the alarm to clear", func() bool { _, found := d.Find("⚠ kept"); return !found })

	d.AwaitChecked(false, "Settings", "Stop Runaway Commands")
	d.Click("Settings", "Stop Runaway Commands")
	_, third := start("third")
	d.AwaitNotice("Stopped third, a runaway")
	d.awaitGone(third)
	d.wantAlive(claude, kept)
}
