package engine

import (
	"encoding/json"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"agentreaper/engine/agents"
	"agentreaper/engine/catalog"
	"agentreaper/engine/config"
	"agentreaper/engine/monitor"
	"agentreaper/engine/proc"
	"agentreaper/engine/report"
	"agentreaper/engine/selfcheck"
	"agentreaper/engine/stop"
	"agentreaper/engine/store"
	"agentreaper/engine/verdict"
)

const (
	testUser = 501
	// firstPID is above any real one, since a judgement asks the system whether a PID that it cannot see is hidden.
	firstPID = 5_000_000
)

// machine plays the scanner, the store, the clock and the stopper. Only the settings and the holds are real files.
type machine struct {
	t     *testing.T
	paths config.Paths

	boot      string
	processes []*proc.Process
	lastPID   int
	elapsed   time.Duration
	catalog   *catalog.Catalog
	// beforeFreshScan changes what a cheap scan has just seen.
	beforeFreshScan func()

	fakeGauges
	sessions map[proc.ID][]agents.Session
	// sharedMemory is how much of each process's resident size is not its own share.
	sharedMemory uint64

	probe      selfcheck.Probe
	selfChecks int

	// realStore puts the files in the data folder in place of what follows.
	realStore         bool
	documents         map[string][]byte
	writes            int
	history           []report.Record
	readErr, writeErr error
	locked            bool
	frozen            []proc.ID
}

func newMachine(t *testing.T) *machine {
	home := t.TempDir()
	m := &machine{t: t, paths: config.Paths{Home: home, Settings: home, Data: home}, boot: "boot-1", lastPID: firstPID, documents: map[string][]byte{}}
	m.processes = []*proc.Process{{ID: proc.ID{PID: 1}, Name: "init", Args: []string{"/sbin/init"}}}
	return m
}

// engine is one more program on the machine.
func (m *machine) engine() *Engine {
	e := &Engine{
		Paths: m.paths, loadSettings: settingsFiles(m.paths), scanner: m, clock: m, stopper: m,
		store: storage{
			database: m,
			progress: fakeDocument[progress]{m, "progress"},
			check:    fakeDocument[checkResult]{m, "check"},
			holds:    holdFiles(m.paths.Data),
			fallback: fakeDocument[fallback]{m, "fallback"},
			places:   fakeDocument[seenPlaces]{m, "places"},
			alarms:   fakeDocument[alarmNotes]{m, "alarms"},
			upgrade:  func() error { return nil },
			hasRoom:  func() error { return nil },
			refusals: fakeDocument[[]report.Refusal]{m, "refusals"},
			roster:   fakeDocument[monitor.Roster]{m, "agents"},
		},
	}
	if m.realStore {
		e.Store = store.At(m.paths.Data)
		e.store = storageIn(e.Store, m.paths.Data)
		m.t.Cleanup(func() { m.check(e.Close()) })
	}
	return e
}

func (m *machine) orphan(command string, stdio proc.Descriptor) *proc.Process {
	m.lastPID++
	args := strings.Fields(command)
	p := &proc.Process{
		ID: proc.ID{PID: m.lastPID, Start: uint64(m.lastPID)}, Parent: 1, Group: m.lastPID, Session: m.lastPID, UID: testUser,
		Name: args[0], Exe: "/usr/bin/" + args[0], Args: args, Cwd: "/work/shop", Started: m.Now().Add(-time.Hour),
	}
	for stdio.FD = 0; stdio.FD < 3; stdio.FD++ {
		p.Files = append(p.Files, stdio)
	}
	m.processes = append(m.processes, p)
	return p
}

// leak is reaped unasked.
func (m *machine) leak(command string) *proc.Process {
	return m.orphan(command, proc.Descriptor{Kind: proc.Unix, Link: proc.Broken})
}

// job is what an agent that has ended left in the background. It is only offered.
func (m *machine) job(command string) *proc.Process {
	p := m.orphan(command, proc.Descriptor{})
	p.Env = map[string]string{"CLAUDE_PID": "4999999", "CLAUDE_CODE_SESSION_ID": "run-1"}
	return p
}

func (m *machine) agent(command string) *proc.Process {
	return m.orphan(command, proc.Descriptor{Kind: proc.Unix, Link: proc.Connected})
}

func (m *machine) Now() time.Time {
	return time.Date(2027, time.January, 4, 9, 0, 0, 0, time.UTC).Add(m.elapsed)
}

func (m *machine) Sleep(span time.Duration) { m.elapsed += span }

func (m *machine) Use(c *catalog.Catalog) error { m.catalog = c; return nil }

func (m *machine) Snapshot(fresh bool) (*proc.Snapshot, error) {
	if fresh && m.beforeFreshScan != nil {
		m.beforeFreshScan()
	}
	m.elapsed += time.Millisecond
	var table []*proc.Process
	for _, p := range m.processes {
		row := *p
		row.Known, row.Program = ^proc.Fact(0), m.catalog.Identify(p.Exe, p.Args)
		table = append(table, &row)
	}
	return proc.NewSnapshot(proc.Moment{Boot: m.boot, Now: m.Now(), Awake: 2*time.Hour + m.elapsed}, testUser, firstPID, table), nil
}

func (m *machine) Alive(id proc.ID) bool {
	return slices.ContainsFunc(m.processes, func(p *proc.Process) bool { return p.ID == id })
}

func (*machine) Listeners(*proc.Snapshot) ([]proc.Listener, error) { return nil, nil }

func (m *machine) MemoryShares(processes ...*proc.Process) (shares []uint64) {
	for _, p := range processes {
		shares = append(shares, p.Memory-m.sharedMemory)
	}
	return shares
}

func (m *machine) SelfCheck() []selfcheck.Probe { m.selfChecks++; return []selfcheck.Probe{m.probe} }

func (m *machine) Sessions(*proc.Snapshot) map[proc.ID][]agents.Session { return m.sessions }

func (*machine) Read(*proc.Snapshot, []proc.Need)                   {}
func (*machine) ReadAll(*proc.Snapshot, proc.Fact, []*proc.Process) {}
func (*machine) TerminalPath(proc.Device) string                    { return "" }
func (*machine) Title(monitor.Pane) string                          { return "" }

func (*machine) Holder(*proc.Snapshot, proc.Descriptor) *proc.Process { return nil }

func (*machine) Activity(proc.ID, proc.Device) (proc.Activity, error) { return proc.Activity{}, nil }

func (m *machine) Stop(_ *proc.Snapshot, findings []verdict.Finding, _ time.Duration) (outcomes []stop.Outcome) {
	for _, f := range findings {
		outcome := stop.Outcome{Ended: map[proc.ID]syscall.Signal{}}
		for _, member := range f.Members {
			outcome.Ended[member.ID] = syscall.SIGTERM
			m.processes = slices.DeleteFunc(m.processes, func(p *proc.Process) bool { return p.ID == member.ID })
		}
		outcomes = append(outcomes, outcome)
	}
	return outcomes
}

func (m *machine) Freeze() (freezer, error)              { return m, nil }
func (m *machine) Add(_ *proc.Snapshot, p *proc.Process) { m.frozen = append(m.frozen, p.ID) }
func (*machine) End()                                    {}

func (m *machine) Lock() (func(), error) {
	m.locked = m.readErr == nil
	return func() { m.locked = false }, m.readErr
}

func (m *machine) Begin(records []report.Record) error {
	for _, r := range records {
		if !m.Alive(r.Processes[0].ID) {
			m.t.Errorf("%s was stopped before its record was begun", r.Name)
		}
	}
	return m.writeErr
}

func (m *machine) Finish(records []report.Record) error {
	if m.writeErr == nil {
		m.history = append(m.history, records...)
	}
	return m.writeErr
}

type fakeDocument[T any] struct {
	*machine
	key string
}

func (d fakeDocument[T]) Get() (value T, err error) {
	if d.readErr != nil || d.documents[d.key] == nil {
		return value, d.readErr
	}
	err = json.Unmarshal(d.documents[d.key], &value)
	return value, err
}

func (d fakeDocument[T]) Update(change func(*T) error) error {
	if d.key == "progress" && !d.locked {
		d.t.Error("the progress was written without the lock")
	}
	value, err := d.Get()
	if err != nil {
		return err
	}
	if d.writeErr != nil {
		return d.writeErr
	}
	if err := change(&value); err != nil {
		return err
	}
	d.writes++
	d.documents[d.key], err = json.Marshal(value)
	return err
}
