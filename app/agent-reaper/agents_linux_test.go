package main

import (
	"os"
	"strconv"
	"strings"
	"testing"

	"agentreaper/test/stage"
)

// say rewrites the record of a Claude Code.
func (d *rig) say(claude *stage.Actor, was, status string) {
	d.t.Helper()
	path := d.Path("{home}/.claude/sessions/" + strconv.Itoa(claude.PID) + ".json")
	record, err := os.ReadFile(path)
	d.Must(err)
	d.WriteFile(path, strings.Replace(string(record), `"`+was+`"`, `"`+status+`"`, 1))
}

// No sweep is due in these tests, so only the watch on the records and the samples can notice a change.
func TestTheAppTellsWhenAnAgentNeedsYouOrDies(t *testing.T) {
	d := fullDesktop(t, "notify_sound = true\n")
	early, claude := stage.ClaudeSession(stage.NewSession(), "waiting"), stage.ClaudeSession(stage.NewSession(), "busy")
	d.Start(stage.Terminal(early), stage.Terminal(claude))
	d.Launch()
	d.AwaitItem("Agents: 1 needs you · 1 working", "● needs you · Claude Code · shop")

	d.say(claude, "busy", "waiting")
	if notice := d.AwaitNotice("Claude Code needs you"); !strings.HasPrefix(notice.Body, "shop · pts/") {
		t.Errorf("the notice says %q", notice.Body)
	}
	if bar := d.Reap("bar"); bar != "2 need you (shop)\n" {
		t.Errorf("the bar says %q", bar)
	}
	d.Press(d.AwaitNotice("Claude Code needs you"), "default")
	d.AwaitItem("⚠ The last action failed", "No terminal could be brought to the front")

	d.say(claude, "waiting", "busy")
	d.Until("the notice to be withdrawn", func() bool { return d.Notices("Claude Code needs you")[0].Closed })
	d.Kill(claude)
	d.AwaitNotice("Claude Code has died")
	if told := d.Notices("Claude Code"); len(told) != 2 || told[0].Sound == "" || told[1].Sound != "" {
		t.Errorf("the user was told %+v", told)
	}
}

func TestTheAppTellsWhenAnAgentNeedsYouWhileTheSettingsAreBroken(t *testing.T) {
	d := fullDesktop(t, "quarantin = '1s'\n")
	claude := stage.ClaudeSession(stage.NewSession(), "busy")
	d.Start(stage.Terminal(claude))
	d.Launch()
	d.AwaitItem("Agents: 1 working")
	d.say(claude, "busy", "waiting")
	if notice := d.AwaitNotice("Claude Code needs you"); notice.Sound != "" {
		t.Errorf("it sounds unasked: %+v", notice)
	}
}

func TestTheAppFollowsAnAgentThatKeepsNoRecord(t *testing.T) {
	d := fullDesktop(t, "idle_scans = 1\n")
	command := stage.Program("make")
	d.Start(stage.Terminal(stage.Program("aider", command)))
	d.Launch()
	d.AwaitItem("Agents: 1 working")
	d.Kill(command)
	d.AwaitItem("Agents: 1 idle", "○ idle · Aider · shop")
}

func TestTheAppFindsANewAgentByItsRecordAndOthersSeeItsStates(t *testing.T) {
	d := fullDesktop(t, "")
	first, second := stage.ClaudeSession(stage.NewSession(), "busy"), stage.ClaudeSession(stage.NewSession(), "idle")
	d.Start(stage.Terminal(first))
	d.Launch()
	d.AwaitItem("Agents: 1 working")
	d.Start(stage.Terminal(second))
	d.AwaitItem("Agents: 1 idle · 1 working")

	// The app has not stored this change. A mark that is made now must still last until the next.
	d.say(first, "busy", "waiting")
	d.AwaitItem("Agents: 1 needs you · 1 idle")
	d.Reap("agents", "done", "1")
	d.AwaitItem("Agents: 1 idle")
	d.say(first, "waiting", "busy")
	d.AwaitItem("Agents: 1 idle · 1 working")
}
