package tray

import (
	"sync"
	"time"
	_ "unsafe" // for go:linkname

	"github.com/godbus/dbus/v5"
)

// sharedBus is the connection that dbus.SessionBus returns. systray takes no other, and the library has no way to give
// that one options.
//
//go:linkname sharedBus github.com/godbus/dbus/v5.sessionBus
var sharedBus *dbus.Conn

// Connect connects to the session bus, in the way that Serve needs.
//
// Panels built on libdbusmenu, such as Xfce's and Waybar, ask about a menu in several calls at once, and leave a
// submenu empty if they hear of it before its parent. The library answers in any order, so each call about the menu is
// held until the one before has been answered, and until the menu is whole.
func (t *Tray) Connect() (*dbus.Conn, error) {
	calls := &turns{drawing: &t.drawing}
	conn, err := dbus.ConnectSessionBus(dbus.WithIncomingInterceptor(calls.received), dbus.WithOutgoingInterceptor(calls.sent))
	if err == nil {
		sharedBus = conn
	}
	return conn, err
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
