//go:build gnustep

package mac

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/progrium/darwinkit/macos/appkit"
	"github.com/progrium/darwinkit/macos/foundation"
	"github.com/progrium/darwinkit/objc"

	"agentreaper/app/view"
	"agentreaper/engine/job"
	"agentreaper/engine/monitor"
	"agentreaper/engine/proc"
	"agentreaper/engine/report"
	"agentreaper/engine/typed"
	"agentreaper/engine/verdict"
)

// machine has about this many rows in each view. Of every five jobs, two are agents, with two jobs and one.
func machine(rows int) view.State {
	var findings []verdict.Finding
	for i := range rows {
		f := five()[i%5]
		if i >= 5 {
			f = finding(10000+10*i, f.Verdict, f.Name, fmt.Sprint("worktree-", i), f.Reason, "sh -c run", f.Name)
		}
		findings = append(findings, f)
	}
	state := stateOf(findings...)
	found, now := state.Report, state.Report.Snapshot.Now
	state.Jobs, state.Home = found, "/Users/dev"
	state.AgentList = &report.AgentList{Snapshot: found.Snapshot, Home: state.Home}
	var owner job.Owner
	for i := range rows {
		like := []struct {
			kind                 job.Kind
			name, command, place string
		}{
			{job.Agent, "claude", "claude", "shop @ fix-login"},
			{job.Task, "vite", "npm run dev", "shop/apps/web @ fix-login"},
			{job.Server, "playwright-mcp", "npx @playwright/mcp", "shop @ fix-login"},
			{job.Agent, "codex", "codex", "api @ main"},
			{job.Task, "uvicorn", "uvicorn app:api --reload", "api @ main"},
		}[i%5]
		f := finding(20000+37*i, verdict.Protected, like.name, "shop", "It runs in a live terminal.", like.command)
		f.Root().Started = now.Add(-f.Age)
		j := &job.Job{
			Kind: like.kind, Members: f.Members, Name: like.name, Command: like.command, Place: job.Place{Label: like.place},
			Finding: &f, Next: verdict.LeftAlone, Memory: f.Memory + 90<<20, CPUPercent: f.CPUPercent,
		}
		if like.kind == job.Agent {
			owner = job.Owner{Kind: job.ByAgent, Agent: like.name, Process: f.Root()}
			agent := monitor.Agent{Seen: &monitor.Running{Own: f.Members, Memory: 410 << 20, CPUPercent: 6, Terminal: fmt.Sprintf("/dev/ttys%03d", i)}}
			agent.ID, agent.Type, agent.Project, agent.Started, agent.Since = i+1, like.name, f.Project, f.Root().Started, now.Add(-2*time.Minute)
			agent.State, agent.Seen.Sign = monitor.Working, monitor.ByRecord
			if i == 0 {
				agent.State, agent.Seen.WaitingFor = monitor.NeedsYou, "permission prompt"
			}
			agent.Observed = agent.State
			state.AgentList.Agents = append(state.AgentList.Agents, agent)
		}
		j.Owner = owner
		port := job.Port{Number: 3000 + 43*i, Holder: f.Root(), Job: j}
		if i%5 == 1 {
			port.Clients = []job.Client{{Name: "Google Chrome"}}
			j.Ports = []job.Port{port}
		}
		found.Jobs, found.Ports = append(found.Jobs, j), append(found.Ports, port)
		was := findings[i]
		state.Reaped = append(state.Reaped, report.Record{
			ID: int64(rows - i), Time: now.Add(-time.Duration(i*317+9) * time.Minute), DecidedBy: []string{"sweep", "menu"}[i%2], Name: was.Name,
			Agent: "claude", Project: was.Project, Reason: findings[0].Reason, Ports: was.Ports, Memory: was.Memory,
			Command: strings.Join(was.Root().Args, " "), Folder: was.Project, Fidelity: typed.Exact,
		})
	}
	state.Week = report.Tally{Processes: rows, Memory: uint64(rows) * 130 << 20}
	return state
}

func windowOn(t *testing.T, state view.State) user {
	u := closedWindow(t)
	u.Update(state)
	u.reopen()
	return u
}

func (u user) turnTo(page int) {
	u.t.Helper()
	u.clickIn(u.pages.View, func() foundation.Rect { return rect(float64(page)*pageWidth, 0, pageWidth, 24) }, "")
	expect(u.t, "the page", page, u.model.Page)
}

func (u user) clickHeader(column int) {
	header := onScreen(u.t, u.table.HeaderView)
	u.clickIn(header.View, func() foundation.Rect { return header.HeaderRectOfColumn(column) }, "")
}

// pointAt moves the pointer to an item of an open menu, or to a button of an alert.
func (u user) pointAt(title string) {
	u.t.Helper()
	var at string
	expect(u.t, title+" is on the screen", true, func() bool {
		at = objc.Call[string](objc.GetClass("Finder"), objc.Sel("pointOf:outside:"), title, u.window)
		return at != ""
	})
	run(u.t, "xdotool", append([]string{"mousemove"}, strings.Fields(at)...)...)
	time.Sleep(300 * time.Millisecond) // GNUstep's menus follow the pointer by a timer
}

func (u user) choose(title string) {
	u.t.Helper()
	u.pointAt(title)
	run(u.t, "xdotool", "click", "1")
}

func (u user) expectRequest(want view.Request) {
	u.t.Helper()
	if got := u.nextRequest(); !reflect.DeepEqual(got, want) {
		u.t.Fatalf("got %#v, want %#v", got, want)
	}
}

func TestEachViewAtEachSize(t *testing.T) {
	for _, rows := range []int{0, 5, 500} {
		t.Run(fmt.Sprint(rows), func(t *testing.T) {
			u := windowOn(t, machine(rows))
			for page, title := range view.PageTitles() {
				u.turnTo(page)
				headings := 0
				if title == "Leaks" {
					headings = min(rows, 3)
				}
				expect(t, "the rows of "+title, rows+headings, u.table.NumberOfRows)
				expect(t, "whether it says that it is empty", rows == 0, func() bool { return !yes(u.emptyTitle, "isHidden") })
				if rows > 0 {
					u.clickRow(cmp.Or(min(headings, 2), 1), "")
					expect(t, "the selected rows", 1, func() int { return len(u.model.Selection()) })
				}
				screenshot(t, fmt.Sprint(title, "-", rows))
			}
		})
	}
}

func TestHeadersSortAndTheSelectionIsCopied(t *testing.T) {
	u := openWindow(t, five()...)
	u.clickRow(2, "")
	u.expectSelected("vite")
	u.clickHeader(5)
	u.expectRows("vite", "next dev", "postgres", "playwright-mcp", "claude")
	u.expectSelected("vite")
	screenshot(t, "sorted")
	u.clickHeader(0)
	u.expectRows("claude", "next dev", "playwright-mcp", "postgres", "vite")
	u.press(command + "c")
	expect(t, "the pasteboard", true, func() bool {
		return strings.HasPrefix(appkit.Pasteboard_GeneralPasteboard().StringForType(appkit.PasteboardTypeString), "vite\tshop\tClaude Code\t:5174\t")
	})
}

func TestAgentsAndPortsAreOpenedAndStoppedOnlyAfterAQuestion(t *testing.T) {
	state := machine(5)
	claude, vite := state.Jobs.Jobs[0], state.Jobs.Jobs[1]
	u := windowOn(t, state)
	u.press(command + "2")
	u.expectRows("Claude Code", "   vite", "   playwright-mcp", "Codex", "   uvicorn")
	u.clickRow(0, "")
	run(t, "xdotool", "click", "--repeat", "2", "--delay", "40", "1")
	u.expectRequest(view.ShowAgent{Process: claude.Root().ID})
	time.Sleep(500 * time.Millisecond)
	for len(u.requested) > 0 { // three quick clicks may count as two double clicks
		u.expectRequest(view.ShowAgent{Process: claude.Root().ID})
	}

	u.turnTo(2)
	u.pointIn(u.table.View, func() foundation.Rect { return u.table.RectOfRow(1) })
	run(t, "xdotool", "mousedown", "3")
	u.pointAt("Open in Browser")
	screenshot(t, "context-menu")
	run(t, "xdotool", "mouseup", "3")
	u.expectRequest(view.OpenURL("http://localhost:3043/"))
	u.expectSelected(":3043")

	u.click(u.button(report.StopJob).View)
	u.pointAt("Cancel")
	screenshot(t, "question")
	expect(t, "the question has the keyboard", true, func() bool { return yes(appkit.Application_SharedApplication().ModalWindow(), "isKeyWindow") })
	u.press("Return")
	u.choose("Cancel")
	expect(t, "the question has gone", true, func() bool { return appkit.Application_SharedApplication().ModalWindow().IsNil() })
	same(t, "the requests after Cancel", len(u.requested), 0)
	u.click(u.button(report.StopJob).View)
	u.choose("Stop")
	u.expectRequest(view.Act{Kind: report.StopJob, Targets: proc.IDs(vite.Members)})
}

func TestHistoryStartsAgain(t *testing.T) {
	u := windowOn(t, machine(5))
	u.turnTo(3)
	u.clickRow(0, "")
	u.expectDetail("~/code/shop $ npm run dev")
	u.click(u.button(view.Restart).View)
	u.expectRequest(view.StartAgain{Record: 5})
}

func TestTheWindowStandsInForTheIcon(t *testing.T) {
	u, app := windowOn(t, machine(5)), appkit.Application_SharedApplication()
	expect(t, "the app's policy while it is open", appkit.ApplicationActivationPolicyRegular, app.ActivationPolicy)
	u.click(u.pause.View)
	u.choose(string(view.UntilTomorrow))
	u.expectRequest(view.UntilTomorrow)
	u.press(command + "comma")
	u.pointAt("Open at Login")
	screenshot(t, "settings")
	u.choose("Open at Login")
	u.expectRequest(view.SetLogin(true))
	u.press(command + "q")
	u.expectRequest(view.Quit{})

	looks := u.looks.Load()
	expect(t, "it asks for new figures by itself", true, func() bool { return u.looks.Load() > looks })
	u.press(command + "w")
	expect(t, "the app's policy once it has closed", appkit.ApplicationActivationPolicyAccessory, app.ActivationPolicy)
	same(t, "the looks asked for since it closed", u.looks.Load(), 0)
}

func TestTheWelcomeOpensTheWindowAndAsksForPermission(t *testing.T) {
	pretend(t, map[string]int{"bundled": 1})
	u, state := closedWindow(t), machine(5)
	u.Update(state)
	n := Welcoming{Notifier: NewNotifier(nil, func() {}, &plain{}), Window: u.Window}
	post(t, n, approval, errNotAllowed)
	u.expectOpen(false)
	post(t, n, view.Welcome(state.Report), nil)
	u.expectOpen(true)
	same(t, "the questions about permission", recorded().Asked, 1)
	expect(t, "the welcome says what will be done", true, func() bool { return strings.Contains(u.welcomeText.StringValue(), "unasked") })
	screenshot(t, "welcome")
	u.click(u.welcomeButtons[0].View)
	u.expectRequest(view.ForAnHour)
	u.click(u.welcomeButtons[1].View)
	u.choose("Connect")
	u.expectRequest(view.ConnectAgents{})
	u.click(u.welcomeButtons[2].View)
	expect(t, "the welcome is hidden", true, func() bool { return yes(u.welcomeTitle, "isHidden") })
}

func TestEscapeClosesAboutAndLeavesTheWindow(t *testing.T) {
	u, app := windowOn(t, machine(5)), appkit.Application_SharedApplication()
	inAppKit(t, func() { app.MainMenu().ItemAtIndex(0).Submenu().PerformActionForItemAtIndex(0) })
	about := onScreen(t, func() appkit.Window {
		windows := app.Windows()
		return windows[slices.IndexFunc(windows, func(w appkit.Window) bool { return w.Class().Name() == "GSInfoPanel" })]
	})
	expect(t, "About has the keyboard", true, func() bool {
		about.MakeKeyWindow() // as macOS does by itself
		return yes(about, "isVisible") && yes(about, "isKeyWindow")
	})
	screenshot(t, "about")
	// macOS offers Esc to the menu bar whichever window has the keyboard.
	inAppKit(t, func() { objc.Call[objc.Void](u.owner, objc.Sel(escapeAction), objc.Object{}) })
	same(t, "the window is open", onScreen(t, func() bool { return yes(u.window, "isVisible") }), true)
	expect(t, "About is open", false, func() bool { return yes(about, "isVisible") })
}

// AppKit makes nil of text that is not UTF-8, and throws when it is given that.
func TestHostileNamesInEachView(t *testing.T) {
	const hostile = "\xff\x00\x1b[2J\n%@ 😀 \u202e"
	state := machine(5)
	for _, j := range state.Jobs.Jobs {
		j.Name, j.Command, j.Place.Label, j.Finding.Reason, j.Finding.Name = hostile, hostile, hostile, hostile, hostile
		j.Root().Name, j.Root().Args = hostile, []string{hostile}
		for i := range j.Ports {
			j.Ports[i].Clients[0].Name = hostile
		}
	}
	for i := range state.AgentList.Agents {
		agent := &state.AgentList.Agents[i]
		agent.Project, agent.Seen.WaitingFor = hostile, hostile
	}
	for i := range state.Reaped {
		r := &state.Reaped[i]
		r.Name, r.Agent, r.Project, r.Reason, r.Command, r.Folder, r.DecidedBy = hostile, hostile, hostile, hostile, hostile, hostile, hostile
	}
	var w view.Window
	w.SetState(state)
	for page, title := range view.PageTitles() {
		w.SetPage(page)
		for row := range w.Lines() {
			w.Select([]int{row})
			shown := []string{w.SelectedText(), w.Detail().Title, w.Detail().Text, w.Detail().Tree}
			for _, button := range w.Buttons() {
				question, _ := button.Request.(view.Confirm)
				shown = append(shown, button.Label, button.Help, question.Title, question.Text)
			}
			for _, item := range w.ContextMenu() {
				shown = append(shown, item.Label)
			}
			for _, text := range shown {
				if !utf8.ValidString(text) || strings.ContainsAny(text, "\x00\x1b\u202e") {
					t.Errorf("%s, row %d: %q", title, row, text)
				}
			}
		}
	}
}
