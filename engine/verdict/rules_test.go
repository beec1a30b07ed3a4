package verdict

import (
	"regexp"
	"testing"

	"agentreaper/engine/patterns"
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

func TestAChosenRuleCoversOnlyTheProgramThatWasChosen(t *testing.T) {
	elsewhere := func(p *proc.Process) { p.Cwd = "/srv" }
	under := func(parent, child string, options ...trait) func(*world) *proc.Process {
		return func(w *world) *proc.Process { return w.start(w.orphan(parent), child, options...) }
	}
	alone := func(command string) func(*world) *proc.Process {
		return func(w *world) *proc.Process { return w.orphan(command) }
	}
	for name, test := range map[string]struct {
		subject, name string
		start         func(*world) *proc.Process
		covered       bool
	}{
		"itself":                {"manage.py", "manage.py runserver", alone("python3 manage.py runserver 8001"), true},
		"on another port":       {"api.py", "api.py", alone("python3 api.py 8001"), true},
		"with its children":     {"api.py", "api.py", under("python3 api.py", "helper"), true},
		"behind a shell":        {"api.py", "api.py", under("sh -c cd;run", "python3 api.py"), true},
		"a rule without a name": {"api.py", "", alone("python3 api.py serve"), true},
		"another subcommand":    {"manage.py", "manage.py runserver", alone("python3 manage.py migrate"), false},
		"by its whole path":     {"api.py", "api.py", alone("python3 " + project + "/api.py"), true},
		"a namesake below":      {"api.py", "api.py", alone("python3 tools/api.py"), false},
		"a namesake elsewhere":  {"api.py", "api.py", alone("python3 /srv/api.py"), false},
		"as an argument":        {"api.py", "", alone("python3 upload.py --file api.py"), false},
		"as a step of a script": {"api.py", "", under("bash pipeline.sh", "python3 api.py"), false},
		"in another folder":     {"api.py", "api.py", under("sh -c cd;run", "python3 api.py", elsewhere), false},
		"a script's pause":      {"sleep", "", under("bash backup.sh", "sleep 900"), false},
		"a list's pause":        {"sleep", "sleep", under("sh -c sleep;release", "sleep 900"), false},
	} {
		w := newWorld()
		pattern := regexp.MustCompile(patterns.WordStart + regexp.QuoteMeta(test.subject) + patterns.WordEnd)
		w.policy.Rules = []Rule{{Tier: AlwaysKill, Pattern: pattern, Name: test.name, Project: project, Chosen: test.subject}}
		p := test.start(w)
		if f := findingWith(w.settle().Findings, p); (f != nil && f.Basis == ByRule) != test.covered {
			t.Errorf("%s: %+v", name, f)
		}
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
