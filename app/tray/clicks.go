//go:build !darwin || cgo

package tray

import (
	"context"
	"reflect"

	"agentreaper/app/view"
)

// button is an entry that can be clicked. systray closes its channel when the entry is removed.
type button struct {
	clicks  chan struct{}
	request view.Request
}

func appendButtons(buttons []button, entries []*entry) []button {
	for _, e := range entries {
		if e.item.Request != nil {
			buttons = append(buttons, button{e.widget.ClickedCh, e.item.Request})
		}
		buttons = appendButtons(buttons, e.entries)
	}
	return buttons
}

// handOverButtons gives awaitClicks the buttons, if any has come or gone.
func (t *Tray) handOverButtons(ctx context.Context, lists chan<- []button) {
	if !t.buttonsChanged {
		return
	}
	select {
	case lists <- appendButtons(nil, t.entries):
		t.buttonsChanged = false
	case <-ctx.Done():
	}
}

// awaitClicks waits for all the buttons at once. A busy day's menu has hundreds, and a goroutine for each takes a megabyte.
func (t *Tray) awaitClicks(ctx context.Context, lists <-chan []button) {
	const quit, redrawn, firstButton = 0, 1, 2
	cases := []reflect.SelectCase{
		quit:    {Dir: reflect.SelectRecv, Chan: reflect.ValueOf(ctx.Done())},
		redrawn: {Dir: reflect.SelectRecv, Chan: reflect.ValueOf(lists)},
	}
	var buttons []button
	for {
		switch chosen, value, open := reflect.Select(cases); {
		case chosen == quit:
			return
		case chosen == redrawn:
			buttons, _ = reflect.TypeAssert[[]button](value)
			cases = cases[:firstButton]
			for _, b := range buttons {
				cases = append(cases, reflect.SelectCase{Dir: reflect.SelectRecv, Chan: reflect.ValueOf(b.clicks)})
			}
		case open:
			t.clicked(buttons[chosen-firstButton].request)
			signal(t.closed)
		default:
			// An entry has been removed, so a new list is on its way. Clicks on the others wait in their channels.
			cases = cases[:firstButton]
		}
	}
}
