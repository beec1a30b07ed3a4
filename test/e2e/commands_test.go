package e2e

import (
	"encoding/json"
	"errors"
	"strconv"
	"strings"
	"testing"

	"agentreaper/engine/store"
	"agentreaper/test/stage"
)

func pidOf(a *stage.Actor) string { return strconv.Itoa(a.PID) }

func wantText(t *testing.T, got string, pieces ...string) {
	t.Helper()
	for _, piece := range pieces {
		if !strings.Contains(got, piece) {
			t.Errorf("%q is missing from:\n%s", piece, got)
		}
	}
}

func wantExit(t *testing.T, result stage.Result, code int, pieces ...string) {
	t.Helper()
	if result.Code != code {
		t.Errorf("want exit status %d: %v", code, result)
	}
	wantText(t, result.Stdout+result.Stderr, pieces...)
}

func TestWhyAndKillByPort(t *testing.T) {
	w := parallelWorld(t, "")
	job, live := stage.DevServer(), stage.DevServer()
	w.Orphan(stage.Detached(job))
	w.Start(stage.Terminal(live))
	port := ":" + strconv.Itoa(job.Leaf().Port)

	wantText(t, w.Reap("why", port), "  quarantined\n", "descends from Claude Code", "listens on "+port, "you are asked about it")
	wantExit(t, w.Run("reap", "kill", "--yes", ":"+strconv.Itoa(live.Leaf().Port)), 1, "is protected", "live terminal")
	wantExit(t, w.Run("reap", "kill", port), 2, "pass --yes")
	wantAlive(t, job, live)

	wantText(t, w.Reap("kill", "--yes", port), "Reaped 3 processes")
	wantGone(t, job)
	wantAlive(t, live)
	for _, target := range []string{port, pidOf(job.Leaf())} {
		wantText(t, w.Reap("why", target), "was reaped", "reap kill", "ended by TERM")
	}
}

func TestTheMenusActionsAreCommandsThatSayWhatTheyDid(t *testing.T) {
	w := parallelWorld(t, "")
	job, bare := stage.Program("backfill"), stage.Program("node -e setInterval(Date,1e3)")
	w.Orphan(stage.Detached(job), stage.Detached(bare))
	wantText(t, w.Reap("do", "keep", pidOf(job)), "Keeping backfill · shop until it exits")
	wantExit(t, w.Run("reap", "kill", "--always", "--yes", pidOf(job)), 1, "is protected")
	wantText(t, w.Reap("do", "release", pidOf(job)), "No longer keeping")
	wantExit(t, w.Run("reap", "do", "release", pidOf(job)), 1, "is not being kept")
	wantExit(t, w.Run("reap", "do", "nope", pidOf(job)), 2, "nope")

	wantExit(t, w.Run("reap", "kill", "--always", "--yes", pidOf(bare)), 1, "too general for a rule")
	wantText(t, w.Reap("do", "whitelist", pidOf(bare)), "only kept until it exits")
	wantExit(t, w.Run("reap", "kill", "--always", pidOf(job)), 2, "pass --yes")
	wantText(t, w.Reap("status"), "None of your own")
	wantAlive(t, job, bare)

	wantText(t, w.Reap("kill", "--always", "--yes", pidOf(job)), "From now on, backfill · shop is reaped unasked", "Reaped 1 process")
	wantGone(t, job)
	next := stage.Program("backfill")
	mention, subcommand := stage.Program("uploader --file backfill"), stage.Program("backfill undo")
	w.Orphan(stage.Detached(mention), stage.Detached(subcommand), stage.Detached(next))
	w.SweepUntilGone(next)
	w.Reap("run")
	wantAlive(t, bare, mention, subcommand)
}

func TestWhyExplainsAnyProcess(t *testing.T) {
	w := parallelWorld(t, "")
	alone, typed := stage.Daemon("music"), stage.Program("make all")
	w.Start(alone, stage.Terminal(typed))
	wantText(t, w.Reap("why", pidOf(alone)), "protected", "No agent started it")
	wantText(t, w.Reap("why", pidOf(typed)), "protected", "live terminal")
	wantText(t, w.Reap("why", "1"), "  protected\n")
	wantExit(t, w.Run("reap", "why", "2147483000"), 1, "no process has PID")
	for _, wrong := range []string{"vite", ":70000", "0", ":"} {
		wantExit(t, w.Run("reap", "why", wrong), 2)
	}
}

func TestWhitelistByPIDPatternAndProject(t *testing.T) {
	w := parallelWorld(t, "")
	w.Settings("")
	server := memoryServer()
	elsewhere := memoryServer().With(func(a *stage.Actor) { a.Dir = "{home}/code/blog" })
	w.Orphan(server, elsewhere)
	for _, test := range []struct {
		args []string
		both bool
	}{
		{[]string{pidOf(server)}, false},
		{[]string{"server-mem"}, true},
		{[]string{"--project", "."}, false},
	} {
		w.Reap(append([]string{"whitelist", "add", "--for", "2 hours"}, test.args...)...)
		if p := w.Preview(); p.Of(server).Verdict != "protected" || (p.Of(elsewhere).Verdict == "protected") != test.both {
			t.Errorf("%v: %+v", test.args, p)
		}
		wantText(t, w.Reap("whitelist", "list"), "choices.toml", "UNTIL")
		w.Reap(append([]string{"whitelist", "remove"}, test.args...)...)
		if p := w.Preview(); p.Counts.Protected != 0 || p.Of(server).Verdict != "quarantined" {
			t.Errorf("after removing %v: %+v", test.args, p)
		}
	}
	wantText(t, w.Reap("whitelist"), "is empty")
	wantExit(t, w.Run("reap", "whitelist", "add", "vite("), 1, "missing closing")
	wantExit(t, w.Run("reap", "whitelist", "add", "vite", "--for", "2"), 2)
	wantExit(t, w.Run("reap", "whitelist", "remove", "vite"), 1, "no entry")
}

func TestAPauseHoldsUntilItIsResumed(t *testing.T) {
	w := parallelWorld(t, "")
	server := memoryServer()
	w.Orphan(server)
	w.Reap("pause")
	outlastQuarantine(w)
	wantAlive(t, server)
	wantText(t, w.Reap(), "not running", "Paused until resumed", "1 kill-ready", "reap run")
	wantText(t, w.Reap("bar"), "1 kill-ready · reap: paused")
	wantText(t, w.Reap("bar", "--json"), `"pause":{"on":true}`)
	w.Reap("resume")
	if bar := w.Reap("bar"); strings.Contains(bar, "paused") {
		t.Errorf("after resuming, the bar is %q", bar)
	}
	w.Reap("run")
	wantGone(t, server)
}

func TestATimedPauseEndsByItself(t *testing.T) {
	w := parallelWorld(t, "")
	server := memoryServer()
	w.Orphan(server)
	wantText(t, w.Reap("pause", "2s"), "Paused until")
	w.SweepUntilGone(server)
}

func TestDoctorNamesEachFaultWithItsRemedy(t *testing.T) {
	w := parallelWorld(t, "")
	wantExit(t, w.Run("reap", "doctor"), 1, "not running", "`reap install` starts it", "Probe: signals", "1 problem found")
	w.Settings("\nquarantin = \"1s\"\n")
	wantExit(t, w.Run("reap", "check"), 1, "config.toml:2", "2 problems found")
	if report := w.Run("reap", "doctor", "--report"); strings.Contains(report.Stdout, w.Home) || !strings.Contains(report.Stdout, "~/.config") {
		t.Errorf("the report names the home folder: %v", report)
	}
}

func TestAWarningAboutTheSettingsIsShownEverywhere(t *testing.T) {
	w := parallelWorld(t, "")
	w.Settings("[[whitelist]]\npattern = 'node'\n")
	for _, command := range []string{"", "status --json", "doctor", "whitelist list", "config check"} {
		result := w.Run("reap", strings.Fields(command)...)
		wantText(t, result.Stdout+result.Stderr, "config.toml:1: that pattern protects whatever node runs")
	}
	newTmux(t, w, "reap", "agents", "top").await(`config.toml:1: that pattern`)
}

func TestAfterAFailedSelfCheckNoCommandPromisesASweep(t *testing.T) {
	w := parallelWorld(t, "")
	server := memoryServer()
	w.Orphan(server)
	w.Reap("run")
	// No probe can be made to fail from outside, so the stored pass is turned into a failure.
	db := store.At(w.Paths().Data)
	err := store.Update(db, store.Key[map[string]json.RawMessage]("self-check"), func(stored *map[string]json.RawMessage) error {
		c := *stored
		c["failed"], c["passed"], c["failure"] = c["passed"], []byte(`""`), []byte(`"pipes"`)
		return nil
	})
	if err := errors.Join(err, db.Close()); err != nil {
		t.Fatal(err)
	}
	for command, want := range map[string]string{
		"preview": "held by a problem", "preview --json": `"next_step":"held"`, "why " + pidOf(server): "held by a problem", "status": "Problem: ", "bar": "reap: problem",
	} {
		result := w.Run("reap", strings.Fields(command)...)
		wantExit(t, result, 0, want, "self-check")
		if strings.Contains(result.Stdout, "next sweep") || strings.Contains(result.Stdout, "reaped in") {
			t.Errorf("reap %s: %v", command, result)
		}
	}
}

func TestWithBrokenSettingsLookingWorksOnAndNamesTheCause(t *testing.T) {
	w := parallelWorld(t, "")
	server, claude := memoryServer(), stage.Claude()
	w.Orphan(server)
	w.Start(stage.Terminal(claude))
	w.Reap("run")
	w.Settings("\nquarantin = '1s'\n")
	for command, shown := range map[string]string{
		"": "protected", "status --json": "counts", "preview": "held by a problem", "why " + pidOf(server): "held by a problem",
		"top": "MEMORY", "agents": "Claude Code", "bar --json": "needs_you", "whitelist": "is empty",
	} {
		wantExit(t, w.Run("reap", strings.Fields(command)...), 0, shown, "config.toml:2")
	}
	wantText(t, w.Reap("bar"), "reap: problem in the settings")
	newTmux(t, w, "reap", "agents", "top").await(`(?s)config.toml:2.*Claude Code`)
	wantExit(t, w.Run("reap", "agents", "kill", "1"), 0, "Reaped", "config.toml:2")
	wantGone(t, claude)
	wantExit(t, w.Run("reap", "run", "--approve"), 1, "config.toml:2")
	wantAlive(t, server)
	wantExit(t, w.Run("reap", "kill", "--yes", pidOf(server)), 0, "Reaped", "last whitelist", "config.toml:2")
	wantGone(t, server)
}

func TestEveryListIsAlsoJSON(t *testing.T) {
	w := parallelWorld(t, "")
	hostile := stage.Server("mcp-server-\x1b[2J\u009b\u202e")
	w.Orphan(hostile)
	for _, command := range []string{"", "status", "dry-run", "top", "why " + pidOf(hostile), "whitelist", "run", "history", "log", "doctor"} {
		text := w.Run("reap", strings.Fields(command)...).Stdout
		encoded := w.Run("reap", strings.Fields(command+" --json")...).Stdout
		var document struct{ Format int }
		if err := json.Unmarshal([]byte(encoded), &document); err != nil || document.Format != 1 {
			t.Errorf("reap %s --json: %v: %s", command, err, encoded)
		}
		if strings.ContainsAny(text+encoded, "\x1b\u009b\u202e") {
			t.Errorf("reap %s let a control through: %q", command, text+encoded)
		}
	}
}

func TestTheManualAndCompletionsCoverTheCommands(t *testing.T) {
	w := parallelWorld(t, "")
	wantText(t, w.Reap("man"), ".TH REAP 1", ".SS reap whitelist add", `\-\-grace\-ms`)
	wantText(t, w.Reap("__complete", "wh"), "whitelist", "why")
	wantExit(t, w.Run("reap", "run", "--project", ""), 2, "empty")
}
