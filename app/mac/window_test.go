//go:build gnustep

package mac

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/progrium/darwinkit/macos/appkit"
	"github.com/progrium/darwinkit/macos/foundation"
	"github.com/progrium/darwinkit/objc"

	"agentreaper/app/view"
	"agentreaper/engine/proc"
	"agentreaper/engine/report"
	"agentreaper/engine/settings"
	"agentreaper/engine/verdict"
)

// command is the key that GNUstep takes for Command.
const command = "alt+"

// finding makes a tree of commands, each the child of the one before.
func finding(pid int, v verdict.Verdict, name, project, reason string, commands ...string) verdict.Finding {
	f := verdict.Finding{
		Verdict: v, Name: name, Project: "/Users/dev/code/" + project, Reason: reason, AgentTitle: "Claude Code",
		Age: time.Duration(pid%300) * time.Minute, CPUPercent: float64(pid % 7), ReadyIn: 12 * time.Minute,
	}
	for i, line := range commands {
		p := &proc.Process{ID: proc.ID{PID: pid + i, Start: 7}, Parent: pid + i - 1, Args: strings.Fields(line), Memory: uint64(pid%90+70*i) << 20}
		f.Members, f.Main, f.Memory = append(f.Members, p), p, f.Memory+p.Memory
	}
	return f
}

// five are listed as: 0 Kill-ready, 1 playwright-mcp, 2 vite, 3 Quarantined, 4 next dev, 5 Protected, 6 postgres, 7 claude.
func five() []verdict.Finding {
	const left = "Left running by Claude Code, which ended 3 h ago."
	findings := []verdict.Finding{
		finding(4120, verdict.KillReady, "vite", "shop", left, "npm run dev", "node node_modules/.bin/vite --port 5174", "esbuild --service=0.25.0 --ping"),
		finding(5230, verdict.KillReady, "playwright-mcp", "blog", "Its client has gone: stdin and stdout are dead pipes.", "npx @playwright/mcp"),
		finding(6340, verdict.Quarantined, "next dev", "blog", left, "next dev", "next-server"),
		finding(7450, verdict.Protected, "postgres", "api", "A client is connected to port 5432.", "postgres -D data"),
		finding(8560, verdict.Protected, "claude", "shop", "It runs in a live terminal.", "claude"),
	}
	findings[0].Ports, findings[2].Ports, findings[3].Ports = []int{5174}, []int{3000}, []int{5432}
	findings[0].Basis, findings[0].Subject, findings[0].InReapAll = verdict.Suspected, "vite", true
	findings[1].Automatic, findings[1].InReapAll, findings[2].Automatic = true, true, true
	return findings
}

func stateOf(findings ...verdict.Finding) view.State {
	found := &report.Report{Snapshot: &proc.Snapshot{}, Findings: findings, Settings: settings.Defaults()}
	found.Snapshot.Now = time.Date(2027, 1, 12, 15, 30, 0, 0, time.UTC)
	found.Settle()
	return view.State{Report: found}
}

// user works a window with the X server's pointer and keyboard.
type user struct {
	*Window
	t         *testing.T
	requested chan view.Request
	// looks counts the times that it asked for new figures since it was last hidden.
	looks *atomic.Int32
}

func closedWindow(t *testing.T) user {
	u := user{t: t, requested: make(chan view.Request, 100), looks: new(atomic.Int32)}
	u.Window = NewWindow(func(request view.Request) { u.requested <- request }, func(seen bool) {
		u.looks.Add(1)
		if !seen {
			u.looks.Store(0)
		}
	})
	t.Cleanup(func() {
		inAppKit(t, func() {
			if !u.window.IsNil() {
				appkit.Application_SharedApplication().MainMenu().Retain() // GNUstep still points to it after the next replaces it
				u.window.Close()
				objc.Call[int](u.window, autosaveFrame.selector(), "") // a name serves one window at a time
			}
			appkit.Window_RemoveFrameUsingName(frameName)
		})
		if len(u.requested) > 0 {
			t.Errorf("an action that nobody asked for: %v", <-u.requested)
		}
	})
	return u
}

func openWindow(t *testing.T, findings ...verdict.Finding) user {
	u := closedWindow(t)
	u.Update(stateOf(findings...))
	u.reopen()
	return u
}

func (u user) reopen() {
	u.t.Helper()
	if err := u.Show(); err != nil {
		u.t.Fatal(err)
	}
	u.expectOpen(true)
	expect(u.t, "the window has the keyboard", true, func() bool { return yes(u.window, "isKeyWindow") })
}

func (u user) expectOpen(want bool) {
	u.t.Helper()
	expect(u.t, "the window is open", want, func() bool { return !u.window.IsNil() && yes(u.window, "isVisible") })
}

func (u user) press(keys ...string) { run(u.t, "xdotool", append([]string{"key"}, keys...)...) }
func (u user) write(text string)    { run(u.t, "xdotool", "type", text) }

func (u user) pointIn(control appkit.View, part func() foundation.Rect) {
	at := onScreen(u.t, func() []string {
		area := u.window.ConvertRectToScreen(control.ConvertRectToView(part(), nil))
		top := appkit.Screen_MainScreen().Frame().Size.Height
		return strings.Fields(fmt.Sprintf("mousemove %.0f %.0f", area.Origin.X+area.Size.Width/2, top-area.Origin.Y-area.Size.Height/2))
	})
	run(u.t, "xdotool", at...)
}

func (u user) clickIn(control appkit.View, part func() foundation.Rect, holding string) {
	u.pointIn(control, part)
	click := []string{"click", "1"}
	if holding != "" {
		click = []string{"keydown", holding, "click", "1", "keyup", holding}
	}
	run(u.t, "xdotool", click...)
}

func (u user) button(kind report.Kind) appkit.Button {
	return onScreen(u.t, func() appkit.Button { return u.buttonOf(kind) })
}

func (u user) buttonOf(kind report.Kind) appkit.Button {
	return u.buttons[slices.IndexFunc(u.buttons, func(b appkit.Button) bool { return b.Title() == view.ActionOf(kind).Label })]
}

func (u user) click(control appkit.View) { u.clickIn(control, control.Bounds, "") }

func (u user) clickRow(row int, holding string) {
	u.clickIn(u.table.View, func() foundation.Rect { return u.table.RectOfRow(row) }, holding)
}

// name asks the table's data source, as AppKit does.
func (u user) name(row int) string {
	return objc.Call[string](u.table.DataSource(), objc.Sel("tableView:objectValueForTableColumn:row:"), u.table, u.table.TableColumns()[0], row)
}

func (u user) expectRows(want ...string) {
	u.t.Helper()
	expect(u.t, "the rows", want, func() (names []string) {
		for row := range u.table.NumberOfRows() {
			names = append(names, u.name(row))
		}
		return names
	})
}

func (u user) expectSelected(want ...string) {
	u.t.Helper()
	expect(u.t, "the selection", want, func() (names []string) {
		for row := range u.table.NumberOfRows() {
			if objc.Call[int](u.table, objc.Sel("isRowSelected:"), row)&0xff != 0 {
				names = append(names, u.name(row))
			}
		}
		return names
	})
}

func (u user) expectButtons(enabled bool) {
	u.t.Helper()
	expect(u.t, "the buttons are enabled", [2]bool{enabled, enabled}, func() [2]bool {
		return [2]bool{yes(u.buttonOf(report.Reap), "isEnabled"), yes(u.buttonOf(report.Whitelist), "isEnabled")}
	})
}

func (u user) expectDetail(part string) {
	u.t.Helper()
	expect(u.t, "the detail has "+part, true, func() bool { return strings.Contains(u.text.String(), part) })
}

func (u user) expectAction(kind report.Kind, findings ...verdict.Finding) {
	u.t.Helper()
	want := view.Act{Kind: kind}
	for _, f := range findings {
		want.Targets = append(want.Targets, proc.IDs(f.Members)...)
	}
	u.expectRequest(want)
}

// nextRequest keeps waking the main thread, because GNUstep can fall asleep on an event that it has already read.
func (u user) nextRequest() view.Request {
	u.t.Helper()
	expect(u.t, "an action has come", true, func() bool { return len(u.requested) > 0 })
	return <-u.requested
}

func TestClicksActOnTheSelectedProcesses(t *testing.T) {
	findings := five()
	u := openWindow(t, findings...)
	u.expectRows("Kill-ready (4)", "playwright-mcp", "vite", "Quarantined (2)", "next dev", "Protected (2)", "postgres", "claude")
	u.expectButtons(false)

	u.clickRow(2, "")
	u.expectDetail("   └─ esbuild --service")
	u.expectButtons(true)
	u.click(u.button(report.Reap).View)
	u.expectAction(report.Reap, findings[0])
	u.click(u.button(report.AlwaysReap).View)
	u.expectAction(report.AlwaysReap, findings[0])
	u.press(command + "p")
	u.expectAction(report.Keep, findings[0])

	u.clickRow(4, "")
	u.expectSelected("next dev")
	u.click(u.button(report.Whitelist).View)
	u.expectAction(report.Whitelist, findings[2])

	u.clickRow(6, "")
	u.expectSelected("postgres")
	u.expectButtons(false)
	u.click(u.button(report.Reap).View)
	u.press(command+"k", command+"l")

	u.clickRow(1, "shift") // which GNUstep takes as adding one row
	u.expectSelected("playwright-mcp", "postgres")
	u.clickRow(4, "shift")
	u.expectSelected("playwright-mcp", "next dev", "postgres")
	u.expectDetail("It leaves 1 protected row alone.")
	screenshot(t, "several")
	u.click(u.button(report.Reap).View)
	u.expectAction(report.Reap, findings[1], findings[2])
}

func TestTheSelectionFollowsItsFinding(t *testing.T) {
	findings := five()
	u := openWindow(t, findings...)
	u.clickRow(2, "")
	u.expectSelected("vite")

	u.Update(stateOf(findings[0], findings[2]))
	u.expectRows("Kill-ready (3)", "vite", "Quarantined (2)", "next dev")
	u.expectSelected("vite")

	inUse := findings[0]
	inUse.Verdict = verdict.Protected
	u.Update(stateOf(inUse, findings[2]))
	u.expectButtons(false)
	u.expectSelected("vite")

	samePID := five()[0]
	samePID.Root().Start++
	u.Update(stateOf(samePID))
	u.expectRows("Kill-ready (3)", "vite")
	u.expectSelected()
	u.expectButtons(false)
}

func TestKeysFilterSelectActAndClose(t *testing.T) {
	findings := five()
	u := openWindow(t, findings...)
	u.press(command + "f")
	u.write("BLOG")
	u.expectRows("Kill-ready (1)", "playwright-mcp", "Quarantined (2)", "next dev")
	u.press("Down")
	u.expectSelected("playwright-mcp")
	u.press("Return", command+"l")
	u.expectAction(report.Whitelist, findings[1])

	u.press("Escape")
	expect(t, "the rows after Esc", 8, u.table.NumberOfRows)
	u.expectSelected("playwright-mcp")
	u.clickRow(2, "") // GNUstep's arrows start from the last click, and stop at a heading
	u.press("Up")
	u.expectDetail("playwright-mcp · blog")
	u.press("Down")
	u.expectSelected("vite")
	u.press(command + "k")
	u.expectAction(report.Reap, findings[0])
	u.press("Escape")
	u.expectOpen(false)

	u.reopen()
	u.expectSelected()
	u.press(command + "w")
	u.expectOpen(false)
	app := appkit.Application_SharedApplication()
	expect(t, "the app gives up the keyboard", true, func() bool { return yes(app, "isHidden") })
	inAppKit(t, func() { app.Unhide(nil) })
	u.expectOpen(false)
}

func TestTheFilterCanBeCutAndPasted(t *testing.T) {
	u := openWindow(t, five()...)
	u.click(u.filter.View)
	u.write("5174")
	u.expectRows("Kill-ready (3)", "vite")
	u.press(command+"a", command+"x")
	expect(t, "the rows after cutting", 8, u.table.NumberOfRows)
	u.press(command+"v", command+"a", command+"c", "Right", command+"v")
	expect(t, "the empty table", "Nothing matches “51745174”", u.emptyTitle.StringValue)
	u.press("Escape")
	expect(t, "the rows after Esc", 8, u.table.NumberOfRows)
	u.expectOpen(true)
}

func TestAClosedWindowDoesNoWork(t *testing.T) {
	u := closedWindow(t)
	u.Update(stateOf(five()...))
	if u.stale.Load() || !onScreen(t, func() bool { return u.window.IsNil() }) {
		t.Fatal("an update reached a window that was never opened")
	}
	u.reopen()
	frame := rect(40, 50, 940, 510)
	inAppKit(t, func() { u.window.SetFrameDisplay(frame, true) })
	screenshot(t, "small")
	u.press("Escape")
	u.expectOpen(false)
	u.Update(stateOf(five()[0]))
	u.expectRows()
	u.reopen()
	u.expectRows("Kill-ready (3)", "vite")

	expect(t, "the next launch's frame", frame.Size, func() foundation.Size {
		next := appkit.NewWindowWithSize(width, height)
		succeeds(next, restoreFrame, frameName)
		return next.Frame().Size
	})
}

func TestAnEmptyWindowSaysWhy(t *testing.T) {
	u := openWindow(t)
	expect(t, "the empty table", "Nothing is left running", u.emptyTitle.StringValue)
	state := stateOf(five()...)
	state.Failure = errors.New("vite was not reaped, as it is now protected")
	u.Update(state)
	expect(t, "the status", "vite was not reaped, as it is now protected.", u.status.StringValue)
	expect(t, "the empty table's words are hidden", true, func() bool { return yes(u.emptyTitle, "isHidden") })
	for _, control := range []appkit.View{u.table.View, u.filter.View, u.text.View} {
		if onScreen(t, func() string { return objc.Call[string](control, objc.Sel("accessibilityLabel")) }) == "" {
			t.Errorf("a %s has no accessibility label", control.Class().Name())
		}
	}
}

func TestManyFindingsWithHostileNames(t *testing.T) {
	const hostile = "\xff\x00\x1b[2J\n%@ 😀 \u202e"
	findings := []verdict.Finding{finding(10, verdict.KillReady, hostile+strings.Repeat("W", 1<<20), "a"+hostile, hostile, hostile+strings.Repeat(" long", 1<<16))}
	for i := range 499 {
		like := five()[i%5]
		findings = append(findings, finding(1000+10*i, like.Verdict, like.Name, fmt.Sprint("worktree-", i), like.Reason, "sh -c run", like.Name))
	}
	u := openWindow(t, findings...)
	expect(t, "the rows", 503, u.table.NumberOfRows)
	u.clickRow(1, "")
	u.expectDetail("%@ 😀")
	screenshot(t, "hostile")
	u.press(command + "a")
	u.expectDetail("500 selected")
	u.press(command + "k")
	open := slices.DeleteFunc(slices.Clone(findings), func(f verdict.Finding) bool { return f.Verdict == verdict.Protected })
	if targets := u.nextRequest().(view.Act).Targets; len(targets) != 2*len(open)-1 {
		t.Errorf("%d targets for %d findings", len(targets), len(open))
	}
}
