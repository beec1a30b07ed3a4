package view

import (
	"errors"
	"reflect"
	"strings"
	"testing"
	"time"

	"agentreaper/engine/proc"
	"agentreaper/engine/report"
	"agentreaper/engine/verdict"
)

func TestEveryActionHasWordsAndKeysOfItsOwn(t *testing.T) {
	taken := map[string]bool{"key j": true, "key q": true, "⌘a": true, "⌘c": true, "⌘f": true, "⌘q": true, "⌘v": true, "⌘w": true, "⌘x": true, "⌘z": true}
	for _, a := range Actions {
		names := []string{"kind " + string(a.Kind)}
		for _, key := range a.Keys {
			names = append(names, "key "+key)
		}
		if a.Shortcut != "" {
			names = append(names, "⌘"+a.Shortcut)
		}
		for _, name := range names {
			if taken[name] {
				t.Errorf("%s: %s is taken", a.Kind, name)
			}
			taken[name] = true
		}
		if a.done == nil || a.OnRow() && (a.Label == "" || a.Help == "" || a.Keys == nil || strings.Count(a.Doing, "%s") != 1) {
			t.Errorf("%s lacks words: %+v", a.Kind, a)
		}
		if a.Kind.Stops() && a.Keys != nil && a.Question == "" {
			t.Errorf("%s stops processes at one key", a.Kind)
		}
	}
}

func TestAChoiceReachesOnlyWhatItAppliesTo(t *testing.T) {
	found := menuState("vite", "redis").Report
	kept := &found.Findings[1]
	kept.Verdict, found.Kept = verdict.Protected, proc.IDs(kept.Members)
	got := map[string][]proc.ID{}
	for _, choice := range Choices(found, []*verdict.Finding{&found.Findings[0], kept}) {
		got[choice.Label] = choice.Act().Targets
	}
	vite := []proc.ID{{PID: 100}}
	if want := (map[string][]proc.ID{"Reap Now": vite, "Keep This One": vite, "Whitelist": vite, "Stop Keeping": found.Kept}); !reflect.DeepEqual(got, want) {
		t.Errorf("got %v", got)
	}
	if refusal := ActionOf(report.Reap).For(found, []*verdict.Finding{kept}).Refusal; refusal != "redis · shop is protected. It ended 3 h ago." {
		t.Errorf("the refusal is %q", refusal)
	}
}

func TestAnOutcomeSaysWhatWasReallyDoneForAWhile(t *testing.T) {
	state := menuState("vite", "node", "node")
	found := state.Report
	found.Whitelisted, found.NowKept = found.Findings[:1], found.Findings[1:]
	state.Outcome = OutcomeOf(report.Whitelist, found)
	const want = "Whitelisted vite · shop. Nothing names 2× node · shop narrowly enough for the whitelist, so it is only kept until it exits."
	var window Window
	window.SetState(state)
	if status, _ := window.Status(); status != want || !strings.Contains(menuText(state), want) || state.Outcome.Notice().Body != want {
		t.Errorf("the window says %q, and the menu %q", status, menuText(state))
	}
	found.Snapshot.Now = found.Snapshot.Now.Add(time.Hour)
	if strings.Contains(menuText(state), "Whitelisted vite") {
		t.Error("the menu still says it an hour later")
	}
}

func menuText(state State) string { return strings.Join(everyLabel(MenuOf(state).Items), " ") }

func TestNoSweepIsPromisedThatWillNotCome(t *testing.T) {
	for want, hold := range map[string]func(*report.Report){
		"reaped at the next sweep": func(*report.Report) {},
		"held by the pause":        func(r *report.Report) { r.Pause.On = true },
		"held by a problem":        func(r *report.Report) { r.Problems.SelfCheck = errors.New("the self-check failed") },
	} {
		found := menuState("mcp").Report
		f := &found.Findings[0]
		f.Automatic = true
		hold(found)
		found.Settle()
		comes := strings.HasPrefix(want, "reaped")
		if next := RowOf(found, f).Next; next != want || strings.Contains(Outlook(f), "next sweep") != comes || strings.Contains(Welcome(found).Body, "Due to go") != comes {
			t.Errorf("want %q, got %q, %q and %q", want, next, Outlook(f), Welcome(found).Body)
		}
	}
}
