//go:build !darwin || cgo

// Package tray draws a menu value with systray, and changes on the screen only what differs from the last.
package tray

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"

	"fyne.io/systray"

	"agentreaper/app/view"
)

// Tray is the icon and its menu. There is one to a program.
type Tray struct {
	clicked func(view.Request)
	opened  func()

	wanted  atomic.Pointer[view.Menu]
	changed chan struct{}
	drawing sync.Mutex // held while the menu is half drawn

	// These belong to Run.
	drawn   *view.Menu
	entries []*entry
}

// entry is an item on the screen. Its request never changes: an item that would do something else is a new entry, so
// a click that is already on its way cannot reach processes that the user has not seen.
type entry struct {
	item    view.Item
	widget  *systray.MenuItem // nil for a divider
	entries []*entry
}

// New returns a tray that reports clicks, and the opening of its menu.
func New(clicked func(view.Request), opened func()) *Tray {
	return &Tray{clicked: clicked, opened: opened, changed: make(chan struct{}, 1)}
}

// Draw asks for menu to be shown. If several are asked for before one can be drawn, only the last is.
func (t *Tray) Draw(menu view.Menu) {
	t.wanted.Store(&menu)
	select {
	case t.changed <- struct{}{}:
	default:
	}
}

// Run draws until ctx is done. Call it once systray is ready, and not on the main thread.
func (t *Tray) Run(ctx context.Context) {
	go func() {
		for {
			select {
			case <-systray.TrayOpenedCh:
				t.opened()
			case <-ctx.Done():
				return
			}
		}
	}()
	for t.drawn = nil; ctx.Err() == nil; {
		if menu := t.wanted.Load(); menu != nil {
			t.draw(menu)
		}
		select {
		case <-t.changed:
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
		systray.ResetMenu()
		t.entries = t.add(nil, menu.Items)
	}
	t.drawn = menu
}

// update keeps the entries at the start of a menu that items continue, and replaces the rest, since systray can only
// append. It fails if that would remove a divider, which goes only with the whole of its menu.
func (t *Tray) update(parent *systray.MenuItem, entries *[]*entry, items []view.Item) bool {
	kept := 0
	for ; kept < min(len(*entries), len(items)); kept++ {
		e, item := (*entries)[kept], items[kept]
		if !item.Continues(e.item) || !t.update(e.widget, &e.entries, item.Items) {
			break
		}
		e.restyle(item)
	}
	if slices.ContainsFunc((*entries)[kept:], func(e *entry) bool { return e.item.Divider }) {
		return false
	}
	for _, e := range (*entries)[kept:] {
		e.widget.Remove()
	}
	*entries = append((*entries)[:kept:kept], t.add(parent, items[kept:])...)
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

func (t *Tray) add(parent *systray.MenuItem, items []view.Item) (entries []*entry) {
	for _, item := range items {
		e := &entry{item: item, widget: newWidget(parent, item)}
		entries = append(entries, e)
		if item.Divider {
			continue
		}
		if !item.Enabled() {
			e.widget.Disable()
		}
		if item.Request != nil {
			go func() {
				for range e.widget.ClickedCh { // closed when the item is removed
					t.clicked(item.Request)
				}
			}()
		}
		e.entries = t.add(e.widget, item.Items)
	}
	return entries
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
