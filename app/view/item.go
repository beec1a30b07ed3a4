package view

import (
	"reflect"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"agentreaper/engine/words"
)

// Item is one line of a menu. With neither a request nor items of its own, it is only text.
type Item struct {
	// Key says what the item is about, where its label can change while it stays the same item.
	Key   string
	Label string
	// Drifts says that the label holds an age or a measurement. A change of those alone is not worth a redraw, so all
	// else that the label says must be in Key.
	Drifts bool

	Request            Request
	Items              []Item
	Busy               bool // its request is under way
	Checkable, Checked bool
	Divider            bool
}

// Enabled reports whether the item responds to the pointer.
func (i Item) Enabled() bool { return !i.Busy && (i.Request != nil || len(i.Items) > 0) }

// Continues reports whether the item may take old's place on the screen: it is about the same thing, and a click on it
// does the same.
func (i Item) Continues(old Item) bool {
	return i.Key == old.Key && (i.Key != "" || i.Label == old.Label) && i.Divider == old.Divider &&
		i.Checkable == old.Checkable && (len(i.Items) > 0) == (len(old.Items) > 0) && reflect.DeepEqual(i.Request, old.Request)
}

func alike(a, b []Item) bool {
	return slices.EqualFunc(a, b, func(a, b Item) bool {
		return a.Continues(b) && (a.Drifts && b.Drifts || a.Label == b.Label) && a.Busy == b.Busy && a.Checked == b.Checked &&
			alike(a.Items, b.Items)
	})
}

// divided puts a divider between the groups that are not empty.
func divided(groups ...[]Item) (items []Item) {
	for _, group := range groups {
		if len(items) > 0 && len(group) > 0 {
			items = append(items, Item{Divider: true})
		}
		items = append(items, group...)
	}
	return items
}

// capped makes an item of each of the first few elements, and one more that counts the rest.
func capped[T any](list []T, limit int, rest Request, item func(*T) Item) (items []Item) {
	for i := range list[:min(len(list), limit)] {
		items = append(items, item(&list[i]))
	}
	if len(list) > limit {
		items = append(items, Item{Key: "more", Label: strconv.Itoa(len(list)-limit) + " More…", Request: rest})
	}
	return items
}

// paragraph breaks text into lines, since no menu wraps a label.
func paragraph(key, text string, drifts bool) (lines []Item) {
	const width, longestWord, mostLines = 56, 90, 8
	for word := range strings.FieldsSeq(words.Clean(words.Clip(text, width*mostLines))) {
		word = words.Clip(word, longestWord)
		if last := len(lines) - 1; last >= 0 && utf8.RuneCountInString(lines[last].Label+word) < width {
			lines[last].Label += " " + word
		} else {
			lines = append(lines, Item{Key: key, Label: word, Drifts: drifts})
		}
	}
	return lines
}
