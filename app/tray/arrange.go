//go:build !darwin || cgo

package tray

import (
	"slices"

	"fyne.io/systray"

	"agentreaper/app/view"
)

// systray can only append to a menu, and cannot remove a divider. To put a new item in the middle without redrawing
// all that follows, the menu holds hidden blank entries. Each is used once.
const blanksPerItem, blanksPerGroup = 2, 24

// entry is an item on the screen. Its request never changes: an item that would do something else is a new entry, so
// a click that is already on its way cannot reach processes that the user has not seen.
type entry struct {
	item    view.Item
	widget  *systray.MenuItem // nil for a divider
	entries []*entry
	blank   bool
}

// hasSubmenuOf reports whether the entry was drawn from the very list that is item's submenu. Menus are never changed
// once they are made, so nothing below needs comparing.
func (e *entry) hasSubmenuOf(item view.Item) bool {
	return len(item.Items) == len(e.item.Items) && (len(item.Items) == 0 || &item.Items[0] == &e.item.Items[0])
}

// atEnd is the place of an item that is to be appended.
const atEnd = -1

// arrange gives each item the index of the entry that it continues, or of a blank one, or atEnd. An entry is given up
// where there are too few blank ones for the new items before it. It fails if that entry is a divider.
func arrange(entries []*entry, items []view.Item) (places []int, fits bool) {
	places = slices.Repeat([]int{atEnd}, len(items))
	next, waiting := 0, 0           // the first entry that is free, and the first item without a place
	groupNext, groupWaiting := 0, 0 // the same, as they were after the last divider
	for i, item := range items {
		match := continued(entries, next, item)
		if match < 0 {
			continue
		}
		placed := useBlanks(entries[:match], next, items[waiting:i], places[waiting:i])
		if !placed && item.Divider {
			placed = useBlanks(entries[:match], groupNext, items[groupWaiting:i], places[groupWaiting:i])
		}
		if placed {
			places[i], next, waiting = match, match+1, i+1
		}
		if placed && item.Divider {
			groupNext, groupWaiting = next, waiting
		}
	}
	useBlanks(entries, next, items[waiting:], places[waiting:])
	return places, !slices.ContainsFunc(entries[next:], func(e *entry) bool { return e.item.Divider })
}

// continued finds the entry that item continues, from an index up to the next divider. It is -1 if there is none.
func continued(entries []*entry, from int, item view.Item) int {
	for i := from; i < len(entries); i++ {
		if e := entries[i]; !e.blank && item.Continues(e.item) {
			if e.hasSubmenuOf(item) {
				return i
			}
			if _, fits := arrange(e.entries, item.Items); fits {
				return i
			}
		}
		if entries[i].item.Divider {
			break
		}
	}
	return -1
}

// useBlanks places all of items in blank entries from an index on, or none. It leaves a little room before each.
func useBlanks(entries []*entry, from int, items []view.Item, places []int) bool {
	var blanks []int
	for i := from; i < len(entries); i++ {
		if entries[i].blank {
			blanks = append(blanks, i)
		}
	}
	if len(blanks) < len(items) || slices.ContainsFunc(items, func(item view.Item) bool { return item.Divider || item.Checkable }) {
		return false
	}
	for i := range items {
		places[i] = blanks[min((2*i+1)*len(blanks)/(2*len(items)), (i+1)*(blanksPerItem+1)-1)]
	}
	return true
}

func countBlanks(entries []*entry) (count int) {
	for _, e := range entries {
		if e.blank {
			count++
		}
	}
	return count
}
