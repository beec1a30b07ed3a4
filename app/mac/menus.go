//go:build (darwin && cgo) || gnustep

package mac

import (
	"strconv"

	"github.com/progrium/darwinkit/macos/appkit"
	"github.com/progrium/darwinkit/macos/foundation"
	"github.com/progrium/darwinkit/objc"

	"agentreaper/app/view"
)

// menuBar is shown while the window is open. An item with no target goes to whatever has the keyboard.
func menuBar(owner objc.Object) appkit.Menu {
	bar := appkit.NewMenuWithTitle(view.AppName)
	var menu appkit.Menu
	begin := func(title string) {
		menu = appkit.NewMenuWithTitle(title)
		bar.AddItemWithTitleActionKeyEquivalent(title, objc.Selector{}, "").SetSubmenu(menu)
	}
	standard := func(title, action, key string) appkit.MenuItem {
		return menu.AddItemWithTitleActionKeyEquivalent(title, objc.Sel(action), key)
	}
	own := func(title, action, key string) appkit.MenuItem {
		item := standard(title, action, key)
		item.SetTarget(owner)
		return item
	}
	divide := func() { menu.AddItem(appkit.MenuItem_SeparatorItem()) }

	begin(view.AppName)
	standard("About "+view.AppName, "orderFrontStandardAboutPanel:", "")
	divide()
	own("Settings…", settingsAction, ",")
	divide()
	standard("Hide "+view.AppName, "hide:", "h")
	own("Quit "+view.AppName, quitAction, "q")

	begin("Edit")
	standard("Undo", "undo:", "z")
	divide()
	standard("Cut", "cut:", "x")
	standard("Copy", "copy:", "c")
	standard("Paste", "paste:", "v")
	standard("Select All", "selectAll:", "a")
	divide()
	own("Find", findAction, "f")
	own("Cancel", escapeAction, "\x1b").SetKeyEquivalentModifierMask(0)

	begin("View")
	for page, title := range view.PageTitles() {
		own(title, pageItemAction, strconv.Itoa(page+1)).SetTag(page)
	}

	begin("Window")
	standard("Minimize", "performMiniaturize:", "m")
	standard("Close", "performClose:", "w")
	return bar
}

// popUps makes the menus that open over the window, one at a time.
type popUps struct {
	// requests are those of the latest menu, by the tags of its items. So a click does what the menu showed.
	requests []view.Request
}

func (p *popUps) menuOf(items []view.Item, owner objc.Object) appkit.Menu {
	p.requests = nil
	return p.submenuOf(items, owner)
}

func (p *popUps) submenuOf(items []view.Item, owner objc.Object) appkit.Menu {
	menu := appkit.NewMenuWithTitle("")
	menu.SetAutoenablesItems(false)
	for _, item := range items {
		if item.Divider {
			menu.AddItem(appkit.MenuItem_SeparatorItem())
			continue
		}
		added := menu.AddItemWithTitleActionKeyEquivalent(item.Label, objc.Selector{}, "")
		added.SetEnabled(item.Enabled())
		if item.Checked {
			added.SetState(appkit.ControlStateValueOn)
		}
		if len(item.Items) > 0 {
			added.SetSubmenu(p.submenuOf(item.Items, owner))
			continue
		}
		added.SetTarget(owner)
		added.SetAction(objc.Sel(itemAction))
		added.SetTag(len(p.requests))
		p.requests = append(p.requests, item.Request)
	}
	return menu
}

// dropDown opens a menu below a button, whose coordinates run from the top.
func dropDown(menu appkit.Menu, button appkit.Button) {
	succeeds(menu, popUpMenu, objc.Object{}, foundation.Point{X: 6, Y: button.Bounds().Size.Height}, button)
}

// confirmed puts a question, and waits for the answer. Return does not say yes.
func confirmed(question view.Confirm) bool {
	const firstButton = 1000 // NSAlertFirstButtonReturn
	alert := appkit.NewAlert()
	alert.SetMessageText(question.Title)
	alert.SetInformativeText(question.Text)
	alert.AddButtonWithTitle(question.Button).SetKeyEquivalent("")
	alert.AddButtonWithTitle("Cancel")
	return alert.RunModal() == firstButton
}

func copyText(text string) {
	board := obtain(generalPasteboard)
	ask[int](board, clearPasteboard)
	succeeds(board, setPasteboardString, text, string(appkit.PasteboardTypeString))
}
