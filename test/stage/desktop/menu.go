package desktop

import (
	"fmt"
	"slices"
	"strings"

	"github.com/godbus/dbus/v5"
)

// Item is an item of the menu, as a panel is given it. The zero Item is the menu itself.
type Item struct {
	ID         int32
	Properties map[string]dbus.Variant
	Children   []dbus.Variant
}

func (d *Desktop) object(path dbus.ObjectPath) dbus.BusObject {
	return d.conn.Object(fmt.Sprintf("org.kde.StatusNotifierItem-%d-1", d.App.PID), path)
}

// Menu is the object that a panel asks about the menu.
func (d *Desktop) Menu() dbus.BusObject { return d.object(itemPath + "/menu") }

// Outline lists the labels of the whole menu, one to a line.
func (d *Desktop) Outline() string {
	root, _ := d.Find()
	return outline(root, "\n")
}

func outline(item Item, indent string) (text string) {
	for _, child := range item.Children {
		var below Item
		if child.Store(&below) == nil && below.Properties["visible"].Value() != false {
			text += fmt.Sprint(indent, below.Properties["label"].Value(), outline(below, indent+"  "))
		}
	}
	return text
}

// Title returns the text beside the icon.
func (d *Desktop) Title() (title string) {
	d.t.Helper()
	d.Must(d.object(itemPath).StoreProperty("org.kde.StatusNotifierItem.Title", &title))
	return title
}

// Find follows a path of labels, each of which is the start of an item's.
func (d *Desktop) Find(path ...string) (item Item, found bool) {
	var revision uint32
	if d.Menu().Call("com.canonical.dbusmenu.GetLayout", 0, 0, -1, []string{}).Store(&revision, &item) != nil {
		return item, false
	}
	for _, step := range path {
		if !slices.ContainsFunc(item.Children, func(child dbus.Variant) bool {
			item = Item{}
			d.Must(child.Store(&item))
			label, _ := item.Properties["label"].Value().(string)
			return strings.HasPrefix(strings.TrimSpace(label), step)
		}) {
			return item, false
		}
	}
	return item, true
}

// AwaitItem returns the item at path, once the menu has it and is drawn to its end.
func (d *Desktop) AwaitItem(path ...string) (item Item) {
	d.t.Helper()
	d.Until("the menu to have "+strings.Join(path, " > "), func() (found bool) {
		before := d.Redraws.Load()
		item, found = d.Find(path...)
		_, drawn := d.Find("Quit")
		return found && drawn && d.Redraws.Load() == before
	})
	return item
}

// AwaitChecked waits for the item at path to have a tick, or none.
func (d *Desktop) AwaitChecked(want bool, path ...string) {
	d.t.Helper()
	d.Until(fmt.Sprint(path, " to be checked: ", want), func() bool {
		return (d.AwaitItem(path...).Properties["toggle-state"].Value() == int32(1)) == want
	})
}

// Click clicks the item at path.
func (d *Desktop) Click(path ...string) {
	d.t.Helper()
	d.Event(d.AwaitItem(path...), "clicked")
}

// Event tells the app that an item was "clicked" or "opened".
func (d *Desktop) Event(item Item, name string) {
	d.t.Helper()
	d.Must(d.Menu().Call("com.canonical.dbusmenu.Event", 0, item.ID, name, dbus.MakeVariant(""), uint32(0)).Err)
}
