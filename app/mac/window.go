//go:build (darwin && cgo) || gnustep

package mac

import (
	"errors"
	"math"
	"sync/atomic"

	"github.com/progrium/darwinkit/macos/appkit"
	"github.com/progrium/darwinkit/macos/foundation"
	"github.com/progrium/darwinkit/objc"

	"agentreaper/app/notify"
	"agentreaper/app/view"
	"agentreaper/engine/report"
)

// Window is the preview window. Its exported methods may be called from any goroutine, and do not block.
type Window struct {
	act     func(report.Action)
	refresh func()
	usable  bool

	latest atomic.Pointer[view.State]
	// open is set while the window is on screen, and stale while a redraw is queued.
	open, stale atomic.Bool

	// The rest belongs to the main thread. Nothing is made until the window is first shown.
	controls
	model  view.Window
	detail view.Detail
	// loading is set while the table is changed from here, so that it is not taken for the user's selecting.
	loading bool
}

// NewWindow returns a closed window. act is given the user's actions, and refresh is called when it opens.
func NewWindow(act func(report.Action), refresh func()) *Window {
	w := &Window{act: act, refresh: refresh, usable: preview.available()}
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
func (w *Window) Show() error { return w.ShowNotice(view.Notice{}) }

// ShowNotice opens the window with a notice below the table.
func (w *Window) ShowNotice(notice view.Notice) error {
	if !w.usable {
		return errors.New("this system cannot show the preview window: run `reap preview` in a terminal")
	}
	onMainThread(func() {
		w.model.Notice = notice
		w.show()
	})
	return nil
}

func (w *Window) show() {
	if w.window.IsNil() {
		w.build(newObject(w.methods()))
	}
	w.open.Store(true)
	w.catchUp()
	app := appkit.Application_SharedApplication()
	app.Unhide(nil)
	app.ActivateIgnoringOtherApps(true)
	w.window.MakeKeyAndOrderFront(nil)
	// From macOS 14, the system may decline to activate the app.
	w.window.OrderFrontRegardless()
	w.refresh()
}

func (w *Window) closed() {
	w.open.Store(false)
	w.filter.SetStringValue("")
	w.reload(func() { w.model = view.Window{} })
	w.focus(w.table)
	// An app with no Dock icon would otherwise keep the keyboard. It hides only once the window has gone, or unhiding
	// would bring that back.
	onMainThread(func() {
		if !w.open.Load() {
			appkit.Application_SharedApplication().Hide(nil)
		}
	})
}

// methods are what AppKit calls: the table's data source, the delegates, and the targets of buttons and shortcuts.
func (w *Window) methods() methods {
	return methods{
		"numberOfRowsInTableView:": func(_, _ objc.Object) int { return len(w.model.Lines()) },
		"tableView:objectValueForTableColumn:row:": func(_, _ objc.Object, column appkit.TableColumn, row int) string {
			return w.cell(column, row)
		},
		"tableView:isGroupRow:":      func(_, _ objc.Object, row int) bool { return w.model.Line(row).Row == nil },
		"tableView:shouldSelectRow:": func(_, _ objc.Object, row int) bool { return w.model.Line(row).Row != nil },
		"tableView:willDisplayCell:forTableColumn:row:": func(_, _ objc.Object, cell appkit.Cell, _ objc.Object, row int) {
			cell.SetFont(tableFont(w.model.Line(row).Row == nil))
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
		buttonAction: func(_, button objc.Object) { w.do(button) },
	}
}

func (w *Window) cell(column appkit.TableColumn, row int) string {
	index := 0 // AppKit names no column for a heading that spans them all
	if !column.IsNil() {
		index = w.columns[column.Ptr()]
	}
	if cells := w.model.Line(row).Cells; index < len(cells) {
		return cells[index]
	}
	return ""
}

// do acts on what is on screen, whatever newer state is waiting to be drawn.
func (w *Window) do(clicked objc.Object) {
	w.readSelection()
	for action, button := range w.buttons {
		if act := w.model.Choice(action).Act(); button.Ptr() == clicked.Ptr() && len(act.Targets) > 0 {
			w.act(report.Action(act))
		}
	}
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
			const firstFinding = 1 // below its heading
			w.reload(func() { w.model.Select([]int{firstFinding}) })
			w.table.ScrollRowToVisible(0)
		}
	default:
		return false
	}
	return true
}

// escape clears the filter, or if that is empty, closes the window.
func (w *Window) escape() {
	if w.filter.StringValue() == "" {
		w.window.Close()
		return
	}
	w.filter.SetStringValue("")
	w.filtered()
}

func (w *Window) focus(control objc.Handle) { succeeds(w.window, makeFirstResponder, control) }

func (w *Window) catchUp() { w.reload(func() { w.model.SetState(*w.latest.Load()) }) }

// reload changes the model, and draws it with the selection on the same findings as before.
func (w *Window) reload(change func()) {
	w.readSelection() // the table reports a click only when the button is released
	change()
	w.loading = true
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
	for action, button := range w.buttons {
		button.SetEnabled(len(w.model.Choice(action).Findings) > 0)
	}
	// Setting the same text again would lose what the user has selected in it.
	if detail := w.model.Detail(); detail != w.detail {
		w.drawDetail(detail, detail.Title != w.detail.Title)
		w.detail = detail
	}
}

// Welcoming is a notifier that shows the first launch's notice in the window if it cannot be posted. That is the usual
// case, as permission has not been given yet, and the notice must be seen before anything is reaped.
type Welcoming struct {
	notify.Notifier
	Window *Window
}

// Post shows a notice.
func (n Welcoming) Post(notice view.Notice) error {
	err := n.Notifier.Post(notice)
	if err != nil && notice.ID == view.WelcomeID {
		return n.Window.ShowNotice(notice)
	}
	return err
}
