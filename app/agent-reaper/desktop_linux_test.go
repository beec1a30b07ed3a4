package main

import (
	"flag"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/godbus/dbus/v5"

	"agentreaper/app/control"
	"agentreaper/scripts/stage"
)

func TestMain(m *testing.M) {
	_ = flag.Set("test.parallel", "20") // these tests mostly wait
	os.Exit(m.Run())
}

const (
	notifications, notificationsPath = "org.freedesktop.Notifications", "/org/freedesktop/Notifications"
	watcher                          = "org.kde.StatusNotifierWatcher"
)

// desktop is a world with a private session bus, on which the test plays the panel and the notification server.
type desktop struct {
	*stage.World
	t    *testing.T
	bus  *stage.Actor
	conn *dbus.Conn
	app  *stage.Actor
	cmd  *exec.Cmd

	registrations, redraws atomic.Int64

	mu     sync.Mutex
	posted []posted
}

// posted is a notification, whose number is its place in the list, from one.
type posted struct {
	number      uint32
	title, body string
	actions     []string
	closed      bool
}

// newDesktop has no bus yet. Its app is only woken by events, unless settings give an interval.
func newDesktop(t *testing.T, settings string) *desktop {
	t.Helper()
	if _, err := exec.LookPath("dbus-daemon"); err != nil {
		t.Skip("this test needs dbus-daemon")
	}
	t.Parallel()
	d := &desktop{World: stage.NewWithAccount(t), t: t}
	if !strings.Contains(settings, "interval") {
		settings = "interval = \"10m\"\n" + settings
	}
	d.Settings(settings)
	return d
}

// fullDesktop has a bus, a panel and a notification server.
func fullDesktop(t *testing.T, settings string) *desktop {
	t.Helper()
	d := newDesktop(t, settings)
	d.startBus()
	d.startPanel()
	return d
}

func (d *desktop) must(err error) {
	d.t.Helper()
	if err != nil {
		d.t.Fatal(err)
	}
}

func (d *desktop) startBus() {
	d.t.Helper()
	config := d.WriteFile("{dir}/bus.conf", `<busconfig><type>session</type><listen>unix:path={dir}/run/bus</listen>
<policy context="default"><allow user="*"/><allow send_destination="*"/><allow receive_sender="*"/><allow own="*"/></policy></busconfig>`)
	cmd := d.Command("dbus-daemon", "--nofork", "--config-file="+config)
	d.bus = d.Background(cmd)
	go func() { _ = cmd.Wait() }()
	d.Until("the bus", func() bool {
		var err error
		d.conn, err = dbus.Connect("unix:path=" + d.Path("{dir}/run/bus"))
		return err == nil
	})
	conn, signals := d.conn, make(chan *dbus.Signal, 1000)
	d.t.Cleanup(func() {
		if d.t.Failed() && d.app != nil {
			root, _ := d.find()
			d.t.Logf("notifications: %+v\nmenu:%s", d.notices(""), outline(root, "\n"))
		}
		_ = conn.Close()
	})
	d.must(conn.AddMatchSignal(dbus.WithMatchPathNamespace("/StatusNotifierItem")))
	conn.Signal(signals)
	go func() {
		for range signals {
			d.redraws.Add(1)
		}
	}()
}

func (d *desktop) startPanel() {
	d.t.Helper()
	d.must(d.conn.Export(panel{d}, "/StatusNotifierWatcher", watcher))
	d.must(d.conn.Export(server{d}, notificationsPath, notifications))
	for _, name := range []string{watcher, notifications} {
		_, err := d.conn.RequestName(name, 0)
		d.must(err)
	}
}

type panel struct{ d *desktop }

func (p panel) RegisterStatusNotifierItem(string) *dbus.Error {
	p.d.registrations.Add(1)
	return nil
}

type server struct{ d *desktop }

func (server) GetCapabilities() ([]string, *dbus.Error) {
	return []string{"actions", "body", "body-markup"}, nil
}

func (s server) Notify(_ string, _ uint32, _, title, body string, actions []string, _ map[string]dbus.Variant, _ int32) (uint32, *dbus.Error) {
	s.d.mu.Lock()
	defer s.d.mu.Unlock()
	number := uint32(len(s.d.posted) + 1)
	s.d.posted = append(s.d.posted, posted{number: number, title: title, body: body, actions: actions})
	return number, nil
}

func (s server) CloseNotification(number uint32) *dbus.Error {
	s.d.mu.Lock()
	defer s.d.mu.Unlock()
	s.d.posted[number-1].closed = true
	return nil
}

// notices are those whose title begins with prefix.
func (d *desktop) notices(prefix string) []posted {
	d.mu.Lock()
	defer d.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(d.posted), func(p posted) bool { return !strings.HasPrefix(p.title, prefix) })
}

func (d *desktop) awaitNotice(prefix string) posted {
	d.t.Helper()
	d.Until("a notification called "+prefix, func() bool { return len(d.notices(prefix)) > 0 })
	return d.notices(prefix)[0]
}

func (d *desktop) press(notice posted, button string) {
	d.t.Helper()
	i := slices.Index(notice.actions, button)
	if i < 0 {
		d.t.Fatalf("no button %q in %v", button, notice)
	}
	d.must(d.conn.Emit(notificationsPath, notifications+".ActionInvoked", notice.number, notice.actions[i&^1]))
}

func (d *desktop) launch() {
	d.t.Helper()
	d.Program("reap")
	d.cmd = d.Command("agent-reaper")
	d.cmd.Stderr = io.Discard
	d.app = d.Background(d.cmd)
	d.Until("the app to answer", func() bool {
		status, err := control.Send(d.Paths().Socket(), control.Ask)
		return err == nil && status.PID == d.app.PID && !status.LastSweep.IsZero()
	})
}

func (d *desktop) send(verb control.Verb) control.Status {
	d.t.Helper()
	status, err := control.Send(d.Paths().Socket(), verb)
	d.must(err)
	return status
}

func (d *desktop) restart() {
	d.t.Helper()
	d.send(control.Quit)
	d.must(d.cmd.Wait())
	d.launch()
}

// awaitSweeps returns once count further sweeps have ended.
func (d *desktop) awaitSweeps(count int) {
	d.t.Helper()
	for range count {
		last := d.send(control.Ask).LastSweep
		d.Until("a sweep", func() bool { return d.send(control.Ask).LastSweep.After(last) })
	}
}

func (d *desktop) awaitGone(roots ...*stage.Actor) {
	d.t.Helper()
	for _, root := range roots {
		d.Until(root.String()+" to be reaped", func() bool { return !slices.ContainsFunc(root.Tree(), (*stage.Actor).Alive) })
	}
}

func (d *desktop) wantAlive(actors ...*stage.Actor) {
	d.t.Helper()
	for _, a := range actors {
		if !a.Alive() {
			d.t.Errorf("%v was killed", a)
		}
	}
}

// orphan starts servers or commands under a Claude Code that is then killed.
func (d *desktop) orphan(children ...*stage.Actor) {
	claude := stage.Claude(children...)
	d.Start(stage.Terminal(claude))
	d.Kill(claude)
}

// node is an item of the menu, as a panel is given it.
type node struct {
	ID         int32
	Properties map[string]dbus.Variant
	Children   []dbus.Variant
}

func outline(item node, indent string) (text string) {
	for _, child := range item.Children {
		var below node
		if child.Store(&below) == nil {
			text += fmt.Sprint(indent, below.Properties["label"].Value(), outline(below, indent+"  "))
		}
	}
	return text
}

func (d *desktop) menu() dbus.BusObject {
	return d.conn.Object(fmt.Sprintf("org.kde.StatusNotifierItem-%d-1", d.app.PID), "/StatusNotifierItem/menu")
}

// find follows a path of labels, each of which is the start of an item's.
func (d *desktop) find(path ...string) (item node, found bool) {
	var revision uint32
	if d.menu().Call("com.canonical.dbusmenu.GetLayout", 0, 0, -1, []string{}).Store(&revision, &item) != nil {
		return item, false
	}
	for _, step := range path {
		if !slices.ContainsFunc(item.Children, func(child dbus.Variant) bool {
			item = node{}
			d.must(child.Store(&item))
			label, _ := item.Properties["label"].Value().(string)
			return strings.HasPrefix(strings.TrimSpace(label), step)
		}) {
			return item, false
		}
	}
	return item, true
}

func (d *desktop) await(path ...string) (item node) {
	d.t.Helper()
	d.Until("the menu to have "+strings.Join(path, " > "), func() (found bool) {
		before := d.redraws.Load()
		item, found = d.find(path...)
		_, drawn := d.find("Quit")
		return found && drawn && d.redraws.Load() == before
	})
	return item
}

func (d *desktop) awaitChecked(want bool, path ...string) {
	d.t.Helper()
	d.Until(fmt.Sprint(path, " to be checked: ", want), func() bool {
		return (d.await(path...).Properties["toggle-state"].Value() == int32(1)) == want
	})
}

func (d *desktop) click(path ...string) {
	d.t.Helper()
	d.event(d.await(path...), "clicked")
}

func (d *desktop) event(item node, name string) {
	d.t.Helper()
	d.must(d.menu().Call("com.canonical.dbusmenu.Event", 0, item.ID, name, dbus.MakeVariant(""), uint32(0)).Err)
}
