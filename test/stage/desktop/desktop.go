// Package desktop runs the app in a world with a private session bus, and plays its panel and notification server.
package desktop

import (
	"io"
	"os/exec"
	"sync"
	"sync/atomic"
	"time"

	"github.com/godbus/dbus/v5"

	"agentreaper/app/control"
	"agentreaper/test/stage"
)

// BusProgram must be installed for StartBus.
const BusProgram = "dbus-daemon"

const itemPath, watcher = "/StatusNotifierItem", "org.kde.StatusNotifierWatcher"

// Desktop is a world with an app in it.
type Desktop struct {
	*stage.World
	Bus, App *stage.Actor
	// Redraws counts the signals by which the app tells the panel of a change.
	Registrations, Redraws atomic.Int64
	// Slowness is how long the server takes to confirm a notification that it is showing.
	Slowness time.Duration

	t    stage.T
	conn *dbus.Conn
	cmd  *exec.Cmd

	mu     sync.Mutex
	posted []Notice
}

// In returns a desktop that has no bus yet. The bus needs a world made by NewWithAccount.
func In(t stage.T, w *stage.World) *Desktop { return &Desktop{World: w, t: t} }

// Must fails on an error.
func (d *Desktop) Must(err error) {
	d.t.Helper()
	if err != nil {
		d.t.Fatalf("desktop: %v", err)
	}
}

// StartBus starts a bus where the app looks for one.
func (d *Desktop) StartBus() {
	d.t.Helper()
	config := d.WriteFile("{dir}/bus.conf", `<busconfig><type>session</type><listen>unix:path={dir}/run/bus</listen>
<policy context="default"><allow user="*"/><allow send_destination="*"/><allow receive_sender="*"/><allow own="*"/></policy></busconfig>`)
	cmd := d.Command(BusProgram, "--nofork", "--config-file="+config)
	d.Bus = d.Background(cmd)
	go func() { _ = cmd.Wait() }()
	d.Until("the bus", func() bool {
		var err error
		d.conn, err = dbus.Connect("unix:path=" + d.Path("{dir}/run/bus"))
		return err == nil
	})
	conn, signals := d.conn, make(chan *dbus.Signal, 1000)
	d.t.Cleanup(func() { _ = conn.Close() })
	d.Must(conn.AddMatchSignal(dbus.WithMatchPathNamespace(itemPath)))
	conn.Signal(signals)
	go func() {
		for range signals {
			d.Redraws.Add(1)
		}
	}()
}

// StartPanel puts a panel and a notification server on the bus.
func (d *Desktop) StartPanel() {
	d.t.Helper()
	d.Must(d.conn.Export(panel{d}, "/StatusNotifierWatcher", watcher))
	d.Must(d.conn.Export(server{d}, notificationsPath, notifications))
	for _, name := range []string{watcher, notifications} {
		_, err := d.conn.RequestName(name, 0)
		d.Must(err)
	}
}

type panel struct{ d *Desktop }

func (p panel) RegisterStatusNotifierItem(string) *dbus.Error {
	p.d.Registrations.Add(1)
	return nil
}

// Launch starts the app, and waits for its first sweep.
func (d *Desktop) Launch() {
	d.t.Helper()
	d.Program("reap")
	d.cmd = d.Command("agent-reaper")
	d.cmd.Stderr = io.Discard
	d.App = d.Background(d.cmd)
	d.Until("the app to answer", func() bool {
		status, err := control.Send(d.Paths().Socket(), control.Ask)
		return err == nil && status.PID == d.App.PID && !status.LastSweep.IsZero()
	})
}

// Send makes a request of the app, as reap does.
func (d *Desktop) Send(verb control.Request) control.Status {
	d.t.Helper()
	status, err := control.Send(d.Paths().Socket(), verb)
	d.Must(err)
	return status
}

// Quit ends the app, and waits for it.
func (d *Desktop) Quit() {
	d.t.Helper()
	d.Send(control.Quit)
	d.AwaitExit()
}

// AwaitExit waits for the app to exit, which it must do with status 0.
func (d *Desktop) AwaitExit() {
	d.t.Helper()
	d.Must(d.cmd.Wait())
}

// AwaitSweeps returns once count further sweeps have ended.
func (d *Desktop) AwaitSweeps(count int) {
	d.t.Helper()
	for range count {
		last := d.Send(control.Ask).LastSweep
		d.Until("a sweep", func() bool { return d.Send(control.Ask).LastSweep.After(last) })
	}
}
