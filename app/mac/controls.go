//go:build (darwin && cgo) || gnustep

package mac

import (
	"slices"
	"unicode/utf16"

	"github.com/progrium/darwinkit/macos/appkit"
	"github.com/progrium/darwinkit/macos/foundation"
	"github.com/progrium/darwinkit/objc"

	"agentreaper/app/view"
)

// The window's own actions. The one for Esc has AppKit's name, so that it is found however the key is routed.
const (
	filterAction   = "filterChanged:"
	findAction     = "findInPreview:"
	escapeAction   = "cancelOperation:"
	buttonAction   = "actOnSelection:"
	welcomeAction  = "actOnWelcome:"
	itemAction     = "chooseItem:"
	openAction     = "openRow:"
	pageAction     = "choosePage:"
	pageItemAction = "choosePageItem:"
	pauseAction    = "showPauses:"
	settingsAction = "showSettings:"
	quitAction     = "quitApp:"
)

// The layout, in points, at the window's first size. The origin is at the bottom left.
const (
	width, height                          = 1100, 640
	topBar, bottomBar                      = 48, 68
	detailHeight, welcomeHeight            = 140, 124
	tableBottom                            = bottomBar + detailHeight - 1
	margin, buttonWidth, buttonHeight, gap = 14, 148, 32, 4
	filterWidth, pageWidth, menuWidth      = 200, 84, 104
	fontSize                               = 12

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
	owner           objc.Object // their delegate and target
	window          appkit.Window
	pages           appkit.SegmentedControl
	pause, settings appkit.Button
	filter          appkit.SearchField
	scroll          appkit.ScrollView
	table           appkit.TableView
	// columns are from left to right.
	columns []appkit.TableColumn
	text    appkit.TextView

	summary, status, emptyTitle, emptyAdvice appkit.TextField
	welcomeTitle, welcomeText                appkit.TextField
	// buttons and welcomeButtons have their places for tags.
	buttons, welcomeButtons []appkit.Button
}

func rect(x, y, w, h float64) foundation.Rect {
	return foundation.Rect{Origin: foundation.Point{X: x, Y: y}, Size: foundation.Size{Width: w, Height: h}}
}

// build makes the controls. The table is given tableMethods, on top of its own.
func (c *controls) build(owner objc.Object, tableMethods methods) {
	const style = appkit.WindowStyleMaskTitled | appkit.WindowStyleMaskClosable | appkit.WindowStyleMaskMiniaturizable | appkit.WindowStyleMaskResizable
	c.owner = owner
	c.window = appkit.NewWindowWithContentRectStyleMaskBackingDefer(rect(0, 0, width, height), style, appkit.BackingStoreBuffered, false)
	c.window.Retain()
	c.window.SetReleasedWhenClosed(false)
	c.window.SetTitle(view.AppName)
	c.window.SetContentMinSize(foundation.Size{Width: 940, Height: 480})
	c.window.SetCollectionBehavior(appkit.WindowCollectionBehaviorMoveToActiveSpace)
	c.window.SetDelegateObject(owner)

	c.buildTopBar()
	c.buildWelcome()
	c.buildTable(tableMethods)
	c.buildDetail()
	c.buildBottomBar()
	appkit.Application_SharedApplication().SetMainMenu(menuBar(owner))

	c.window.SetInitialFirstResponder(c.table)
	c.window.SetAutorecalculatesKeyViewLoop(true)
	c.window.Center()
	succeeds(c.window, restoreFrame, frameName)
	succeeds(c.window, autosaveFrame, frameName)
	if accessibility.available() {
		tell(c.pages, setAccessibilityLabel, "View")
		tell(c.table, setAccessibilityLabel, "Rows of the view")
		tell(c.filter, setAccessibilityLabel, "Filter")
		tell(c.text, setAccessibilityLabel, "Details of the selection")
	}
}

func (c *controls) add(control appkit.IView, resizing appkit.AutoresizingMaskOptions) {
	control.SetAutoresizingMask(resizing)
	c.window.ContentView().AddSubview(control)
}

func (c *controls) buildTopBar() {
	const centre = height - topBar/2
	titles := view.PageTitles()
	c.pages = appkit.NewSegmentedControlWithFrame(rect(margin, centre-12, float64(len(titles))*pageWidth+8, 24))
	c.pages.SetSegmentCount(len(titles))
	for page, title := range titles {
		c.pages.SetLabelForSegment(title, page)
		c.pages.SetWidthForSegment(pageWidth, page)
	}
	c.pages.SetTarget(c.owner)
	c.pages.SetAction(objc.Sel(pageAction))
	c.add(c.pages, atTop)

	const filterLeft = width - margin - filterWidth
	c.filter = appkit.NewSearchFieldWithFrame(rect(filterLeft, centre-11, filterWidth, 22))
	c.filter.SetPlaceholderString("Filter")
	c.filter.SetDelegateObject(c.owner)
	c.filter.SetTarget(c.owner) // its clear button sends only the action
	c.filter.SetAction(objc.Sel(filterAction))
	c.add(c.filter, atRight|atTop)

	const settingsLeft, bottom = filterLeft - 2*gap - menuWidth, centre - buttonHeight/2
	c.pause = c.addButton(rect(settingsLeft-gap-menuWidth, bottom, menuWidth, buttonHeight), atRight|atTop, pauseAction)
	c.settings = c.addButton(rect(settingsLeft, bottom, menuWidth, buttonHeight), atRight|atTop, settingsAction)
	c.settings.SetTitle("Settings ▾")
}

func (c *controls) buildWelcome() {
	const top = height - topBar
	c.welcomeTitle = c.addLabel(rect(margin, top-28, width-2*margin, 24), stretches|atTop, appkit.Font_BoldSystemFontOfSize(17))
	c.welcomeText = c.addLabel(rect(margin, top-82, width-2*margin, 52), stretches|atTop, appkit.Font_SystemFontOfSize(13))
	tell(ask[objc.Object](c.welcomeText, controlCell), setLineBreakMode, appkit.LineBreakByWordWrapping)
	for place := range view.WelcomeButtons {
		frame := rect(margin-gap+float64(place)*(buttonWidth+gap), top-welcomeHeight+8, buttonWidth, buttonHeight)
		c.welcomeButtons = append(c.welcomeButtons, c.addButton(frame, atTop, welcomeAction))
		c.welcomeButtons[place].SetTag(place)
	}
}

func (c *controls) buildBottomBar() {
	const line, half = bottomBar - 24, 450
	right, _ := alignments()
	c.summary = c.addLabel(rect(margin, line, half, 17), atBottom, appkit.Font_BoldSystemFontOfSize(fontSize))
	c.status = c.addLabel(rect(margin+half, line, width-half-2*margin, 17), stretches|atBottom, appkit.Font_SystemFontOfSize(fontSize))
	c.status.SetAlignment(right)
	for place := range view.MostButtons {
		frame := rect(width-margin+gap-float64(place+1)*(buttonWidth+gap), 8, buttonWidth, buttonHeight)
		c.buttons = append(c.buttons, c.addButton(frame, atRight|atBottom, buttonAction))
		c.buttons[place].SetTag(place)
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

// addButton adds a button with no title. None is the default, so Return reaps nothing.
func (c *controls) addButton(frame foundation.Rect, resizing appkit.AutoresizingMaskOptions, action string) appkit.Button {
	button := appkit.NewButtonWithFrame(frame)
	button.SetBezelStyle(appkit.BezelStyleRounded)
	button.SetKeyEquivalentModifierMask(appkit.EventModifierFlagCommand)
	button.SetTarget(c.owner)
	button.SetAction(objc.Sel(action))
	c.add(button, resizing)
	return button
}

// drawButtons hides the buttons for which there is no control.
func drawButtons(buttons []appkit.Button, shown []view.Control) {
	for place, button := range buttons {
		var control view.Control
		if place < len(shown) {
			control = shown[place]
		}
		button.SetHidden(control.Label == "")
		button.SetEnabled(control.Request != nil)
		button.SetTitle(control.Label)
		button.SetToolTip(control.Help)
		button.SetKeyEquivalent(control.Shortcut)
	}
}

// drawWelcome takes the room for a welcome from the top of the table, or gives it back.
func (c *controls) drawWelcome(welcome view.Greeting) {
	setText(c.welcomeTitle, welcome.Title)
	setText(c.welcomeText, welcome.Text)
	drawButtons(c.welcomeButtons, welcome.Buttons)
	size := c.scroll.Frame().Size
	size.Height = c.window.ContentView().Bounds().Size.Height - topBar - tableBottom
	if welcome.Title != "" {
		size.Height -= welcomeHeight
	}
	if size != c.scroll.Frame().Size {
		c.scroll.SetFrameSize(size)
		c.window.ContentView().SetNeedsDisplay(true)
	}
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
func (c *controls) buildTable(tableMethods methods) {
	const tall = height - topBar - tableBottom
	_, centre := alignments()
	table := ask[objc.Object](ask[objc.Object](newClass("NSTableView", tableMethods), allocate), initWithFrame, rect(0, 0, width, tall))
	c.table = appkit.TableViewFrom(table.Ptr())
	c.table.SetRowHeight(16) // a cell sets its text at the top, so the air comes from the spacing
	c.table.SetIntercellSpacing(foundation.Size{Width: 10, Height: 6})
	c.table.SetStyle(appkit.TableViewStyleFullWidth)
	c.table.SetUsesAlternatingRowBackgroundColors(true)
	c.table.SetAllowsMultipleSelection(true)
	c.table.SetAllowsColumnSelection(false)
	c.table.SetAllowsColumnReordering(false)
	c.table.SetColumnAutoresizingStyle(appkit.TableViewLastColumnOnlyAutoresizingStyle)
	c.table.SetDataSourceObject(c.owner)
	c.table.SetDelegateObject(c.owner)
	c.table.SetTarget(c.owner)
	c.table.SetDoubleAction(objc.Sel(openAction))
	c.scroll = c.addScrolled(tableBottom, tall, fills)
	c.scroll.SetHasHorizontalScroller(true)
	c.scroll.SetDocumentView(c.table)

	const middle = tableBottom + (tall-welcomeHeight/2)/2
	c.emptyTitle = c.addLabel(rect(margin, middle, width-2*margin, 24), stretches|atTop|atBottom, appkit.Font_BoldSystemFontOfSize(17))
	c.emptyAdvice = c.addLabel(rect(margin, middle-24, width-2*margin, 18), stretches|atTop|atBottom, appkit.Font_SystemFontOfSize(13))
	for _, label := range []appkit.TextField{c.emptyTitle, c.emptyAdvice} {
		label.SetAlignment(centre)
		label.SetTextColor(appkit.Color_SecondaryLabelColor())
	}
}

// setColumns replaces the table's columns.
func (c *controls) setColumns(specs []view.Column) {
	right, _ := alignments()
	for _, column := range c.columns {
		c.table.RemoveTableColumn(column)
	}
	c.columns = nil
	for _, spec := range specs {
		alignment := appkit.TextAlignmentLeft
		if spec.Numeric {
			alignment = right
		}
		cell := appkit.NewTextFieldCellTextCell("")
		cell.SetAlignment(alignment)
		tell(cell, setLineBreakMode, appkit.LineBreakByTruncatingTail)
		column := appkit.NewTableColumnWithIdentifier(appkit.UserInterfaceItemIdentifier(spec.Title))
		column.HeaderCell().SetAlignment(alignment)
		tell(column, setDataCell, cell)
		column.SetEditable(false)
		column.SetMinWidth(40)
		column.SetWidth(spec.Width)
		c.columns = append(c.columns, column)
		c.table.AddTableColumn(column)
	}
	c.table.SizeLastColumnToFit()
}

// indexOf is a column's place. AppKit names no column for a heading that spans them all, which counts as the first.
func (c *controls) indexOf(column objc.Object) int {
	return max(0, slices.IndexFunc(c.columns, func(other appkit.TableColumn) bool { return other.Ptr() == column.Ptr() }))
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

// setText shows text, all of which the tooltip has if it is cut short. An empty label is hidden, and so takes no clicks.
func setText(label appkit.TextField, text string) {
	label.SetStringValue(text)
	label.SetToolTip(text)
	label.SetHidden(text == "")
}

func tableFont(strong bool) appkit.Font {
	if strong {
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
