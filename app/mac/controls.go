//go:build (darwin && cgo) || gnustep

package mac

import (
	"strings"
	"unicode/utf16"
	"unsafe"

	"github.com/progrium/darwinkit/macos/appkit"
	"github.com/progrium/darwinkit/macos/foundation"
	"github.com/progrium/darwinkit/objc"

	"agentreaper/app/view"
)

// The window's own actions. The one for Esc has AppKit's name, so that it is found however the key is routed.
const (
	filterAction = "filterChanged:"
	findAction   = "findInPreview:"
	escapeAction = "cancelOperation:"
	buttonAction = "actOnSelection:"
)

// The layout, in points, at the window's first size. The origin is at the bottom left.
const (
	width, height       = 1060, 600
	topBar, bottomBar   = 44, 68
	detailHeight        = 150
	margin, buttonWidth = 14, 148
	filterWidth         = 240
	fontSize            = 12

	frameName = "Preview"
)

// What a view does when the window is resized.
const (
	stretches = appkit.ViewWidthSizable
	fills     = appkit.ViewWidthSizable | appkit.ViewHeightSizable
	atTop     = appkit.ViewMinYMargin
	atBottom  = appkit.ViewMaxYMargin
	atRight   = appkit.ViewMinXMargin
)

// controls are the window and what is in it.
type controls struct {
	window  appkit.Window
	table   appkit.TableView
	columns map[unsafe.Pointer]int
	filter  appkit.SearchField
	text    appkit.TextView

	summary, status, emptyTitle, emptyAdvice appkit.TextField
	buttons                                  map[*view.Action]appkit.Button
}

func rect(x, y, w, h float64) foundation.Rect {
	return foundation.Rect{Origin: foundation.Point{X: x, Y: y}, Size: foundation.Size{Width: w, Height: h}}
}

// build makes the controls, with owner as their delegate and target.
func (c *controls) build(owner objc.Object) {
	const style = appkit.WindowStyleMaskTitled | appkit.WindowStyleMaskClosable | appkit.WindowStyleMaskResizable
	c.window = appkit.NewWindowWithContentRectStyleMaskBackingDefer(rect(0, 0, width, height), style, appkit.BackingStoreBuffered, false)
	c.window.Retain()
	c.window.SetReleasedWhenClosed(false)
	c.window.SetTitle(view.AppName)
	c.window.SetContentMinSize(foundation.Size{Width: 800, Height: 420})
	c.window.SetCollectionBehavior(appkit.WindowCollectionBehaviorMoveToActiveSpace)
	c.window.SetDelegateObject(owner)

	c.buildBars(owner)
	c.buildTable(owner)
	c.buildDetail()
	app := appkit.Application_SharedApplication()
	app.SetMainMenu(shortcuts(owner))
	// The bundle asks for this, but a bare program could have no window without it.
	succeeds(app, setActivationPolicy, appkit.ApplicationActivationPolicyAccessory)

	c.window.SetInitialFirstResponder(c.table)
	c.window.SetAutorecalculatesKeyViewLoop(true)
	c.window.Center()
	succeeds(c.window, restoreFrame, frameName)
	succeeds(c.window, autosaveFrame, frameName)
	if accessibility.available() {
		tell(c.table, setAccessibilityLabel, "Findings")
		tell(c.filter, setAccessibilityLabel, "Filter findings")
		tell(c.text, setAccessibilityLabel, "Processes of the selection")
	}
}

func (c *controls) add(control appkit.IView, resizing appkit.AutoresizingMaskOptions) {
	control.SetAutoresizingMask(resizing)
	c.window.ContentView().AddSubview(control)
}

func (c *controls) buildBars(owner objc.Object) {
	const barCentre = height - topBar/2
	c.summary = c.addLabel(rect(margin, barCentre-9, width-filterWidth-3*margin, 18), stretches|atTop, appkit.Font_BoldSystemFontOfSize(13))

	c.filter = appkit.NewSearchFieldWithFrame(rect(width-margin-filterWidth, barCentre-11, filterWidth, 22))
	c.filter.SetPlaceholderString("Filter")
	c.filter.SetDelegateObject(owner)
	c.filter.SetTarget(owner) // its clear button sends only the action
	c.filter.SetAction(objc.Sel(filterAction))
	c.add(c.filter, atRight|atTop)

	c.status = c.addLabel(rect(margin, bottomBar-24, width-2*margin, 17), stretches|atBottom, appkit.Font_SystemFontOfSize(fontSize))
	c.buttons = map[*view.Action]appkit.Button{}
	for i := range view.Actions {
		if action := &view.Actions[i]; action.Shortcut != "" {
			c.buttons[action] = c.addButton(float64(len(c.buttons)), action, owner)
		}
	}
}

func (c *controls) addLabel(frame foundation.Rect, resizing appkit.AutoresizingMaskOptions, font appkit.Font) appkit.TextField {
	label := appkit.NewTextFieldWithFrame(frame)
	label.SetEditable(false)
	label.SetSelectable(false)
	label.SetBezeled(false)
	label.SetDrawsBackground(false)
	label.SetFont(font)
	label.SetTextColor(appkit.Color_LabelColor())
	tell(ask[objc.Object](label, controlCell), setLineBreakMode, appkit.LineBreakByTruncatingTail)
	c.add(label, resizing)
	return label
}

// addButton adds the button in a place counted from the right. None is the default, so Return reaps nothing.
func (c *controls) addButton(place float64, action *view.Action, owner objc.Object) appkit.Button {
	const gap = 4
	button := appkit.NewButtonWithFrame(rect(width-margin+gap-(place+1)*(buttonWidth+gap), 8, buttonWidth, 32))
	button.SetBezelStyle(appkit.BezelStyleRounded)
	button.SetTitle(action.Label)
	button.SetToolTip(action.Help + " (⌘" + strings.ToUpper(action.Shortcut) + ")")
	button.SetKeyEquivalent(action.Shortcut)
	button.SetKeyEquivalentModifierMask(appkit.EventModifierFlagCommand)
	button.SetTarget(owner)
	button.SetAction(objc.Sel(buttonAction))
	c.add(button, atRight|atBottom)
	return button
}

// addScrolled adds a scrolling view whose side borders lie just outside the window, which leaves a rule above and below.
func (c *controls) addScrolled(y, h float64, resizing appkit.AutoresizingMaskOptions) appkit.ScrollView {
	scroll := appkit.NewScrollViewWithFrame(rect(-1, y, width+2, h))
	scroll.SetBorderType(appkit.BezelBorder)
	scroll.SetHasVerticalScroller(true)
	scroll.SetAutohidesScrollers(true)
	c.add(scroll, resizing)
	return scroll
}

// buildTable makes a table of cells and not of views, since that is the kind that GNUstep can run too.
func (c *controls) buildTable(owner objc.Object) {
	const bottom = bottomBar + detailHeight - 1
	const tall = height - topBar - bottom
	right, centre := alignments()

	c.table, c.columns = appkit.NewTableViewWithFrame(rect(0, 0, width, tall)), map[unsafe.Pointer]int{}
	for i, spec := range view.Columns() {
		cell := appkit.NewTextFieldCellTextCell("")
		tell(cell, setLineBreakMode, appkit.LineBreakByTruncatingTail)
		column := appkit.NewTableColumnWithIdentifier(appkit.UserInterfaceItemIdentifier(spec.Title))
		column.HeaderCell().SetStringValue(spec.Title)
		if spec.Numeric {
			cell.SetAlignment(right)
			column.HeaderCell().SetAlignment(right)
		} else {
			column.HeaderCell().SetAlignment(appkit.TextAlignmentLeft)
		}
		tell(column, setDataCell, cell)
		column.SetEditable(false)
		column.SetMinWidth(40)
		column.SetWidth(spec.Width)
		c.table.AddTableColumn(column)
		c.columns[column.Ptr()] = i
	}
	c.table.SetRowHeight(16) // a cell sets its text at the top, so the air comes from the spacing
	c.table.SetIntercellSpacing(foundation.Size{Width: 10, Height: 6})
	c.table.SetStyle(appkit.TableViewStyleFullWidth)
	c.table.SetUsesAlternatingRowBackgroundColors(true)
	c.table.SetAllowsMultipleSelection(true)
	c.table.SetAllowsColumnSelection(false)
	c.table.SetAllowsColumnReordering(false)
	c.table.SetColumnAutoresizingStyle(appkit.TableViewLastColumnOnlyAutoresizingStyle)
	c.table.SetDataSourceObject(owner)
	c.table.SetDelegateObject(owner)
	scroll := c.addScrolled(bottom, tall, fills)
	scroll.SetHasHorizontalScroller(true)
	scroll.SetDocumentView(c.table)
	c.table.SizeLastColumnToFit()

	const middle = bottom + tall/2
	c.emptyTitle = c.addLabel(rect(margin, middle, width-2*margin, 24), stretches|atTop|atBottom, appkit.Font_BoldSystemFontOfSize(17))
	c.emptyAdvice = c.addLabel(rect(margin, middle-24, width-2*margin, 18), stretches|atTop|atBottom, appkit.Font_SystemFontOfSize(13))
	for _, label := range []appkit.TextField{c.emptyTitle, c.emptyAdvice} {
		label.SetAlignment(centre)
		label.SetTextColor(appkit.Color_SecondaryLabelColor())
	}
}

func (c *controls) buildDetail() {
	const endless = 1e7
	scroll := c.addScrolled(bottomBar, detailHeight, stretches|atBottom)
	c.text = appkit.NewTextViewWithFrame(foundation.Rect{Size: scroll.ContentSize()})
	c.text.SetEditable(false)
	c.text.SetTextContainerInset(foundation.Size{Width: margin - 3, Height: 8})
	c.text.SetMaxSize(foundation.Size{Width: endless, Height: endless})
	c.text.SetVerticallyResizable(true)
	c.text.SetAutoresizingMask(stretches)
	scroll.SetDocumentView(c.text)
}

func (c *controls) drawDetail(detail view.Detail, fromTop bool) {
	runs := []struct {
		text, after string
		font        appkit.Font
		colour      appkit.Color
	}{
		{detail.Title, "\n", appkit.Font_BoldSystemFontOfSize(13), appkit.Color_LabelColor()},
		{detail.Text, "\n\n", appkit.Font_SystemFontOfSize(fontSize), appkit.Color_SecondaryLabelColor()},
		{detail.Tree, "", appkit.Font_UserFixedPitchFontOfSize(11), appkit.Color_LabelColor()},
	}
	whole := ""
	for i := range runs {
		if run := &runs[i]; run.text != "" {
			run.text += run.after
			whole += run.text
		}
	}
	c.text.SetString(whole)
	var span foundation.Range
	for _, run := range runs {
		span = foundation.Range{Location: span.Location + span.Length, Length: uint64(len(utf16.Encode([]rune(run.text))))}
		if span.Length > 0 {
			c.text.SetFontRange(run.font, span)
			c.text.SetTextColorRange(run.colour, span)
		}
	}
	if fromTop {
		c.text.ScrollPoint(foundation.Point{})
	}
}

// shortcuts is the main menu. An app with no Dock icon never shows one, but gets no editing keys without it.
func shortcuts(owner objc.Object) appkit.Menu {
	keys := appkit.NewMenuWithTitle("Edit")
	keys.AddItemWithTitleActionKeyEquivalent("Undo", objc.Sel("undo:"), "z")
	keys.AddItemWithTitleActionKeyEquivalent("Cut", objc.Sel("cut:"), "x")
	keys.AddItemWithTitleActionKeyEquivalent("Copy", objc.Sel("copy:"), "c")
	keys.AddItemWithTitleActionKeyEquivalent("Paste", objc.Sel("paste:"), "v")
	keys.AddItemWithTitleActionKeyEquivalent("Select All", objc.Sel("selectAll:"), "a")
	keys.AddItemWithTitleActionKeyEquivalent("Close", objc.Sel("performClose:"), "w")
	keys.AddItemWithTitleActionKeyEquivalent("Find", objc.Sel(findAction), "f").SetTarget(owner)
	escape := keys.AddItemWithTitleActionKeyEquivalent("Cancel", objc.Sel(escapeAction), "\x1b")
	escape.SetKeyEquivalentModifierMask(0)
	escape.SetTarget(owner)

	menu := appkit.NewMenuWithTitle(view.AppName)
	menu.AddItemWithTitleActionKeyEquivalent("Edit", objc.Selector{}, "").SetSubmenu(keys)
	return menu
}

// setText shows text, all of which the tooltip has if it is cut short. An empty label is hidden, and so takes no clicks.
func setText(label appkit.TextField, text string) {
	label.SetStringValue(text)
	label.SetToolTip(text)
	label.SetHidden(text == "")
}

func tableFont(heading bool) appkit.Font {
	if heading {
		return appkit.Font_BoldSystemFontOfSize(fontSize)
	}
	return appkit.Font_MonospacedDigitSystemFontOfSizeWeight(fontSize, 0)
}

func statusColour(wrong bool) appkit.Color {
	if wrong {
		return appkit.Color_SystemRedColor()
	}
	return appkit.Color_SecondaryLabelColor()
}
