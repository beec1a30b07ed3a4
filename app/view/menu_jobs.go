package view

import (
	"reflect"
	"slices"
	"strconv"
	"strings"

	"agentreaper/engine/report"
	"agentreaper/engine/words"
)

// RecentlyReaped is how many records the menu needs. Those that are alike share a row.
const RecentlyReaped = 60

// label joins the parts of a label that could otherwise be wider than the screen.
func label(parts ...string) string { return words.Clip(Join(parts...), 100) }

// JobMenus are the parts of the menu that rest on a list of jobs. They are kept in place of that list, which would
// hold a whole snapshot in memory.
type JobMenus struct {
	ports, reaped []Item
	portCount     int
	ofAgent       map[int][]Item
}

// JobMenusOf takes a report whose jobs and ports are listed, and the latest records, newest first.
func JobMenusOf(r *report.Report, list *report.AgentList, records []report.Record) JobMenus {
	menus := JobMenus{portCount: len(r.Ports), ofAgent: map[int][]Item{}, reaped: reapedItems(r, records)}
	menus.ports = capped(PortRows(r), rowsInSubmenu, nil, func(row *JobRow) Item { return jobItem(row, row.Ports, row.Name, row.Place) })
	for _, a := range AgentsInMenu(list) {
		menus.ofAgent[a.ID] = capped(JobRowsOf(r, a), rowsInMenu, nil, func(row *JobRow) Item { return jobItem(row, row.Name, row.Ports) })
	}
	return menus
}

func (s State) portsItem() Item {
	if s.JobMenus.portCount == 0 {
		return Item{Key: "ports", Label: "Ports", Items: []Item{{Label: strings.TrimSuffix(NoPorts, ".")}}}
	}
	return Item{Key: "ports", Label: "Ports (" + strconv.Itoa(s.JobMenus.portCount) + ")", Items: s.withStopsMarked(s.JobMenus.ports)}
}

func jobItem(row *JobRow, name ...string) Item {
	about := append(commandItems(row.Command), paragraph("about", strings.Join(row.Details(), " "), false)...)
	return Item{Key: row.Key, Label: label(name...), Items: divided(about, offerItems(row.Offers()))}
}

// withStopsMarked returns the items of jobs, with those that are being stopped shown as busy.
func (s State) withStopsMarked(jobs []Item) []Item {
	jobs = slices.Clone(jobs)
	for i := range jobs {
		if slices.ContainsFunc(s.Pending, func(a Act) bool { return a.Stops() && jobs[i].offers(a) }) {
			jobs[i].Label, jobs[i].Busy = label(jobs[i].Label, "stopping…"), true
		}
	}
	return jobs
}

// offers reports whether the item, or one below it, makes a request.
func (i Item) offers(request Request) bool {
	return reflect.DeepEqual(i.Request, request) || slices.ContainsFunc(i.Items, func(below Item) bool { return below.offers(request) })
}

func (s State) reapedItem() Item {
	if s.JobMenus.reaped == nil {
		return Item{Label: "Recently Reaped", Items: []Item{{Label: strings.TrimSuffix(NothingReaped, ".")}}}
	}
	return Item{Label: "Recently Reaped", Items: s.JobMenus.reaped}
}

func reapedItems(r *report.Report, records []report.Record) (items []Item) {
	rows := ReapedRows(records[:min(len(records), RecentlyReaped)], r.Home, r.Snapshot.Now)
	groups := Group(rows, func(r ReapedRow) [3]string { return [3]string{r.Title, r.Command, r.Folder} })
	for _, alike := range groups[:min(len(groups), rowsInMenu)] {
		row := &alike[0]
		about := slices.Concat(commandItems(row.Command), paragraph("", row.Reason, false), paragraph("", row.WhyNotRestart, false))
		items = append(items, Item{Key: row.Key, Label: label(Times(len(alike), row.Title), row.When), Items: divided(about, offerItems(row.Offers()))})
	}
	return items
}

func commandItems(command string) []Item {
	if command == "" {
		return nil
	}
	return paragraph("", "$ "+words.Clip(command, 160), false)
}

// offerItems makes an item of each offer. One with warnings gets a submenu, which is its confirmation.
func offerItems(offers []Offer) (items []Item) {
	for _, offer := range offers {
		item := Item{Label: offer.Label, Request: offer.Request}
		if offer.Warnings != nil {
			confirm := Item{Label: label(strings.TrimSuffix(offer.Label, "…") + " " + offer.About), Request: offer.Request}
			item = Item{Label: offer.Label, Items: divided(paragraph("warning", strings.Join(offer.Warnings, " "), true), []Item{confirm})}
		}
		items = append(items, item)
	}
	return items
}
