package main

import (
	"os"
	"strconv"
	"strings"
	"testing"

	"agentreaper/scripts/stage"
)

// say rewrites the record of a Claude Code.
func (d *desktop) say(claude *stage.Actor, was, status string) {
	d.t.Helper()
	path := d.Path("{home}/.claude/sessions/" + strconv.Itoa(claude.PID) + ".json")
	record, err := os.ReadFile(path)
	d.must(err)
	d.WriteFile(path, strings.Replace(string(record), `"`+was+`"`, `"`+status+`"`, 1))
}

// No sweep is due in these tests, so only the watch on the records and the pulses can notice a change.
func TestTheAppTellsWhenAnAgentNeedsYouOrDies(t *testing.T) {
	d := fullDesktop(t, "")
	early, claude := stage.ClaudeSession(stage.NewSession(), "waiting"), stage.ClaudeSession(stage.NewSession(), "busy")
	d.Start(stage.Terminal(early), stage.Terminal(claude))
	d.launch()
	d.await("Agents: 1 needs you · 1 working", "● needs you · Claude Code · shop")

	d.say(claude, "busy", "waiting")
	if notice := d.awaitNotice("Claude Code needs you"); !strings.HasPrefix(notice.body, "shop · pts/") {
		t.Errorf("the notice says %q", notice.body)
	}
	if bar := d.Reap("bar"); bar != "2 need you\n" {
		t.Errorf("the bar says %q", bar)
	}
	d.press(d.awaitNotice("Claude Code needs you"), "default")
	d.await("⚠ The last action failed", "No terminal could be brought to the front")

	d.say(claude, "waiting", "busy")
	d.Until("the notice to be withdrawn", func() bool { return d.notices("Claude Code needs you")[0].closed })
	d.Kill(claude)
	d.awaitNotice("Claude Code has died")
	if told := d.notices("Claude Code"); len(told) != 2 {
		t.Errorf("the user was told %+v", told)
	}
}

func TestTheAppFollowsAnAgentThatKeepsNoRecord(t *testing.T) {
	d := fullDesktop(t, "idle_scans = 1\n")
	command := stage.Program("make")
	d.Start(stage.Terminal(stage.Program("aider", command)))
	d.launch()
	d.await("Agents: 1 working")
	d.Kill(command)
	d.await("Agents: 1 idle", "○ idle · Aider · shop")
}
