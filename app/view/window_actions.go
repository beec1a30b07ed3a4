package view

import (
	"fmt"
	"strings"

	"agentreaper/engine/report"
	"agentreaper/engine/verdict"
)

// The requests that begin in the window.
type (
	// Confirm asks the user first, and makes Request if they press Button. The window carries it out itself.
	Confirm struct {
		Title, Text, Button string
		Request             Request
	}
	// EndWelcome puts the welcome away. The window carries it out itself.
	EndWelcome struct{}
	// ConnectAgents runs `reap connect` in a terminal, where the user sees what it changes.
	ConnectAgents struct{}
)

func (Confirm) request()       {}
func (EndWelcome) request()    {}
func (ConnectAgents) request() {}

// The most buttons below the table, and in the welcome.
const MostButtons, WelcomeButtons = 6, 3

// Control is a button. With no request it is disabled.
type Control struct {
	Label, Help string
	Shortcut    string // with ⌘
	Request     Request
}

// subject is what the selection stands for. Only findings can be acted on several at a time.
func (w *Window) subject() Subject {
	switch selection := w.selectedLines(); {
	case len(selection) == 1:
		return selection[0].subject
	case w.page == leaksPage:
		return Subject{Report: w.state.Report, Findings: findingsOf(selection)}
	default:
		return Subject{}
	}
}

func findingsOf(lines []Line) (findings []*verdict.Finding) {
	for _, line := range lines {
		findings = append(findings, line.subject.Findings...)
	}
	return findings
}

// Buttons are those below the table, from right to left. Each keeps its place whatever is selected, so that no update
// puts another action under the pointer.
func (w *Window) Buttons() (buttons []Control) {
	subject := w.subject()
	for _, kind := range pages[w.page].buttons {
		action := ActionOf(kind)
		button := Control{Label: action.Label, Help: action.Help, Shortcut: action.Shortcut}
		if action.Shortcut != "" {
			button.Help += " (⌘" + strings.ToUpper(action.Shortcut) + ")"
		}
		offer, refusal := subject.Offer(action)
		switch {
		case kind == report.ReapAll:
			button.Label, button.Request = action.Label+"…", w.reapAll()
		case kind == report.StopAll:
			button.Request = w.stopAll()
		case refusal != "":
			button.Help = refusal
		default:
			button.Label, button.Request = offer.Label, askingFirst(offer)
		}
		buttons = append(buttons, button)
	}
	return buttons
}

func askingFirst(offer Offer) Request {
	if len(offer.Warnings) == 0 {
		return offer.Request
	}
	return Confirm{
		Title: fmt.Sprintf(offer.Question, offer.About), Text: strings.Join(offer.Warnings, " "),
		Button: strings.TrimSuffix(offer.Label, "…"), Request: offer.Request,
	}
}

// namesAsked is how many things a question lists.
const namesAsked = 8

// reapAll asks first, and names what goes, since the filter may be hiding some of it.
func (w *Window) reapAll() Request {
	found := w.state.Report
	if found == nil {
		return nil
	}
	all := ActionOf(report.ReapAll).For(found, nil)
	if all.Refusal != "" {
		return nil
	}
	var names []string
	for _, alike := range Group(all.Findings, func(f *verdict.Finding) [2]string { return [2]string{f.Name, f.Project} }) {
		names = append(names, Times(len(alike), title(alike[0].Name, alike[0].Project, found.Home)))
	}
	return Confirm{
		Title: fmt.Sprintf(all.Question, all.Subject()), Text: strings.Join(firstFew(names, namesAsked), "\n"), Button: all.Action.Label, Request: all.Act(),
	}
}

// stopAll puts the menu's confirmation as a question: its lines of text, and then its one choice.
func (w *Window) stopAll() Request {
	if w.state.Report == nil {
		return nil
	}
	item := w.state.stopAllItem()
	if !item.Enabled() {
		return nil
	}
	choice := item.Items[len(item.Items)-1]
	var lines []string
	for _, line := range item.Items[:len(item.Items)-1] {
		lines = append(lines, line.Label)
	}
	return Confirm{Title: "Stop all agents?", Text: strings.TrimSpace(strings.Join(lines, "\n")), Button: choice.Label, Request: choice.Request}
}

// ContextMenu is all that can be done with the selection.
func (w *Window) ContextMenu() []Item {
	var harmless, others []Item
	for _, offer := range w.subject().Offers() {
		item := Item{Label: offer.Label, Request: askingFirst(offer)}
		if _, changes := offer.Request.(Act); changes {
			others = append(others, item)
		} else {
			harmless = append(harmless, item)
		}
	}
	return divided(harmless, others)
}

// Open answers a double click on a line: it goes to an agent, or opens a port. It never starts or stops anything.
func (w *Window) Open(position int) Request {
	for _, offer := range w.Line(position).subject.Offers() {
		if offer.Kind == GoTo || offer.Kind == OpenInBrowser {
			return offer.Request
		}
	}
	return nil
}

// PauseLabel is the title of the button that opens PauseMenu.
func (w *Window) PauseLabel() string {
	if w.state.Report != nil && w.state.Report.Pause.On {
		return "Paused"
	}
	return "Pause"
}

// PauseMenu has the same choices as the icon's menu.
func (w *Window) PauseMenu() []Item {
	if w.state.Report == nil {
		return []Item{{Label: w.state.status()}}
	}
	return pauseItem(w.state.Report).Items
}

// SettingsMenu has the same choices as the icon's menu.
func (w *Window) SettingsMenu() []Item {
	return divided(w.state.settingsItem().Items, []Item{{Label: connectLabel, Request: askToConnect}})
}

const connectLabel = "Connect Agents…"

var askToConnect = Confirm{
	Title: "Connect your agents?", Button: "Connect", Request: ConnectAgents{},
	Text: "This adds hooks to each agent that is found, so that none kills another's work, and what one leaves is seen as soon as it ends. " +
		"A terminal shows each change, and `reap connect --remove` undoes them.",
}

// Greeting is the first launch's welcome. Its buttons are from left to right.
type Greeting struct {
	Title, Text string
	Buttons     []Control
}

// Greeting is empty unless the window is Welcoming.
func (w *Window) Greeting() Greeting {
	found := w.state.Report
	if !w.Welcoming || found == nil {
		return Greeting{}
	}
	pause := Control{Label: "Pause for 1 Hour", Help: "Reap nothing unasked while you look around", Request: ForAnHour}
	if found.Pause.On {
		pause = Control{Label: string(Resume), Request: Resume}
	}
	_, plan, _ := strings.Cut(Welcome(found).Body, "\n") // the table shows what was found
	if found.Pause.On {
		plan = Paused(found.Pause, found.Snapshot.Now) + "."
	}
	return Greeting{
		Title: "Welcome to " + AppName,
		Text: "It finds what your coding agents leave running.\n" + plan + "\n" +
			"It lives in the menu bar. If the notch hides its icon, open the app again to come back here.",
		Buttons: []Control{
			pause,
			{Label: connectLabel, Help: "Add hooks to your agents' settings", Request: askToConnect},
			{Label: "Done", Request: EndWelcome{}},
		},
	}
}
