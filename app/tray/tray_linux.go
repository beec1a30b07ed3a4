package tray

import (
	"cmp"
	"strings"
	"sync/atomic"

	"fyne.io/systray"
	"github.com/godbus/dbus/v5"

	"agentreaper/app/view"
	"agentreaper/assets"
)

// bus is the connection that systray uses. Like systray's own state, it is one to a program.
var bus atomic.Pointer[dbus.Conn]

// Serve shows the tray on the latest connection from Connect, until that is lost. It may then be called again.
// systray itself waits for a panel, and registers with each new one.
func (t *Tray) Serve(shared *dbus.Conn) {
	bus.Store(shared)
	// The title at the start is also the name under which a panel remembers the icon.
	systray.SetTitle(view.AppName)
	setIcon(view.Icon{})
	start, _ := systray.RunWithExternalLoop(nil, nil)
	start()
	t.Run(shared.Context())
}

// Shown reports whether a panel takes tray icons.
func (*Tray) Shown() (shown bool) {
	conn := bus.Load()
	return conn != nil && conn.BusObject().Call("org.freedesktop.DBus.NameHasOwner", 0, "org.kde.StatusNotifierWatcher").Store(&shown) == nil && shown
}

// literal keeps an underscore from marking a mnemonic.
func literal(label string) string { return strings.ReplaceAll(label, "_", "__") }

func setTitle(title string) { systray.SetTitle(cmp.Or(title, view.AppName)) }

func setIcon(icon view.Icon) {
	// systray panics when it cannot announce an icon because the bus has gone. It has stored the icon by then.
	defer func() { _ = recover() }()
	systray.SetIcon(assets.Tray(assets.Look{KillReady: icon.KillReady, NeedsYou: icon.NeedsYou, Paused: icon.Paused, Problem: icon.Problem, Alarm: icon.Alarm}))
}
