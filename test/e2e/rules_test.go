package e2e

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"agentreaper/test/stage"
)

// startNohup starts jobs as a person does with nohup, and closes the terminal. No agent is involved.
func startNohup(w *stage.World, jobs ...*stage.Actor) {
	for _, job := range jobs {
		job.With(loggingTo("nohup.out"))
	}
	terminal := stage.Terminal(jobs...)
	w.Start(terminal)
	w.CloseTerminal(terminal)
}

// A rule counts its matches on the whole machine, so these jobs and patterns name their own world.
func TestEachTier(t *testing.T) {
	t.Parallel()
	indexer := func() *stage.Actor { return stage.Program("indexer {dir} --follow") }
	wrapped := func() *stage.Actor { return stage.Program("overseer", indexer()) }
	heavy := func() *stage.Actor { return indexer().With(func(a *stage.Actor) { a.MemoryMB = 60 }) }
	busy := func() *stage.Actor { return indexer().With(playing(stage.Churn)) }
	for _, test := range []struct {
		tier, thresholds string
		match            func() *stage.Actor
		// miss is detached too, and is started later, but does not meet the tier's condition.
		miss *stage.Actor
	}{
		{"always-kill", "", wrapped, stage.Program("indexer {dir} --once")},
		{"orphan-only", "", indexer, wrapped()},
		{"old-process", `old_after = "1s"` + "\n[[rule]]\ntier = 'old-process'\npattern = 'archiver'\nold_after = '1h'", indexer, stage.Program("archiver")},
		{"heavy-memory", "heavy_memory_mb = 50", heavy, indexer()},
		{"high-cpu", "high_cpu_percent = 3\nhigh_cpu_sample = '1s'", busy, indexer()},
		{"dedupe", "dedupe_keep = 1", indexer, indexer()},
	} {
		t.Run(test.tier, func(t *testing.T) {
			w := parallelWorld(t, fmt.Sprintf("[[rule]]\ntier = %q\npattern = 'indexer {dir} --follow'\n%s\n", test.tier, test.thresholds))
			attended, detached := test.match(), test.match()
			w.Start(stage.Terminal(attended))
			startNohup(w, detached)
			startNohup(w, test.miss)

			w.Reap("run")
			wantAlive(t, detached) // its quarantine has only begun
			w.SweepUntilGone(detached)
			outlastQuarantine(w, "--approve")
			wantAlive(t, attended, test.miss)
		})
	}
}

func TestACatchAllRuleKillsNothingProtected(t *testing.T) {
	w := parallelWorld(t, "")
	protected, bystanders, whitelisted := protectedScenes(), bystanderScenes(), stage.Program("keepsake")
	w.Kill(startScenes(w, slices.Concat(protected, bystanders))...)
	startNohup(w, whitelisted)

	// Naming every program on the stage gets past the check for patterns that match nearly anything.
	programs := []string{"kitty", "curl", "tool-host", "keepsake"}
	for _, subject := range subjectsOf(slices.Concat(protected, bystanders)) {
		for _, a := range subject.Tree() {
			programs = append(programs, regexp.QuoteMeta(w.Path(a.Args[0])))
		}
	}
	slices.Sort(programs)
	settings := stage.ShortWaits + "reap_automatically = 'all'\nold_after = '1s'\nheavy_memory_mb = 1\ndedupe_keep = 1\n[[whitelist]]\npattern = 'keepsake'\n"
	for _, tier := range []string{"always-kill", "orphan-only", "old-process", "heavy-memory", "high-cpu", "dedupe"} {
		settings += fmt.Sprintf("[[rule]]\ntier = %q\npattern = '^(%s)'\n", tier, strings.Join(slices.Compact(slices.Clone(programs)), "|"))
	}
	w.Settings(settings)

	awaitKillReady(w, subjectsOf(bystanders)...)
	outlastQuarantine(w, "--approve")
	wantGone(t, subjectsOf(bystanders)...)
	wantAlive(t, append(subjectsOf(protected), whitelisted)...)
}

func TestARuleThatMatchesTooMuchIsHeldForApproval(t *testing.T) {
	w := parallelWorld(t, "[[rule]]\ntier = 'always-kill'\npattern = 'indexer {dir}'\n")
	jobs := copiesOf(51, func() *stage.Actor { return stage.Program("indexer {dir}") })
	startNohup(w, jobs...)
	awaitKillReady(w, jobs...)
	w.Reap("run")
	wantAlive(t, jobs...)
	w.Reap("run", "--approve")
	wantGone(t, jobs...)
}
