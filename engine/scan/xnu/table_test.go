package xnu_test

import (
	"errors"
	"maps"
	"reflect"
	"syscall"
	"testing"
	"time"

	"pgregory.net/rapid"

	"agentreaper/engine/proc"
	"agentreaper/engine/scan/xnu"
	"agentreaper/engine/scan/xnu/xnutest"
)

const user, node = 501, "/opt/homebrew/bin/node"

func table(t rapid.TB, reader *xnu.Reader, fresh bool) map[int]*proc.Process {
	t.Helper()
	rows, err := reader.Table(fresh)
	if err != nil {
		t.Fatal(err)
	}
	byPID := map[int]*proc.Process{}
	for _, p := range rows {
		byPID[p.PID] = p
	}
	return byPID
}

// read returns p's row with one detail filled in.
func read(t *testing.T, mac *xnutest.Mac, p *xnutest.Process, detail func(*xnu.Reader, *proc.Process) error) *proc.Process {
	t.Helper()
	reader := mac.Reader()
	row := table(t, reader, true)[p.PID]
	if err := detail(reader, row); err != nil {
		t.Fatal(err)
	}
	return row
}

func TestTableRows(t *testing.T) {
	mac := xnutest.New(user)
	login := mac.Job("/Applications/Terminal").Start("/usr/bin/login").TakeTerminal(xnutest.Device("/dev/ttys004", 16<<24|4))
	job := login.Start("/usr/local/bin/a-name-of-over-sixteen-bytes")
	login.UID, job.Group, job.Stopped = 0, job.PID, true
	ended := job.Fork()
	ended.Zombie = true

	rows := table(t, mac.Reader(), false)
	want := &proc.Process{
		ID: job.ID(), Parent: login.PID, Group: job.PID, Session: login.PID, UID: user, Name: "a-name-of-over-s",
		TTY: 16<<24 | 4, Started: job.Started, Stopped: true,
	}
	if !reflect.DeepEqual(rows[job.PID], want) {
		t.Errorf("got %+v, want %+v", rows[job.PID], want)
	}
	if rows[login.PID].UID != 0 || !rows[ended.PID].Zombie || rows[1].TTY != 0 || rows[0] != nil {
		t.Errorf("login %+v, zombie %+v, launchd %+v, kernel %+v", rows[login.PID], rows[ended.PID], rows[1], rows[0])
	}
}

func TestTableCallsFollowChange(t *testing.T) {
	mac := xnutest.New(user)
	const apps = 500
	var app *xnutest.Process
	for range apps {
		app = mac.Job("/Applications/App")
		app.Fork().Fork().Fork()
	}
	reader := mac.Reader()
	expect := func(what string, fresh bool, want map[string]int) {
		t.Helper()
		table(t, reader, fresh)
		if got := mac.Calls(); !maps.Equal(got, want) {
			t.Errorf("%s: got %v, want %v", what, got, want)
		}
	}
	expect("first, with a buffer to grow", false, map[string]int{"kern.proc.all": 2, "proc_pidinfo": 4*apps + 1, "getsid": apps})
	expect("quiet", false, map[string]int{"kern.proc.all": 1})
	app.Fork()
	app.Fork().Setsid()
	expect("new in known groups", false, map[string]int{"kern.proc.all": 1, "proc_pidinfo": 2})
	mac.Job("/Applications/New").Fork()
	expect("a new group", false, map[string]int{"kern.proc.all": 1, "proc_pidinfo": 2, "getsid": 1})
	expect("fresh", true, map[string]int{"kern.proc.all": 1, "getsid": apps + 1})
}

func TestRememberedSessionsAreTheKernels(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		mac := xnutest.New(user)
		reader, living := mac.Reader(), []*xnutest.Process{mac.Job(node)}
		for range 30 {
			i := rapid.IntRange(0, len(living)-1).Draw(t, "who")
			p := living[i]
			switch rapid.IntRange(0, 4).Draw(t, "what") {
			case 0, 1:
				living = append(living, p.Fork())
			case 2:
				if p.Group != p.PID {
					p.Setsid()
				}
			case 3:
				p.Group = p.PID
			case 4:
				p.Exit()
				living[i] = mac.Job(node)
			}
			for pid, row := range table(t, reader, false) {
				if want, _ := mac.Getsid(pid); row.Session != want {
					t.Fatalf("process %d is in session %d, not %d", pid, want, row.Session)
				}
			}
		}
	})
}

func TestChangesWhileSessionsAreRead(t *testing.T) {
	mac := xnutest.New(user)
	stays := mac.Job(node)
	detaches, ends := stays.Fork(), stays.Fork()
	mac.Intercept = func(call string, pid int) error {
		switch {
		case call == "getsid" && pid == ends.PID:
			ends.Exit()
		case call == "getsid" && pid == detaches.PID:
			detaches.Setsid()
		}
		return nil
	}
	rows := table(t, mac.Reader(), false)
	if !rows[ends.PID].Zombie || !rows[detaches.PID].LeadsSession() || rows[stays.PID].Session != 1 {
		t.Errorf("ended %+v, detached %+v, stayed %+v", rows[ends.PID], rows[detaches.PID], rows[stays.PID])
	}
}

// A row that was left out would make a live agent look dead.
func TestAFaultFailsTheWholeTable(t *testing.T) {
	for _, refused := range []string{"kern.proc.all", "proc_pidinfo", "getsid"} {
		mac := xnutest.New(user)
		mac.Job(node)
		mac.Intercept = refuse(refused, syscall.EIO)
		if _, err := mac.Reader().Table(false); !errors.Is(err, syscall.EIO) {
			t.Errorf("%s refused: got %v", refused, err)
		}
	}
}

func TestASandboxHidesNoRow(t *testing.T) {
	mac := xnutest.New(user)
	agent := mac.Job(node)
	shell := agent.Start("/bin/zsh")
	mac.InSandbox, shell.Sandboxed = true, true
	job := shell.Start(node)
	rows := table(t, mac.Reader(), false)
	if rows[shell.PID].ID != shell.ID() || rows[job.PID].ID != job.ID() || rows[job.PID].Session != 1 {
		t.Errorf("inside: %+v and %+v", rows[shell.PID], rows[job.PID])
	}
	if outside := rows[agent.PID]; outside == nil || outside.Zombie || outside.Start != 0 || !outside.Refused || rows[job.PID].Refused {
		t.Errorf("outside: %+v", outside)
	}
	// With no serial number it would pass for another process, and so for one that has ended.
	if _, err := mac.Reader().Lookup(agent.PID); !errors.Is(err, syscall.EPERM) {
		t.Errorf("looking up one that is outside: got %v", err)
	}
}

func refuse(refused string, err error) func(string, int) error {
	return func(call string, _ int) error {
		if call == refused {
			return err
		}
		return nil
	}
}

func TestLookupAndIdentify(t *testing.T) {
	mac := xnutest.New(user)
	p, reader := mac.Job(node), mac.Reader()
	p.Ticks, p.ChildTicks, p.Footprint = 48_000_000, 12_000_000, 300<<20
	row, err := reader.Lookup(p.PID)
	if err != nil || row.ID != p.ID() || row.Session != 1 || row.CPU != 2500*time.Millisecond || row.Memory != 300<<20 {
		t.Errorf("got %+v, %v", row, err)
	}
	if row, err := reader.Lookup(1); err != nil || row.Name != "launchd" {
		t.Errorf("another user's process: got %+v, %v", row, err)
	}
	id, before, err := reader.Identify(p.PID)
	same, after, _ := reader.Identify(p.Exec("/bin/sleep").PID)
	if err != nil || id != row.ID || same != id || before == after {
		t.Errorf("got %v version %d, then %v version %d, %v", id, before, same, after, err)
	}
	p.Exit()
	for _, pid := range []int{p.PID, 0, -1, 1<<32 + 1} {
		_, lookup := reader.Lookup(pid)
		if _, _, identify := reader.Identify(pid); !errors.Is(lookup, syscall.ESRCH) || !errors.Is(identify, syscall.ESRCH) {
			t.Errorf("PID %d: got %v and %v", pid, lookup, identify)
		}
	}
}
