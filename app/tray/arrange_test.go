//go:build !darwin || cgo

package tray

import (
	"slices"
	"testing"

	"agentreaper/app/view"
)

// Each letter is an item, a bar is a divider, and a dot is a blank entry.
func TestItemsKeepTheirPlacesWhereThereIsRoom(t *testing.T) {
	itemOf := func(r rune) view.Item { return view.Item{Label: string(r), Divider: r == '|'} }
	for _, test := range []struct {
		drawn, wanted string
		places        []int // nil if the menu must be redrawn
	}{
		{"ab|c", "b|c", []int{1, 2, 3}},
		{"a...b|c", "axb|c", []int{0, 2, 4, 5, 6}},
		{"ab..|c", "axb|c", []int{0, 2, 3, 4, 5}},
		{"..a|c", "ax|c", []int{0, 1, 3, 4}},
		{"a|c", "a|xc", []int{0, 1, atEnd, atEnd}},
		{"a.|c", "axy|c", nil},
		{"a|b", "ab", nil},
	} {
		var entries []*entry
		for _, r := range test.drawn {
			entries = append(entries, &entry{item: itemOf(r), blank: r == '.'})
		}
		var items []view.Item
		for _, r := range test.wanted {
			items = append(items, itemOf(r))
		}
		if places, fits := arrange(entries, items); fits != (test.places != nil) || fits && !slices.Equal(places, test.places) {
			t.Errorf("from %s to %s: %v (%v), want %v", test.drawn, test.wanted, places, fits, test.places)
		}
	}
}
