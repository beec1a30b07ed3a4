package view

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"
	"unicode"
	"unicode/utf8"

	"pgregory.net/rapid"

	"agentreaper/engine/proc"
	"agentreaper/engine/report"
	"agentreaper/engine/settings"
	"agentreaper/engine/verdict"
)

// menuState has a kill-ready job of each name.
func menuState(names ...string) State {
	found := &report.Report{Snapshot: proc.NewSnapshot(proc.Moment{}, 1, 1, nil), Settings: settings.Defaults()}
	for i, name := range names {
		p := &proc.Process{ID: proc.ID{PID: 100 + i}}
		found.Findings = append(found.Findings, verdict.Finding{
			Verdict: verdict.KillReady, InReapAll: true, Name: name, Project: "/code/shop", Reason: "It ended 3 h ago.",
			Main: p, Members: []*proc.Process{p}, Age: 3 * time.Hour, Memory: 310 << 20,
		})
	}
	found.Settle()
	return State{Report: found}
}

func everyLabel(items []Item) (labels []string) {
	for _, item := range items {
		labels = append(append(labels, item.Label), everyLabel(item.Items)...)
	}
	return labels
}

func TestOnlyDriftLeavesAMenuAlike(t *testing.T) {
	for name, test := range map[string]struct {
		change func(*State, *verdict.Finding)
		alike  bool
	}{
		"age and memory": {func(_ *State, f *verdict.Finding) {
			f.Age, f.Memory, f.Reason = 4*time.Hour, 1<<30, "It ended 4 h ago."
		}, true},
		"CPU":         {func(_ *State, f *verdict.Finding) { f.CPUPercent = 90 }, true},
		"a port":      {func(_ *State, f *verdict.Finding) { f.Ports = []int{80} }, false},
		"the basis":   {func(_ *State, f *verdict.Finding) { f.Basis = verdict.Severed }, false},
		"the process": {func(_ *State, f *verdict.Finding) { f.Main.Start++ }, false},
		"automatic":   {func(_ *State, f *verdict.Finding) { f.Next = verdict.ReapedNextSweep }, false},
		"a switch":    {func(s *State, _ *verdict.Finding) { s.AtLogin = true }, false},
		"a click": {func(s *State, _ *verdict.Finding) {
			s.Pending = []Act{ActionOf(report.ReapAll).For(s.Report, nil).Act()}
		}, false},
	} {
		changed := menuState("vite")
		test.change(&changed, &changed.Report.Findings[0])
		if got := MenuOf(changed).Alike(MenuOf(menuState("vite"))); got != test.alike {
			t.Errorf("after a change of %s, alike is %v", name, got)
		}
	}
}

func TestALongListIsCappedButReapNowCountsItAll(t *testing.T) {
	var names []string
	for i := range 500 {
		names = append(names, fmt.Sprint("job", i))
	}
	menu := MenuOf(menuState(names...))
	text := strings.Join(everyLabel(menu.Items), "\n")
	if len(menu.Items) > 25 || !strings.Contains(text, "492 More…") || !strings.Contains(text, "Reap Now (500 processes") {
		t.Errorf("%d items:\n%s", len(menu.Items), text)
	}
}

func TestTheMenuAndWindowShowWarningsAboutTheSettings(t *testing.T) {
	state := menuState()
	state.Warnings = []error{errors.New("config.toml:4: there is no folder /shpo"), errors.New("another")}
	const first = "config.toml:4: there is no folder /shpo. `reap config check` lists all 2."
	var window Window
	window.SetState(state)
	if status, _ := window.Status(); status != first || !strings.Contains(menuText(state), "⚠ 2 warnings about the settings "+first) {
		t.Errorf("the window says %q, and the menu %q", status, menuText(state))
	}
}

func TestIconOnlyHidesTheCounts(t *testing.T) {
	state := menuState("vite")
	if menu := MenuOf(state); menu.Title != "1 · 0 · 0" || !menu.Icon.KillReady {
		t.Errorf("got %q and %+v", menu.Title, menu.Icon)
	}
	state.Report.Settings.IconOnly = true
	if MenuOf(state).Title != "" {
		t.Error("the counts are shown")
	}
}

func TestTheWhitelistShowsProgramsAndLeavesTheUsersFileAlone(t *testing.T) {
	state := menuState()
	state.Home, state.ConfigFile = "/home/dev", "/settings/config.toml"
	state.Report.Whitelist = []settings.Entry{
		{Pattern: settings.PatternFor("/home/dev/shop/dist/main.js"), Project: "/home/dev/shop", File: "/settings/choices.toml"},
		{Pattern: "vite|next", File: state.ConfigFile, Line: 4},
	}
	got := strings.Join(everyLabel(state.whitelistItem().Items), ";")
	if want := "main.js · shop;In ~/shop;Remove;vite|next;config.toml, line 4;Edit Config…"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAnyTextMakesShortCleanLabelsAndNotices(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Repeat(rapid.String().Draw(t, "text")+"\x1b\n\xff", rapid.IntRange(1, 200).Draw(t, "copies"))
		state := menuState(text)
		state.Report.Findings[0].Project, state.Report.Findings[0].Reason, state.Failure = text, text, errors.New(text)
		state.Report.Whitelist = []settings.Entry{{Pattern: text, Project: text}}
		approval, _ := Approval(state.Report, state.Report.Findings)
		for _, label := range append(everyLabel(MenuOf(state).Items), approval.Title) {
			if !utf8.ValidString(label) || strings.ContainsFunc(label, unicode.IsControl) || utf8.RuneCountInString(label) > 100 {
				t.Fatalf("label %q", label)
			}
		}
	})
}

func TestUntilTomorrowOutlastsMidnight(t *testing.T) {
	late := time.Date(2026, 12, 31, 23, 55, 0, 0, time.UTC)
	if got := UntilTomorrow.From(late); got != (report.Pause{On: true, Until: time.Date(2027, 1, 1, 6, 0, 0, 0, time.UTC)}) {
		t.Errorf("got %+v", got)
	}
}

func TestTheMenuCanQuitBeforeTheFirstLook(t *testing.T) {
	items := MenuOf(State{}).Items
	if items[0].Label != "Looking…" || items[len(items)-1].Request != (Quit{}) {
		t.Errorf("the menu is %+v", items)
	}
}
