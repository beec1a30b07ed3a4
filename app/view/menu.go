package view

import (
	"fmt"
	"slices"
	"strconv"
	"time"

	"agentreaper/engine/alarm"
	"agentreaper/engine/report"
	"agentreaper/engine/verdict"
	"agentreaper/engine/words"
)

// AppName is the app as people know it.
const AppName = "Agent Reaper"

// The most rows in a section of the menu itself, and in a submenu.
const rowsInMenu, rowsInSubmenu = 8, 25

// State is all that the menu shows.
type State struct {
	// Report is nil before the first look, and while Problem keeps the app from looking.
	Report    *report.Report
	AgentList *report.AgentList // nil when Report is
	JobMenus  JobMenus
	// Jobs is the latest report whose Jobs and Ports were listed. It and Reaped are nil unless details are shown.
	Jobs *report.Report
	// Alarms are those of the latest look that checked for them.
	Alarms []alarm.Alarm
	// Reaped are the latest records, newest first.
	Reaped      []report.Record
	Connections Connections
	// Problem is why nothing is reaped unasked.
	Problem  error
	Warnings []error // about settings that are valid, but may not do what was meant
	Week     report.Tally
	SetAside []string // damaged databases

	Home, ConfigFile            string
	AtLogin, LoginNeedsApproval bool
	NoticesRefused              bool // by the system
	// Pending are the actions under way. Outcome is what the last one did, and Failure is why the last request failed.
	Pending []Act
	Outcome Outcome
	Failure error
}

// outcome is what the last action did, for as long as that is news.
func (s State) outcome() string {
	if s.Report == nil || s.Report.Snapshot.Now.Sub(s.Outcome.At) > 2*time.Minute {
		return ""
	}
	return s.Outcome.String()
}

// Icon is what the icon says.
type Icon struct{ KillReady, NeedsYou, Paused, Problem, Alarm bool }

// Menu is the icon, the text beside it and the menu under it.
type Menu struct {
	Icon           Icon
	Title, Tooltip string
	Items          []Item
}

// Alike reports whether two menus differ in nothing but ages and measurements.
func (m Menu) Alike(other Menu) bool {
	return m.Icon == other.Icon && m.Title == other.Title && m.Tooltip == other.Tooltip && alike(m.Items, other.Items)
}

// MenuOf is the menu for a state.
func MenuOf(s State) Menu {
	menu := Menu{Icon: Icon{Problem: s.Problem != nil || s.Failure != nil}, Tooltip: AppName + ": " + s.status()}
	if len(s.Alarms) > 0 {
		menu.Icon.Alarm, menu.Tooltip = true, AppName+": "+s.Alarms[0].Title
	}
	var findings, week, pause []Item
	if s.Report != nil {
		counts := s.Report.Counts()
		menu.Icon.KillReady, menu.Icon.Paused = counts.KillReady > 0, s.Report.Pause.On
		menu.Icon.NeedsYou = s.AgentCount().NeedsYou > 0
		if !s.Report.Settings.IconOnly {
			menu.Title = Join(strconv.Itoa(counts.KillReady), strconv.Itoa(counts.Quarantined), strconv.Itoa(counts.Protected))
		}
		if menu.Title != "" && slices.ContainsFunc(s.Pending, Act.Stops) {
			menu.Title = reaping
		}
		findings, week, pause = s.findingItems(), []Item{s.agentsItem(nil), s.portsItem(), s.reapedItem(), weekItem(s.Week)}, []Item{s.stopAllItem(), pauseItem(s.Report)}
	}
	// The groups are always the same four, since a divider cannot come or go without a redraw of the whole menu.
	menu.Items = divided(s.topItems(), slices.Concat(s.alarmItems(), s.troubleItems(), findings, paragraph("", s.outcome(), false)), week,
		append(pause, s.settingsItem(), Item{Label: "Quit", Request: Quit{}}))
	return menu
}

// NoFindings is said in place of an empty list of findings.
const NoFindings = "Nothing has been left running"

const reaping, indent = "Reaping…", "   "

func (s State) status() string {
	switch {
	case slices.ContainsFunc(s.Pending, Act.Stops):
		return reaping
	case s.Report != nil:
		return Counts(s.Report.Counts())
	case s.Problem != nil:
		return "Not reaping"
	default:
		return "Looking…"
	}
}

func (s State) topItems() []Item {
	items := []Item{{Key: "status", Label: s.status()}}
	if s.Report == nil {
		return items
	}
	reapAll := Item{Label: "Reap Now"}
	if all := ActionOf(report.ReapAll).For(s.Report, nil); all.Refusal == "" {
		reapAll = Item{Key: "reap-all", Label: "Reap Now (" + all.Size() + ")", Drifts: true, Request: all.Act()}
		reapAll.Busy = slices.ContainsFunc(s.Pending, func(a Act) bool { return a.Kind == report.ReapAll })
	} else if s.Report.Counts().KillReady > 0 {
		reapAll.Label = "Reap Now: pick them one by one"
	}
	return append(items, reapAll, Item{Label: "Preview…", Request: ShowPreview{}})
}

func (s State) troubleItems() (items []Item) {
	trouble := func(title, text string, remedies ...Item) {
		items = append(items, Item{Label: "⚠ " + title, Items: divided(paragraph("", text, false), remedies)})
	}
	if s.Problem != nil {
		title, remedies := "Nothing is reaped unasked", []Item(nil)
		if fault := settingsFault(s.Problem); fault != "" {
			title, remedies = fault, []Item{editConfigItem()}
		}
		trouble(title, Sentence(s.Problem, s.Home), remedies...)
	}
	if len(s.Warnings) > 0 {
		trouble(words.Count(len(s.Warnings), "warning")+" about the settings", Warnings(s.Warnings, s.Home), editConfigItem())
	}
	if s.missesNotices() {
		trouble(noticesAreOff, "You are not told when something waits for you, or when an agent needs you.", allowNoticesItem())
	}
	if s.Failure != nil {
		trouble("The last action failed", Sentence(s.Failure, s.Home), Item{Label: "Dismiss", Request: Dismiss{}})
	}
	if len(s.SetAside) > 0 {
		trouble("A damaged database was set aside", "A new history has begun. To clear this message, delete "+
			WithTilde(s.SetAside[0], s.Home))
	}
	return items
}

func (s State) findingItems() (items []Item) {
	for _, section := range GroupedSections(s.Report) {
		switch {
		case len(section.Rows) == 0:
		case section.Verdict == verdict.Protected:
			items = append(items, Item{
				Key: section.Title, Label: Join(section.Title, section.Size()),
				Items: capped(section.Rows, rowsInSubmenu, ShowPreview{}, s.rowItem),
			})
		default:
			items = append(items, Item{Key: section.Title, Label: Join(section.Title, section.Size())})
			for _, item := range capped(section.Rows, rowsInMenu, ShowPreview{}, s.rowItem) {
				item.Label = indent + item.Label
				items = append(items, item)
			}
		}
	}
	if items == nil {
		return []Item{{Label: NoFindings}}
	}
	return items
}

func (s State) rowItem(row *Row) Item {
	first := row.Findings[0]
	item := Item{Key: fmt.Sprint(row.ID, row.Verdict, row.Title(), row.Ports), Label: row.Label(), Drifts: row.Verdict == verdict.KillReady}
	for _, pending := range s.Pending {
		if pending.Stops() && slices.Contains(pending.Targets, row.ID) {
			item.Label, item.Busy = Join(row.Title(), "reaping…"), true
		}
	}
	details := paragraph(fmt.Sprint("reason ", first.Basis, first.Protection), row.Reason, true)
	switch row.Verdict {
	case verdict.KillReady:
		details = append(details, Item{Key: "size " + row.Next, Label: Join(row.Size(), row.Next), Drifts: true})
	case verdict.Quarantined:
		details = append(details, Item{Key: "size", Label: row.Size(), Drifts: true})
	}
	item.Items = divided(details, offerItems(Subject{Report: s.Report, Findings: row.Findings}.Offers()))
	return item
}

func weekItem(week report.Tally) Item {
	if week.Processes == 0 {
		return Item{Key: "week", Label: "This week: nothing reaped"}
	}
	return Item{Key: "week", Label: Join(fmt.Sprint("This week: ", week.Processes, " reaped"), words.Bytes(week.Memory)+" freed")}
}

func pauseItem(found *report.Report) Item {
	item, pauses := Item{Key: "pause", Label: "Pause"}, []Pause{ForAnHour, UntilTomorrow, UntilResumed}
	if found.Pause.On {
		item.Label, pauses = Paused(found.Pause, found.Snapshot.Now), slices.Insert(pauses, 0, Resume)
	}
	for _, pause := range pauses {
		item.Items = append(item.Items, Item{Label: string(pause), Request: pause})
	}
	return item
}
