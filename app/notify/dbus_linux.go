package notify

import (
	"bytes"
	"context"
	"errors"
	"image"
	"image/draw"
	"image/png"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/godbus/dbus/v5"

	"agentreaper/app/view"
	"agentreaper/assets"
)

const (
	service     = "org.freedesktop.Notifications"
	servicePath = "/org/freedesktop/Notifications"
	// defaultAction is the key of a click on the notice itself.
	defaultAction = "default"
)

// How long the server may take to answer.
const (
	// askPatience fits in the wait of a `reap` command.
	askPatience = 3 * time.Second
	// findPatience is less than retry, so that tries at a server that hangs never pile up.
	findPatience = 8 * time.Second
	// postPatience is the custom on D-Bus. Without the answer, a notice's buttons do nothing and it cannot be withdrawn.
	postPatience = 25 * time.Second
)

// DBus is the desktop's notification server.
type DBus struct {
	answer func(Answer)
	conn   atomic.Pointer[dbus.Conn]

	// mu is held while a notice is posted, so that a click on it waits for its receipt.
	mu    sync.Mutex
	shown map[string]receipt // by the notice's ID
}

// receipt is a server's number for a notice. The next server counts from one again, so the number alone names nothing.
type receipt struct {
	server string
	number uint32
}

// NewDBus returns a notifier that passes clicks to answer. It is unavailable until it is attached to a bus.
func NewDBus(answer func(Answer)) *DBus { return &DBus{answer: answer} }

// Attach makes the notifier use conn, until that is lost.
func (d *DBus) Attach(conn *dbus.Conn) {
	if conn.AddMatchSignal(dbus.WithMatchObjectPath(servicePath), dbus.WithMatchMember("ActionInvoked")) != nil {
		return
	}
	signals := make(chan *dbus.Signal, 16)
	conn.Signal(signals)
	d.mu.Lock()
	d.conn.Store(conn)
	d.shown = map[string]receipt{}
	d.mu.Unlock()
	go func() {
		for signal := range signals {
			d.receive(signal)
		}
	}()
}

func (d *DBus) receive(signal *dbus.Signal) {
	clicked, button := receipt{server: signal.Sender}, ""
	if signal.Name != service+".ActionInvoked" || dbus.Store(signal.Body, &clicked.number, &button) != nil {
		return
	}
	if button == defaultAction {
		button = ""
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	for id, shown := range d.shown {
		if shown == clicked {
			d.answer(Answer{Notice: id, Button: button})
		}
	}
}

// server finds the notification server, which the bus may start for this, and asks what it can do.
func (d *DBus) server(patience time.Duration) (server dbus.BusObject, abilities []string, err error) {
	conn := d.conn.Load()
	if conn == nil || !conn.Connected() {
		return nil, nil, ErrUnavailable
	}
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	var owner string
	if conn.Object(service, servicePath).CallWithContext(ctx, service+".GetCapabilities", 0).Store(&abilities) != nil ||
		conn.BusObject().CallWithContext(ctx, "org.freedesktop.DBus.GetNameOwner", 0, service).Store(&owner) != nil {
		return nil, nil, ErrUnavailable
	}
	return conn.Object(owner, servicePath), abilities, nil
}

// Post shows a notice. If the server refuses it, the plain kind is tried.
func (d *DBus) Post(notice view.Notice) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	server, abilities, err := d.server(findPatience)
	if err != nil {
		return err
	}
	body, actions := withoutButtons(notice), []string{}
	if slices.Contains(abilities, "actions") {
		body, actions = notice.Body, []string{defaultAction, ""} // with a label, some servers make it a button
		for _, button := range notice.Buttons {
			actions = append(actions, button.Label, button.Label)
		}
	}
	text := func(plain string) string { return plain }
	if slices.Contains(abilities, "body-markup") {
		text = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;").Replace
	}
	const low, normal, serversChoice = byte(0), byte(1), int32(-1)
	urgency := normal
	if notice.Quiet {
		urgency = low
	}
	hints := map[string]dbus.Variant{
		"urgency": dbus.MakeVariant(urgency), "suppress-sound": dbus.MakeVariant(notice.Quiet), "desktop-entry": dbus.MakeVariant("agent-reaper"),
		"image-data": dbus.MakeVariant(icon()),
	}
	if notice.Sounds {
		hints["sound-name"] = dbus.MakeVariant("message-new-instant")
	}
	shown := d.shown[notice.ID]
	if shown.server != server.Destination() {
		shown = receipt{server: server.Destination()}
	}
	ctx, cancel := context.WithTimeout(context.Background(), postPatience)
	defer cancel()
	err = server.CallWithContext(ctx, service+".Notify", 0,
		view.AppName, shown.number, "", notice.Title, text(body), actions, hints, serversChoice).Store(&shown.number)
	if errors.Is(err, context.DeadlineExceeded) {
		return nil // it has been sent, and may yet be shown
	}
	if err != nil {
		notice.Body = text(notice.Body)
		return Plain{}.Post(notice)
	}
	d.shown[notice.ID] = shown
	return nil
}

// Withdraw takes back a notice.
func (d *DBus) Withdraw(id string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if shown, is := d.shown[id]; is {
		delete(d.shown, id)
		d.conn.Load().Object(shown.server, servicePath).Call(service+".CloseNotification", dbus.FlagNoReplyExpected, shown.number)
	}
}

// Permission is granted wherever there is a server.
func (d *DBus) Permission() Permission {
	if _, _, err := d.server(askPatience); err != nil {
		return Unavailable
	}
	return Granted
}

// pixmap is an image as the hint image-data takes it.
type pixmap struct {
	Width, Height, Stride   int32
	HasAlpha                bool
	BitsPerSample, Channels int32
	Pixels                  []byte
}

// icon goes with each notice, since no icon theme has it until the app is installed.
var icon = sync.OnceValue(func() pixmap {
	const size = 48
	pixels := image.NewNRGBA(image.Rect(0, 0, size, size))
	if drawn, err := png.Decode(bytes.NewReader(assets.AppIcon(size))); err == nil {
		draw.Draw(pixels, pixels.Rect, drawn, image.Point{}, draw.Src)
	}
	return pixmap{size, size, int32(pixels.Stride), true, 8, 4, pixels.Pix}
})
