package tray

import (
	"errors"
	"sync"
	"time"

	"github.com/godbus/dbus/v5"
)

// Connect connects to the session bus, in the way that Serve needs.
//
// Panels built on libdbusmenu, such as Xfce's and Waybar, ask about a menu in several calls at once, and leave a
// submenu empty if they hear of it before its parent. The library answers in any order, so each call about the menu is
// held until the one before has been answered, and until the menu is whole.
func (t *Tray) Connect() (*dbus.Conn, error) {
	// systray takes no connection but the shared one, which cannot be made with options. They are applied afterwards,
	// once a round trip has left it with nothing to read: it has no subscription yet, and serves nothing.
	conn, err := dbus.SessionBus()
	if err != nil {
		return nil, err
	}
	calls := &turns{drawing: &t.drawing}
	err = errors.Join(conn.BusObject().Call("org.freedesktop.DBus.GetId", 0).Err,
		dbus.WithIncomingInterceptor(calls.received)(conn), dbus.WithOutgoingInterceptor(calls.sent)(conn))
	if err != nil {
		return nil, errors.Join(err, conn.Close())
	}
	return conn, nil
}

// turns lets calls about the menu through one at a time.
type turns struct {
	drawing *sync.Mutex

	mu       sync.Mutex
	caller   string
	serial   uint32
	answered chan struct{} // nil unless a call is being answered
}

func (t *turns) received(message *dbus.Message) {
	if message.Type != dbus.TypeMethodCall || message.Flags&dbus.FlagNoReplyExpected != 0 ||
		message.Headers[dbus.FieldInterface].Value() != "com.canonical.dbusmenu" {
		return
	}
	t.mu.Lock()
	earlier := t.answered
	t.mu.Unlock()
	if earlier != nil {
		select {
		case <-earlier:
		case <-time.After(time.Second):
		}
	}
	t.drawing.Lock()
	defer t.drawing.Unlock()
	t.mu.Lock()
	defer t.mu.Unlock()
	t.caller, _ = message.Headers[dbus.FieldSender].Value().(string)
	t.serial, t.answered = message.Serial(), make(chan struct{})
}

func (t *turns) sent(message *dbus.Message) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.answered != nil && message.Headers[dbus.FieldReplySerial].Value() == t.serial &&
		message.Headers[dbus.FieldDestination].Value() == t.caller {
		close(t.answered)
		t.answered = nil
	}
}
