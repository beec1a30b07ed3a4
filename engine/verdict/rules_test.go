package verdict

import (
	"regexp"
	"testing"

	"agentreaper/engine/proc"
)

func TestARuleReadsOnlyTheCommandsThatItMayConcern(t *testing.T) {
	w := newWorld()
	w.policy.Rules = []Rule{{Tier: AlwaysKill, Pattern: regexp.MustCompile("crunch|--nightly")}}
	app := w.orphan("kitty")
	unrelated, named := w.start(app, "helperd --id=1"), w.start(app, "crunch")
	below := w.start(w.orphan("overseer"), "packer --nightly")
	ruling := w.settle()
	expect(t, ruling, below, "reaped rule")
	if f := findingWith(ruling.Findings, named); f == nil || f.Verdict != Protected {
		t.Errorf("a program that a rule names should be listed as protected: %+v", f)
	}
	if w.asked[unrelated.PID]&proc.Command != 0 {
		t.Error("a command was read that could not lead to a candidate")
	}
}

func TestARuleForOneProjectReadsNoTreeThatWorksElsewhere(t *testing.T) {
	w := newWorld()
	w.policy.Rules = []Rule{{Tier: AlwaysKill, Pattern: regexp.MustCompile("--nightly"), Project: project}}
	elsewhere := func(p *proc.Process) { p.Cwd = "/srv" }
	within := w.start(w.orphan("overseer"), "packer --nightly")
	launched := w.start(w.orphan("sh -c pack", elsewhere), "packer --nightly")
	outside := w.start(w.orphan("overseer", elsewhere), "packer --nightly", elsewhere)
	ruling := w.settle()
	expect(t, ruling, within, "reaped rule")
	expect(t, ruling, launched, "reaped rule")
	if w.asked[outside.PID]&proc.Command != 0 {
		t.Error("a command was read where no rule applies")
	}
}

func TestADedupeRuleCountsCopiesThatNothingElseWouldRead(t *testing.T) {
	w := newWorld()
	w.policy.Rules = []Rule{{Tier: Dedupe, Pattern: regexp.MustCompile("--nightly"), Keep: 1}}
	older := w.orphan("packer --nightly")
	expect(t, w.settle(), older, "no-basis")
	w.start(w.orphan("kitty"), "packer --nightly")
	expect(t, w.settle(), older, "reaped rule")
}
