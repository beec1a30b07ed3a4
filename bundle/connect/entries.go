package connect

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"

	"agentreaper/engine/agents"
)

// A shared file has the shape {"hooks": {EVENT: [{"hooks": [{"command": …}]}]}}. The items of an event are called groups.
const hooksKey = "hooks"

// open parses a shared file, and checks as much of its shape as is edited.
func open(content []byte, file agents.HookFile) (document, error) {
	d, err := parse(content)
	if err == nil {
		err = checkShape(d.root)
	}
	if err != nil {
		return d, fmt.Errorf("%s was left as it is, because %w", file.Path, err)
	}
	return d, nil
}

func checkShape(root node) error {
	events := root.get(hooksKey)
	switch {
	case root.opening != '{':
		return errors.New("it does not hold a JSON object")
	case root.index(hooksKey) >= 0 && events.opening != '{':
		return errors.New(`its "hooks" is not an object`)
	}
	for _, object := range []node{root, events} {
		for i, member := range object.members {
			if object.index(member.key) != i {
				return fmt.Errorf("it has the key %q twice", member.key)
			}
		}
	}
	for _, event := range events.members {
		if event.opening != '[' {
			return fmt.Errorf("its hooks for %q are not a list", event.key)
		}
	}
	return nil
}

// HasEntries reports whether text holds a command line of this product's. One that the user wrote to call reap in some
// other way is the user's.
func (t Target) HasEntries(text []byte) bool {
	return bytes.Contains(text, []byte(t.HookCall()))
}

// IsBlank reports whether a shared file holds only white space.
func IsBlank(content []byte) bool { return len(bytes.TrimSpace(content)) == 0 }

// sameValue compares JSON values, whatever a formatter has done to them.
func sameValue(a, b []byte) bool {
	var first, second any
	return json.Unmarshal(a, &first) == nil && json.Unmarshal(b, &second) == nil && reflect.DeepEqual(first, second)
}

// isCurrent reports whether a group is the one that wanted has for its event.
func isCurrent(d, wanted document, event string, group node) bool {
	groups := wanted.root.get(hooksKey).get(event).members
	return len(groups) > 0 && sameValue(d.raw(group), wanted.raw(groups[0]))
}

// withoutOne takes out one handler of this product's that keep does not hold on to, and the containers that this leaves
// empty, except those that were empty before. It returns nil if there is none.
func (t Target) withoutOne(d document, keep func(event string, group node) bool, wereEmpty []string) []byte {
	events := d.root.get(hooksKey)
	for e, event := range events.members {
		for g, group := range event.members {
			handlers := group.get(hooksKey)
			h := slices.IndexFunc(handlers.members, func(handler node) bool {
				return t.HasEntries(d.raw(handler.get("command")))
			})
			switch {
			case h < 0 || keep(event.key, group):
			case len(handlers.members) > 1:
				return d.without(handlers, h)
			case len(event.members) > 1 || slices.Contains(wereEmpty, event.key):
				return d.without(event, g)
			case len(events.members) > 1 || slices.Contains(wereEmpty, hooksKey):
				return d.without(events, e)
			default:
				return d.without(d.root, d.root.index(hooksKey))
			}
		}
	}
	return nil
}

// withOne adds one entry of wanted that d lacks. It goes last, since an agent may remember the user's own by position.
// It returns nil if none is missing.
func withOne(d, wanted document) []byte {
	events, wantedEvents := d.root.get(hooksKey), wanted.root.get(hooksKey)
	if d.root.index(hooksKey) < 0 {
		return d.with(d.root, 0, hooksKey, wanted.compact(wantedEvents))
	}
	for _, wantedEvent := range wantedEvents.members {
		switch event := events.get(wantedEvent.key); {
		case event.opening == 0:
			return d.with(events, 1, wantedEvent.key, wanted.compact(wantedEvent))
		case !slices.ContainsFunc(event.members, func(group node) bool { return isCurrent(d, wanted, event.key, group) }):
			return d.with(event, 2, "", wanted.compact(wantedEvent.members[0]))
		}
	}
	return nil
}

// repeat applies an edit until it has nothing more to do.
func repeat(content []byte, file agents.HookFile, edit func(document) []byte) ([]byte, error) {
	for {
		d, err := open(content, file)
		if err != nil {
			return nil, err
		}
		edited := edit(d)
		if edited == nil {
			return content, nil
		}
		content = edited
	}
}

// Merge returns a shared file's content with this product's entries in it. Those that are already right stay as they are.
func (t Target) Merge(content []byte, file agents.HookFile) ([]byte, error) {
	if IsBlank(content) {
		return []byte(file.Content), nil
	}
	wanted, err := parse([]byte(file.Content))
	if err != nil {
		return nil, err
	}
	return repeat(content, file, func(d document) []byte {
		if edited := withOne(d, wanted); edited != nil {
			return edited
		}
		return t.withoutOne(d, func(event string, group node) bool { return isCurrent(d, wanted, event, group) }, nil)
	})
}

// Remove returns a shared file's content without this product's entries. wereEmpty is what EmptyParts said before Merge.
func (t Target) Remove(content []byte, file agents.HookFile, wereEmpty []string) ([]byte, error) {
	if !t.HasEntries(content) {
		return content, nil
	}
	return repeat(content, file, func(d document) []byte {
		return t.withoutOne(d, func(string, node) bool { return false }, wereEmpty)
	})
}

// EmptyParts names the lists and objects that a shared file has with nothing in them. They are the user's, and stay.
func EmptyParts(content []byte) (keys []string) {
	d, _ := parse(content) // Merge reports any fault
	events := d.root.get(hooksKey)
	for _, part := range append(events.members, events) {
		if part.opening != 0 && len(part.members) == 0 {
			keys = append(keys, part.key)
		}
	}
	return keys
}

// HoldsNothing reports whether a shared file's content is an empty object.
func HoldsNothing(content []byte) bool { return sameValue(content, []byte("{}")) }

func (t Target) inspect(content []byte, file agents.HookFile) (has, isCurrent bool, err error) {
	merged, err := t.Merge(content, file)
	return t.HasEntries(content), bytes.Equal(merged, content), err
}
