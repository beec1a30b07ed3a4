package verdict

import (
	"flag"
	"maps"
	"os"
	"regexp"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"agentreaper/engine/agents"
	"agentreaper/engine/proc"
)

func TestMain(m *testing.M) {
	// The same cases run every time, unless -rapid.seed or -rapid.checks ask for others.
	if flag.Set("rapid.seed", "1") != nil || flag.Set("rapid.checks", "400") != nil {
		os.Exit(2)
	}
	os.Exit(m.Run())
}

// anyWorld draws a machine that is rich in leaks and in what resembles them.
func anyWorld(t *rapid.T) *world {
	w := newWorld()
	w.policy.Automation = rapid.SampledFrom([]Automation{ReapProven, ReapAll}).Draw(t, "automation")
	w.policy.SurplusKeep = 2
	if tier := rapid.SampledFrom([]Tier{"", "", AlwaysKill, OrphanOnly, Dedupe}).Draw(t, "tier"); tier != "" {
		w.policy.Rules = []Rule{{Tier: tier, Pattern: regexp.MustCompile("o"), Keep: 1}}
	}
	agent := w.agent()
	agent.Record = &agents.Record{Runs: []string{rapid.SampledFrom([]string{"run-1", "run-2", "run-2"}).Draw(t, "run")}}
	commands := rapid.SampledFrom([]string{
		"mcp-server-git", "mcp-server-git", "tickets serve", "job", "vite", "npm run dev", toolShell, "claude", "codex", "postgres", "tmux", "code",
		"bash", "ols", "goose", "esbuild --service", "opencode serve",
		"chrome --headless --remote-debugging-pipe --user-data-dir=/tmp/playwright_chromiumdev_profile-a",
	})
	files := rapid.SampledFrom([]proc.Descriptor{deadSocket, deadSocket, deadSocket, deadPipe, liveSocket, null, logFile, closedTerminal})
	traits := rapid.SampledFrom([]trait{
		serverOf(deadAgent), commandOf(deadAgent), commandOf(agent.PID), withEnv("CODEX_THREAD_ID", "t"), leading, severed,
		holding(listener), holding(accepted), hungUp, installed, func(p *proc.Process) { p.Launch = proc.Service },
	})
	for range rapid.IntRange(1, 10).Draw(t, "size") {
		parent := w.processes[0]
		if rapid.IntRange(0, 2).Draw(t, "attached") == 0 {
			parent = w.processes[rapid.IntRange(0, len(w.processes)-1).Draw(t, "parent")]
		}
		own := append([]trait{withStdio(files.Draw(t, "input"), files.Draw(t, "output"))}, rapid.SliceOfN(traits, 0, 3).Draw(t, "traits")...)
		w.start(parent, commands.Draw(t, "command"), own...)
	}
	return w
}

func anyProcess(t *rapid.T, w *world) *proc.Process {
	return w.processes[rapid.IntRange(1, len(w.processes)-1).Draw(t, "process")]
}

// kills are the processes that a fresh run of sweeps would end.
func (w *world) kills() map[proc.ID]bool {
	w.memory = Memory{}
	return membersOf(w.settle().Stop)
}

func membersOf(findings []Finding) map[proc.ID]bool {
	ids := map[proc.ID]bool{}
	for _, f := range findings {
		for _, p := range f.Members {
			ids[p.ID] = true
		}
	}
	return ids
}

func expectNoNewKill(t *rapid.T, w *world, before, after map[proc.ID]bool) {
	for id := range after {
		if !before[id] {
			for _, p := range w.processes {
				t.Logf("%d under %d: %s %v, unreadable %b", p.PID, p.Parent, p.Args, p.Env, w.unreadable[p.PID])
			}
			t.Fatalf("process %d is now killed", id.PID)
		}
	}
}

func TestAnUnknownFactNeverAddsAKill(t *testing.T) {
	kills := 0
	rapid.Check(t, func(t *rapid.T) {
		w := anyWorld(t)
		before := w.kills()
		kills += len(before)
		for range 3 {
			w.unreadable[anyProcess(t, w).PID] |= proc.Fact(1 << rapid.IntRange(0, 8).Draw(t, "fact"))
			expectNoNewKill(t, w, before, w.kills())
		}
	})
	if kills < 20 {
		t.Errorf("the worlds held only %d kills, too few to show anything", kills)
	}
}

func TestAProtectionSparesItsTreeAndNeverAddsAKill(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		w := anyWorld(t)
		before, p := w.kills(), anyProcess(t, w)
		switch rapid.IntRange(0, 4).Draw(t, "protection") {
		case 0:
			w.kept = []proc.ID{p.ID}
		case 1:
			w.policy.Whitelist = []Exemption{{Pattern: regexp.MustCompile(regexp.QuoteMeta(p.UnmaskedLine()))}}
		case 2:
			holding(listener)(p)
			holding(accepted)(p)
		case 3:
			holding(w.processes[2].File(0))(p)
		case 4:
			w.start(p, "ssh-agent", withStdio(null, null))
		}
		after := w.kills()
		if after[p.ID] {
			t.Fatalf("process %d is killed in spite of its protection", p.PID)
		}
		expectNoNewKill(t, w, before, after)
	})
}

// killsWhile are the processes that sweeps would end while p gives a sign before each.
func (w *world) killsWhile(p *proc.Process, give sign) map[proc.ID]bool {
	w.memory = Memory{}
	killed := map[proc.ID]bool{}
	for range 8 {
		give(w, p)
		maps.Copy(killed, membersOf(w.sweep(15*time.Second).Stop))
	}
	return killed
}

func TestASignOfWorkNeverAddsAKill(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		w := anyWorld(t)
		w.policy.Quarantine = time.Minute
		p := anyProcess(t, w)
		before := w.killsWhile(p, nothing)
		give := signs[rapid.SampledFrom(slices.Sorted(maps.Keys(signs))).Draw(t, "sign")]
		expectNoNewKill(t, w, before, w.killsWhile(p, give))
	})
}

func TestAnUnknownMemberNeverAddsAKillAndIsNeverReapedByAProof(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		w := anyWorld(t)
		w.policy.Automation, w.policy.Rules = ReapProven, nil
		before, parent := w.kills(), anyProcess(t, w)
		member := w.start(parent, "migrate", withStdio(null, null))
		// All that is below a browser is its helper.
		if before[parent.ID] && parent.Name == "chrome" || slices.ContainsFunc(w.processes, func(p *proc.Process) bool { return p.Name == "chrome" && p != parent }) {
			before[member.ID] = true
		}
		expectNoNewKill(t, w, before, w.kills())
	})
}

func TestABusyTreeThatNoAgentStartedIsNeverReapedForItsName(t *testing.T) {
	names := rapid.SampledFrom([]string{
		"goose", "gemini --yolo", "codex exec x", "pi", "claude", "ols", "python3 fit_mcp.py", "mcp-server-git", "sync --stdio", "foo-acp", "vite", "nodemon",
		"opencode serve", "python|-c|from multiprocessing.spawn import x", "npx notes-mcp", "sh|-c|gopls",
	})
	files := rapid.SampledFrom([]proc.Descriptor{deadSocket, deadSocket, deadPipe, closedTerminal, closedTerminal, null, logFile})
	rapid.Check(t, func(t *rapid.T) {
		w := newWorld()
		w.policy.Quarantine, w.policy.Automation = time.Minute, rapid.SampledFrom([]Automation{ReapProven, ReapAll}).Draw(t, "automation")
		p := w.orphan(names.Draw(t, "name"), withStdio(files.Draw(t, "input"), files.Draw(t, "output")))
		for _, name := range rapid.SliceOfN(names, 0, 2).Draw(t, "below") {
			p = w.start(p, name)
		}
		expectNoNewKill(t, w, nil, w.killsWhile(p, signs["spinning"]))
	})
}

func TestTheOrderOfProcessesChangesNothing(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		w := anyWorld(t)
		before := w.settle()
		w.memory, w.processes = Memory{}, rapid.Permutation(w.processes).Draw(t, "order")
		after := w.settle()
		for _, p := range w.processes {
			if outcome(before, p) != outcome(after, p) {
				t.Fatalf("process %d went from %s to %s", p.PID, outcome(before, p), outcome(after, p))
			}
		}
	})
}

func TestPreviewAgreesWithTheSweepAndAdvancesNothing(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		w := anyWorld(t)
		w.sweep(0)
		w.awake += rapid.SampledFrom([]time.Duration{time.Second, time.Minute, time.Hour}).Draw(t, "wait")
		states := maps.Clone(w.memory.States)
		announced := slices.DeleteFunc(w.judge(Intent{}).Findings, func(f Finding) bool { return f.Verdict != KillReady || !f.Automatic })
		if !maps.Equal(states, w.memory.States) {
			t.Fatal("the preview changed the memory")
		}
		if stopped := membersOf(w.sweep(0).Stop); !maps.Equal(stopped, membersOf(announced)) {
			t.Fatalf("announced %v, stopped %v", membersOf(announced), stopped)
		}
	})
}

func TestNoProcessIsCountedTwice(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		findings := anyWorld(t).settle().Findings
		if counts := Count(findings); counts.KillReady+counts.Quarantined+counts.Protected != len(membersOf(findings)) {
			t.Fatalf("%+v for %d processes", counts, len(membersOf(findings)))
		}
	})
}
