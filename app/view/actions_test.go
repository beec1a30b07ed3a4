package view

import (
	"errors"
	"reflect"
	"slices"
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
		if a.done == nil && a.request == nil || a.OnRow() && (a.Label == "" || a.Help == "" || a.Keys == nil || strings.Count(a.Doing, "%s") != 1) {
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
	const want = "Whitelisted vite · shop. Whitelisting 2× node · shop would spare every program of that name, so it is only kept until it exits."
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

func TestAStopThatIsMissingFromTheHistorySaysSo(t *testing.T) {
	state := menuState()
	state.Report.Stopped = []report.Record{{Finished: true, Memory: 5 << 20, Processes: make([]report.Process, 1)}}
	state.Report.Unrecorded = errors.New("this stop is missing from the history: the disk is full")
	state.Outcome = OutcomeOf(report.Reap, state.Report)
	const want = "Reaped 1 process and freed 5 MB. This stop is missing from the history: the disk is full."
	var window Window
	window.SetState(state)
	status, wrong := window.Status()
	if notice := state.Outcome.Notice(); status != want || !wrong || notice.Body != want || notice.Quiet || !strings.Contains(menuText(state), want) {
		t.Errorf("the window says %q, the notice %+v, and the menu %q", status, notice, menuText(state))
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

func TestAlwaysReapIsOfferedWhereverARuleWouldHelp(t *testing.T) {
	for name, test := range map[string]struct {
		change  func(*verdict.Finding)
		offered bool
	}{
		"an offer":           {func(*verdict.Finding) {}, true},
		"a single offer":     {func(f *verdict.Finding) { f.InReapAll = false }, true},
		"a caution":          {func(f *verdict.Finding) { f.InReapAll, f.Caution = false, "it holds a database" }, false},
		"a proven leak":      {func(f *verdict.Finding) { f.Basis = verdict.Severed }, false},
		"a bare interpreter": {func(f *verdict.Finding) { f.Subject = "" }, false},
	} {
		state := menuState("yes")
		f := &state.Report.Findings[0]
		f.Basis, f.Subject = verdict.Suspected, "yes"
		test.change(f)
		notice, _ := Approval(state.Report, state.Report.Findings)
		onNotice := slices.ContainsFunc(notice.Buttons, func(b Button) bool {
			return reflect.DeepEqual(b, Button{"Always Reap These", Act{Kind: report.AlwaysReap, Targets: proc.IDs(f.Members)}})
		})
		if inMenu := strings.Contains(menuText(state), "Always Reap These"); inMenu != test.offered || onNotice != test.offered {
			t.Errorf("%s: in the menu %v, on the notice %v", name, inMenu, onNotice)
		}
	}
}

func TestLikeSingleOffersShareARowAndANoticeThatHideNoReason(t *testing.T) {
	found := menuState("yes", "yes", "yes", "yes", "scraper").Report
	for i, reason := range []string{
		"It is busy at 99%, since 40 s ago.", "It is busy at 7%, since 2 min ago.", "It is connected to 127.0.0.1:5432.", "It is busy at 50%, since 3 h ago.", "It is busy.",
	} {
		found.Findings[i].Reason, found.Findings[i].InReapAll = reason, false
	}
	found.Findings[3].Project = "/code/blog"
	notice, covered := Approval(found, slices.Delete(slices.Clone(found.Findings), 3, 4))
	const why = "2 of them: It is busy at 99%, since 40 s ago. 1 of them: It is connected to 127.0.0.1:5432.\n"
	if notice.Title != "Reap 3× yes · shop?" || !strings.HasPrefix(notice.Body, why) || len(covered) != 3 {
		t.Errorf("got %+v, covering %d", notice, len(covered))
	}
	if got := notice.Buttons[0].Request.(Act); got.Kind != report.Reap || len(got.Targets) != 3 {
		t.Errorf("Reap Now does %+v", got)
	}
	if rows := GroupedSections(found)[0].Rows; len(rows) != 3 || ActionOf(report.ReapAll).For(found, nil).Findings != nil {
		t.Errorf("the rows are %+v", rows)
	}
}
