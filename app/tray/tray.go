//go:build !darwin || cgo

// Package tray draws a menu value with systray, and changes on the screen only what differs from the last.
package tray

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"fyne.io/systray"

	"agentreaper/app/view"
)

// Tray is the icon and its menu. There is one to a program.
type Tray struct {
	clicked func(view.Request)
	opened  func()

	wanted  atomic.Pointer[view.Menu]
	changed chan struct{}
	// closed says that the menu is surely not open. systray has no such event, but a click closes it.
	closed  chan struct{}
	drawing sync.Mutex // held while the menu is half drawn

	// These belong to Run.
	drawn   *view.Menu
	entries []*entry
	stock   int // the blank entries that the last rebuild made

	buttonsChanged bool
}

// longestOpen is how long after its opening a menu is taken to have closed.
const longestOpen = 5 * time.Minute

// New returns a tray that reports clicks, and the opening of its menu.
func New(clicked func(view.Request), opened func()) *Tray {
	return &Tray{clicked: clicked, opened: opened, changed: make(chan struct{}, 1), closed: make(chan struct{}, 1)}
}

// Draw asks for menu to be shown. If several are asked for before one can be drawn, only the last is.
func (t *Tray) Draw(menu view.Menu) {
	t.wanted.Store(&menu)
	signal(t.changed)
}

func signal(event chan<- struct{}) {
	select {
	case event <- struct{}{}:
	default:
	}
}

// Run draws until ctx is done. Call it once systray is ready, and not on the main thread.
func (t *Tray) Run(ctx context.Context) {
	go func() {
		for closed := (<-chan time.Time)(nil); ; {
			select {
			case <-systray.TrayOpenedCh:
				closed = time.After(longestOpen)
				t.opened()
			case <-closed:
				signal(t.closed)
			case <-ctx.Done():
				return
			}
		}
	}()
	buttons := make(chan []button)
	go t.awaitClicks(ctx, buttons)
	for t.drawn, t.buttonsChanged = nil, true; ctx.Err() == nil; {
		if menu := t.wanted.Load(); menu != nil {
			t.draw(menu)
		}
		t.handOverButtons(ctx, buttons)
		select {
		case <-t.changed:
		case <-t.closed:
			t.restock()
		case <-ctx.Done():
		}
	}
}

func (t *Tray) draw(menu *view.Menu) {
	t.drawing.Lock()
	defer t.drawing.Unlock()
	if t.drawn == nil || menu.Icon != t.drawn.Icon {
		setIcon(menu.Icon)
	}
	if t.drawn == nil || menu.Title != t.drawn.Title {
		setTitle(menu.Title)
	}
	if t.drawn == nil || menu.Tooltip != t.drawn.Tooltip {
		systray.SetTooltip(menu.Tooltip)
	}
	if !t.update(nil, &t.entries, menu.Items) {
		t.rebuild(menu.Items)
	}
	t.drawn = menu
}

// rebuild draws the whole menu anew, with blank entries after each item and before each divider.
func (t *Tray) rebuild(items []view.Item) {
	systray.ResetMenu()
	t.entries, t.buttonsChanged = nil, true
	for _, item := range items {
		count := blanksPerItem
		if item.Divider {
			count = blanksPerGroup
		}
		for range count {
			blank := &entry{widget: systray.AddMenuItem("", ""), blank: true}
			blank.widget.Hide()
			t.entries = append(t.entries, blank)
		}
		t.entries = append(t.entries, t.add(nil, item))
	}
	t.stock = countBlanks(t.entries)
}

// restock replaces the blank entries once many are used. That redraws all, so the menu must be closed.
func (t *Tray) restock() {
	t.drawing.Lock()
	defer t.drawing.Unlock()
	if t.drawn != nil && t.stock-countBlanks(t.entries) > blanksPerGroup/2 {
		t.rebuild(t.drawn.Items)
	}
}

// update changes entries into items, and leaves in place each that an item continues. It fails, and changes nothing,
// if a divider would have to go.
func (t *Tray) update(parent *systray.MenuItem, entries *[]*entry, items []view.Item) bool {
	places, fits := arrange(*entries, items)
	if !fits || parent == nil && len(*entries) == 0 {
		return false
	}
	var kept, appended []*entry
	for i, e := range *entries {
		switch at := slices.Index(places, i); {
		case at >= 0 && e.blank:
			t.fill(e, items[at])
		case at >= 0:
			if !e.hasSubmenuOf(items[at]) {
				t.update(e.widget, &e.entries, items[at].Items)
			}
			e.restyle(items[at])
		case !e.blank:
			e.widget.Remove()
			t.buttonsChanged = true
			continue
		}
		kept = append(kept, e)
	}
	for i, item := range items {
		if places[i] == atEnd {
			appended = append(appended, t.add(parent, item))
		}
	}
	*entries = append(kept, appended...)
	return true
}

func (e *entry) restyle(item view.Item) {
	if item.Label != e.item.Label {
		e.widget.SetTitle(literal(item.Label))
	}
	switch {
	case item.Enabled() == e.item.Enabled():
	case item.Enabled():
		e.widget.Enable()
	default:
		e.widget.Disable()
	}
	switch {
	case item.Checked == e.item.Checked:
	case item.Checked:
		e.widget.Check()
	default:
		e.widget.Uncheck()
	}
	e.item = item
}

func (t *Tray) add(parent *systray.MenuItem, item view.Item) *entry {
	e := &entry{item: item, widget: newWidget(parent, item)}
	if !item.Divider {
		t.equip(e)
	}
	return e
}

// fill gives a blank entry its item, and shows it once it is whole.
func (t *Tray) fill(e *entry, item view.Item) {
	e.item, e.blank = item, false
	e.widget.SetTitle(literal(item.Label))
	t.equip(e)
	e.widget.Show()
}

// equip gives a new entry its request and its submenu.
func (t *Tray) equip(e *entry) {
	if !e.item.Enabled() {
		e.widget.Disable()
	}
	if e.item.Request != nil {
		// systray drops a click that nobody is waiting for, unless there is room for it.
		e.widget.ClickedCh, t.buttonsChanged = make(chan struct{}, 1), true
	}
	for _, item := range e.item.Items {
		e.entries = append(e.entries, t.add(e.widget, item))
	}
}

func newWidget(parent *systray.MenuItem, item view.Item) *systray.MenuItem {
	label := literal(item.Label)
	switch {
	case item.Divider && parent == nil:
		systray.AddSeparator()
	case item.Divider:
		parent.AddSeparator()
	case item.Checkable && parent == nil:
		return systray.AddMenuItemCheckbox(label, "", item.Checked)
	case item.Checkable:
		return parent.AddSubMenuItemCheckbox(label, "", item.Checked)
	case parent == nil:
		return systray.AddMenuItem(label, "")
	default:
		return parent.AddSubMenuItem(label, "")
	}
	return nil
}
