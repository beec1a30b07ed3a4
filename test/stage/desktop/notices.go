package desktop

import (
	"slices"
	"strings"
	"time"

	"github.com/godbus/dbus/v5"
)

const notifications, notificationsPath = "org.freedesktop.Notifications", "/org/freedesktop/Notifications"

// Notice is a notification, whose number is its place among all that were posted, from one.
type Notice struct {
	Number      uint32
	Title, Body string
	Actions     []string
	Sound       string
	Closed      bool
}

type server struct{ d *Desktop }

func (server) GetCapabilities() ([]string, *dbus.Error) {
	return []string{"actions", "body", "body-markup"}, nil
}

func (s server) Notify(_ string, _ uint32, _, title, body string, actions []string, hints map[string]dbus.Variant, _ int32) (uint32, *dbus.Error) {
	defer time.Sleep(s.d.Slowness)
	s.d.mu.Lock()
	defer s.d.mu.Unlock()
	number := uint32(len(s.d.posted) + 1)
	sound, _ := hints["sound-name"].Value().(string)
	s.d.posted = append(s.d.posted, Notice{Number: number, Title: title, Body: body, Actions: actions, Sound: sound})
	return number, nil
}

func (s server) CloseNotification(number uint32) *dbus.Error {
	s.d.mu.Lock()
	defer s.d.mu.Unlock()
	s.d.posted[number-1].Closed = true
	return nil
}

// Notices returns those whose title begins with prefix.
func (d *Desktop) Notices(prefix string) []Notice {
	d.mu.Lock()
	defer d.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(d.posted), func(n Notice) bool { return !strings.HasPrefix(n.Title, prefix) })
}

// AwaitNotice returns the first of Notices, once there is one.
func (d *Desktop) AwaitNotice(prefix string) Notice {
	d.t.Helper()
	d.Until("a notification called "+prefix, func() bool { return len(d.Notices(prefix)) > 0 })
	return d.Notices(prefix)[0]
}

// Press presses a notice's button.
func (d *Desktop) Press(notice Notice, button string) {
	d.t.Helper()
	i := slices.Index(notice.Actions, button)
	if i < 0 {
		d.t.Fatalf("no button %q in %v", button, notice)
	}
	d.Must(d.conn.Emit(notificationsPath, notifications+".ActionInvoked", notice.Number, notice.Actions[i&^1]))
}
