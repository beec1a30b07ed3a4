package view

import (
	"slices"
	"strconv"
	"strings"

	"agentreaper/engine/words"
)

// RecentlyReaped is how many records the menu needs. Those that are alike share a row.
const RecentlyReaped = 60

// label joins the parts of a label that could otherwise be wider than the screen.
func label(parts ...string) string { return words.Clip(Join(parts...), 100) }

func (s State) portsItem() Item {
	rows := PortRows(s.Jobs)
	if len(rows) == 0 {
		return Item{Key: "ports", Label: "Ports", Items: []Item{{Label: strings.TrimSuffix(NoPorts, ".")}}}
	}
	return Item{Key: "ports", Label: "Ports (" + strconv.Itoa(len(rows)) + ")", Items: capped(rows, rowsInSubmenu, nil, func(row *JobRow) Item {
		return s.jobItem(row, label(row.Ports, row.Name, row.Place))
	})}
}

func (s State) jobItem(row *JobRow, label string) Item {
	item := Item{Key: row.Key, Label: label}
	if slices.ContainsFunc(s.Pending, func(a Act) bool { return a.Stops() && slices.Contains(a.Targets, row.Job.Root().ID) }) {
		item.Label, item.Busy = Join(row.Name, "stopping…"), true
	}
	about := append(commandItems(row.Command), paragraph("about", strings.Join(row.Details(), " "), false)...)
	item.Items = divided(about, offerItems(row.Offers()))
	return item
}

func (s State) reapedItem() Item {
	item := Item{Label: "Recently Reaped"}
	rows := ReapedRows(s.Reaped[:min(len(s.Reaped), RecentlyReaped)], s.Home, s.Report.Snapshot.Now)
	groups := Group(rows, func(r ReapedRow) [3]string { return [3]string{r.Title, r.Command, r.Folder} })
	for _, alike := range groups[:min(len(groups), rowsInMenu)] {
		row := &alike[0]
		about := slices.Concat(commandItems(row.Command), paragraph("", row.Reason, false), paragraph("", row.WhyNotRestart, false))
		item.Items = append(item.Items, Item{Key: row.Key, Label: label(Times(len(alike), row.Title), row.When), Items: divided(about, offerItems(row.Offers()))})
	}
	if item.Items == nil {
		item.Items = []Item{{Label: strings.TrimSuffix(NothingReaped, ".")}}
	}
	return item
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
