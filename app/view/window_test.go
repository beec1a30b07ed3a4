package view

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"agentreaper/engine/proc"
	"agentreaper/engine/report"
	"agentreaper/engine/verdict"
)

func windowFinding(pid int, v verdict.Verdict, name, project string, ports ...int) verdict.Finding {
	root := &proc.Process{ID: proc.ID{PID: pid, Start: 1}, Args: []string{"sh"}}
	child := &proc.Process{ID: proc.ID{PID: pid + 1, Start: 1}, Parent: pid, Args: []string{name, "--token=abcdef0123456789"}}
	return verdict.Finding{Verdict: v, Name: name, Project: project, Ports: ports, Members: []*proc.Process{root, child}, Main: child, Memory: 5 << 20}
}

func windowState(findings ...verdict.Finding) State {
	found := &report.Report{Snapshot: &proc.Snapshot{}, Findings: findings}
	found.Settle()
	return State{Report: found}
}

func threeInAWindow() (w Window) {
	w.SetState(windowState(
		windowFinding(100, verdict.KillReady, "vite", "/code/shop", 1, 2, 3, 5174),
		windowFinding(200, verdict.KillReady, "Éclair", "/work/blog"),
		windowFinding(300, verdict.Protected, "postgres", "/code/shop"),
	))
	return w
}

func TestTheWindowsFilter(t *testing.T) {
	for filter, want := range map[string]string{
		"  ":        "Kill-ready (4), Éclair, vite, Protected (2), postgres",
		"SHOP":      "Kill-ready (2), vite, Protected (2), postgres",
		"shop post": "Protected (2), postgres",
		"éclair":    "Kill-ready (2), Éclair",
		"/work/":    "Kill-ready (2), Éclair",
		":5174":     "Kill-ready (2), vite",
		"201":       "Kill-ready (2), Éclair",
		"20":        "",
		"MB":        "",
		"abcdef":    "",
	} {
		w := threeInAWindow()
		w.SetFilter(filter)
		var names []string
		for _, line := range w.Lines() {
			names = append(names, line.Cell(0))
		}
		if got := strings.Join(names, ", "); got != want {
			t.Errorf("%q: got %q, want %q", filter, got, want)
		}
	}
}

func TestTheWindowSaysWhyItIsEmpty(t *testing.T) {
	for want, state := range map[string]State{
		"Looking…":                {},
		"Nothing can be listed":   {Problem: errors.New("config.toml is broken")},
		"Nothing is left running": windowState(),
		"Nothing matches “zed”":   windowState(windowFinding(100, verdict.KillReady, "vite", "")),
		"":                        windowState(windowFinding(100, verdict.Protected, "zed", "")),
	} {
		var w Window
		w.SetFilter(" zed ")
		w.SetState(state)
		if got, _ := w.Empty(); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestTheWindowsDetail(t *testing.T) {
	w := threeInAWindow()
	w.Select([]int{2})
	if got := w.Detail(); got.Title != "vite · shop · waits for you" || !strings.Contains(got.Tree, "└─ vite") || strings.Contains(got.Tree, "abcdef") {
		t.Errorf("one row: %q", got)
	}
	w.Select([]int{-1, 0, 1, 2, 3, 4, 99})
	got := w.Detail()
	if got.Title != "3 selected" || got.Text != "Reap Now would stop 4 processes and free 10 MB. It leaves 1 protected row alone." || strings.Contains(got.Tree, "postgres") {
		t.Errorf("every row: %q", got)
	}
}

func TestAWindowActsOnlyOnWhatIsSelectedShownAndUnprotected(t *testing.T) {
	verdicts := rapid.SampledFrom([]verdict.Verdict{verdict.KillReady, verdict.Quarantined, verdict.Protected})
	rapid.Check(t, func(t *rapid.T) {
		var w Window
		picked := map[proc.ID]bool{}
		t.Repeat(map[string]func(*rapid.T){
			"update": func(t *rapid.T) {
				var findings []verdict.Finding
				for _, n := range rapid.SliceOfDistinct(rapid.IntRange(1, 6), rapid.ID).Draw(t, "trees") {
					f := windowFinding(10*n, verdicts.Draw(t, "verdict"), fmt.Sprint("tool", n%2), fmt.Sprint("/p", n%3))
					f.Root().Start = rapid.Uint64Range(1, 2).Draw(t, "start") // a PID may be reused
					findings = append(findings, f)
				}
				w.SetState(windowState(findings...))
			},
			"filter": func(t *rapid.T) { w.SetFilter(rapid.SampledFrom([]string{"", "tool1", "p2"}).Draw(t, "filter")) },
			"sort":   func(t *rapid.T) { w.SortBy(rapid.IntRange(0, len(w.Columns())-1).Draw(t, "column")) },
			"select": func(t *rapid.T) {
				positions := rapid.SliceOf(rapid.IntRange(0, 9)).Draw(t, "positions")
				w.Select(positions)
				clear(picked)
				for position, line := range w.Lines() {
					if !line.Heading && slices.Contains(positions, position) {
						picked[line.members[0].ID] = true
					}
				}
			},
			"": func(t *rapid.T) {
				var want []proc.ID
				stillShown := map[proc.ID]bool{}
				for _, line := range w.Lines() {
					if !line.Heading && picked[line.members[0].ID] {
						stillShown[line.members[0].ID] = true
						if line.subject.Findings[0].Verdict != verdict.Protected {
							want = append(want, proc.IDs(line.members)...)
						}
					}
				}
				picked = stillShown
				if got, _ := w.Buttons()[0].Request.(Act); !slices.Equal(got.Targets, want) {
					t.Fatalf("got %v, want %v", got, want)
				}
			},
		})
	})
}
