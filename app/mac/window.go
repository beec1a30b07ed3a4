//go:build (darwin && cgo) || gnustep

package mac

import (
	"errors"
	"math"
	"sync/atomic"
	"time"

	"github.com/progrium/darwinkit/macos/appkit"
	"github.com/progrium/darwinkit/macos/foundation"
	"github.com/progrium/darwinkit/objc"

	"agentreaper/app/notify"
	"agentreaper/app/view"
)

const refreshEvery = 3 * time.Second

// Window is the app's window, which only draws a view.Window. Its exported methods may be called from any goroutine, and do not block.
type Window struct {
	do     func(view.Request)
	seen   func(bool)
	usable bool

	latest atomic.Pointer[view.State]
	// open is set while the window is on screen, and stale while a redraw is queued.
	open, stale atomic.Bool

	// The rest belongs to the main thread. Nothing is made until the window is first shown.
	controls
	popUps
	model   view.Window
	detail  view.Detail
	timer   *time.Timer
	wasSeen bool
	// loading is set while the table is changed from here, so that it is not taken for the user's selecting.
	loading bool
}

// NewWindow returns a closed window. do is given the user's requests, and seen is told true every few seconds while the
// window can be seen, and false once when it no longer can.
func NewWindow(do func(view.Request), seen func(bool)) *Window {
	w := &Window{do: do, seen: seen, usable: preview.available()}
	w.latest.Store(&view.State{})
	return w
}

// Update replaces what is shown. While the window is closed, it only keeps the state.
func (w *Window) Update(state view.State) {
	w.latest.Store(&state)
	if w.open.Load() && !w.stale.Swap(true) {
		onMainThread(func() {
			w.stale.Store(false)
			if w.open.Load() {
				w.catchUp()
			}
		})
	}
}

// Show opens the window, or brings it to the front.
func (w *Window) Show() error { return w.showAfter(func() {}) }

func (w *Window) showAfter(prepare func()) error {
	if !w.usable {
		return errors.New("this system cannot show the preview window: run `reap preview` in a terminal")
	}
	onMainThread(func() {
		prepare()
		w.show()
	})
	return nil
}

func (w *Window) show() {
	if w.window.IsNil() {
		w.build(newObject(w.methods()), w.tableMethods())
	}
	if !w.open.Swap(true) {
		w.turnTo(w.model.Page())
	}
	w.catchUp()
	app := appkit.Application_SharedApplication()
	// A regular app has a menu bar, and a place in the Dock and in ⌘Tab.
	succeeds(app, setActivationPolicy, appkit.ApplicationActivationPolicyRegular)
	app.Unhide(nil)
	app.ActivateIgnoringOtherApps(true)
	w.window.MakeKeyAndOrderFront(nil)
	// From macOS 14, the system may decline to activate the app.
	w.window.OrderFrontRegardless()
	w.keepFresh(true)
}

// keepFresh asks for new figures until the window closes, but not while it is covered or minimised.
func (w *Window) keepFresh(visible bool) {
	if visible || w.wasSeen {
		w.seen(visible)
	}
	w.wasSeen = visible
	if w.timer != nil {
		w.timer.Stop()
	}
	if !w.open.Load() {
		return
	}
	w.timer = time.AfterFunc(refreshEvery, func() {
		onMainThread(func() {
			w.keepFresh(w.open.Load() && ask[int](w.window, occlusionState)&int(appkit.WindowOcclusionStateVisible) != 0)
		})
	})
}

func (w *Window) closed() {
	w.open.Store(false)
	w.keepFresh(false)
	w.filter.SetStringValue("")
	w.reload(w.model.Close)
	w.focus(w.table)
	// The app would otherwise keep the keyboard. It hides only once the window has gone, or unhiding would bring that back.
	onMainThread(func() {
		if !w.open.Load() {
			app := appkit.Application_SharedApplication()
			succeeds(app, setActivationPolicy, appkit.ApplicationActivationPolicyAccessory)
			app.Hide(nil)
		}
	})
}

// methods are what AppKit calls: the table's data source, the delegates, and the targets of buttons and shortcuts.
func (w *Window) methods() methods {
	return methods{
		"numberOfRowsInTableView:": func(_, _ objc.Object) int { return len(w.model.Lines()) },
		"tableView:objectValueForTableColumn:row:": func(_, _, column objc.Object, row int) string {
			return w.model.Line(row).Cell(w.indexOf(column))
		},
		"tableView:isGroupRow:":      func(_, _ objc.Object, row int) bool { return w.model.Line(row).Heading },
		"tableView:shouldSelectRow:": func(_, _ objc.Object, row int) bool { return !w.model.Line(row).Heading },
		"tableView:willDisplayCell:forTableColumn:row:": func(_, _ objc.Object, cell appkit.Cell, column objc.Object, row int) {
			cell.SetFont(tableFont(w.model.Line(row).Strong && w.indexOf(column) == 0))
		},
		"tableView:didClickTableColumn:": func(_, _, column objc.Object) {
			w.reload(func() { w.model.SortBy(w.indexOf(column)) })
		},
		"tableViewSelectionDidChange:": func(_, _ objc.Object) {
			if !w.loading {
				w.readSelection()
				w.drawSelection()
			}
		},
		"windowWillClose:": func(_, _ objc.Object) { w.closed() },

		"controlTextDidChange:": func(_, _ objc.Object) { w.filtered() },
		"control:textView:doCommandBySelector:": func(_, _, _ objc.Object, command objc.Selector) bool {
			return w.filterCommand(command.Name())
		},
		filterAction: func(_, _ objc.Object) { w.filtered() },
		findAction:   func(_, _ objc.Object) { w.focus(w.filter) },
		escapeAction: func(_, _ objc.Object) { w.escape() },
		quitAction:   func(_, _ objc.Object) { w.do(view.Quit{}) },

		pageAction:     func(_, _ objc.Object) { w.turnTo(w.pages.SelectedSegment()) },
		pageItemAction: func(_ objc.Object, item appkit.MenuItem) { w.turnTo(item.Tag()) },
		pauseAction:    func(_, _ objc.Object) { dropDown(w.menuOf(w.model.PauseMenu(), w.owner), w.pause) },
		settingsAction: func(_, _ objc.Object) { dropDown(w.menuOf(w.model.SettingsMenu(), w.owner), w.settings) },

		// These act on what is on screen, whatever newer state is waiting to be drawn.
		itemAction:    func(_ objc.Object, item appkit.MenuItem) { w.request(w.requests[item.Tag()]) },
		welcomeAction: func(_ objc.Object, button appkit.Button) { w.press(w.model.Greeting().Buttons, button) },
		buttonAction: func(_ objc.Object, button appkit.Button) {
			w.readSelection()
			w.press(w.model.Buttons(), button)
		},
		openAction: func(_, _ objc.Object) { w.request(w.model.Open(w.table.ClickedRow())) },
	}
}

func (w *Window) tableMethods() methods {
	return methods{
		"copy:": func(_, _ objc.Object) {
			if text := w.model.SelectedText(); text != "" {
				copyText(text)
			}
		},
		"menuForEvent:": func(_ objc.Object, event appkit.Event) objc.Object {
			row := w.table.RowAtPoint(w.table.ConvertPointFromView(event.LocationInWindow(), nil))
			w.reload(func() { w.model.PointAt(row) })
			if items := w.model.ContextMenu(); len(items) > 0 {
				return w.menuOf(items, w.owner).Object
			}
			return objc.Object{}
		},
	}
}

func (w *Window) press(controls []view.Control, button appkit.Button) {
	if place := button.Tag(); place < len(controls) {
		w.request(controls[place].Request)
	}
}

// request carries out what is the window's own business, and passes on the rest.
func (w *Window) request(request view.Request) {
	switch request := request.(type) {
	case nil:
	case view.Confirm:
		if confirmed(request) {
			w.do(request.Request)
		}
	case view.EndWelcome:
		w.reload(func() { w.model.Welcoming = false })
	default:
		w.do(request)
	}
}

func (w *Window) turnTo(page int) {
	w.reload(func() {
		w.model.SetPage(page)
		w.setColumns(w.model.Columns())
	})
	w.pages.SetSelectedSegment(page)
	w.table.ScrollRowToVisible(0)
}

func (w *Window) filtered() { w.reload(func() { w.model.SetFilter(w.filter.StringValue()) }) }

// filterCommand handles a key that is pressed in the filter, and reports whether it did.
func (w *Window) filterCommand(command string) bool {
	switch command {
	case escapeAction:
		w.escape()
	case "moveDown:", "insertNewline:":
		w.focus(w.table)
		if len(w.model.Selection()) == 0 {
			w.reload(w.model.SelectFirst)
			w.table.ScrollRowToVisible(0)
		}
	default:
		return false
	}
	return true
}

// escape clears the filter, or if that is empty, closes the window. The menu bar takes the key from About too.
func (w *Window) escape() {
	if front := appkit.Application_SharedApplication().KeyWindow(); !front.IsNil() && front.Ptr() != w.window.Ptr() {
		front.PerformClose(nil)
		return
	}
	if w.filter.StringValue() == "" {
		w.window.Close()
		return
	}
	w.filter.SetStringValue("")
	w.filtered()
}

func (w *Window) focus(control objc.Handle) { succeeds(w.window, makeFirstResponder, control) }

func (w *Window) catchUp() { w.reload(func() { w.model.SetState(*w.latest.Load()) }) }

// reload changes the model, and draws it with the selection on the same rows as before.
func (w *Window) reload(change func()) {
	w.readSelection() // the table reports a click only when the button is released
	w.loading = true
	change()
	for i, title := range w.model.Headers() {
		w.columns[i].HeaderCell().SetStringValue(title)
	}
	w.table.HeaderView().SetNeedsDisplay(true)
	w.table.ReloadData()
	selection := foundation.NewMutableIndexSet()
	for _, position := range w.model.Selection() {
		selection.AddIndex(uint(position))
	}
	w.table.SelectRowIndexesByExtendingSelection(selection, false)
	w.loading = false

	title, advice := w.model.Empty()
	status, wrong := w.model.Status()
	setText(w.summary, w.model.Summary())
	setText(w.emptyTitle, title)
	setText(w.emptyAdvice, advice)
	setText(w.status, status)
	w.status.SetTextColor(statusColour(wrong))
	w.pause.SetTitle(w.model.PauseLabel() + " ▾")
	w.drawWelcome(w.model.Greeting())
	w.drawSelection()
}

func (w *Window) readSelection() {
	const notFound = math.MaxInt
	var positions []int
	rows := w.table.SelectedRowIndexes()
	for row := rows.FirstIndex(); row != notFound; row = rows.IndexGreaterThanIndex(row) {
		positions = append(positions, int(row))
	}
	w.model.Select(positions)
}

func (w *Window) drawSelection() {
	drawButtons(w.buttons, w.model.Buttons())
	// Setting the same text again would lose what the user has selected in it.
	if detail := w.model.Detail(); detail != w.detail {
		w.drawDetail(detail, detail.Title != w.detail.Title)
		w.detail = detail
	}
}

// Welcoming is a notifier that shows the first launch's notice in the window. Notifications are seldom allowed by then,
// and it must be seen before anything is reaped.
type Welcoming struct {
	notify.Notifier
	Window *Window
}

// Post shows a notice.
func (n Welcoming) Post(notice view.Notice) error {
	// Posting the welcome too is what makes macOS ask for permission.
	err := n.Notifier.Post(notice)
	if notice.ID == view.WelcomeID && n.Window.showAfter(func() { n.Window.model.Welcoming = true }) == nil {
		return nil
	}
	return err
}
