package monitor

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"testing"
	"time"

	"agentreaper/engine/agents"
	"agentreaper/engine/catalog"
	"agentreaper/engine/proc"
)

const (
	me, shop = 501, "/home/me/shop"
	step     = 100 * time.Millisecond
)

var epoch = time.Date(2027, time.January, 4, 9, 0, 0, 0, time.UTC)

// machine exists only as data. Its terminals keep their times as coarsely as Linux's, unless it is a Mac.
type machine struct {
	t         *testing.T
	mac       bool
	elapsed   time.Duration
	boot      string
	processes []*player
	projects  []string
	sessions  map[proc.ID][]agents.Session
	titles    int // how often one was asked for

	catalog *catalog.Catalog
	monitor Monitor
	roster  Roster
	writes  int
}

// player is a process and what it is doing.
type player struct {
	proc.Process
	bytesPerSecond uint64
	share          float64
	typedAt        bool
	title          string

	written       uint64
	output, input time.Time
}

func newMachine(t *testing.T) *machine {
	programs, err := catalog.New([]catalog.Addition{{Kind: catalog.Agent, Name: "robo", Pattern: `robo\.py`}})
	if err != nil {
		t.Fatal(err)
	}
	m := &machine{t: t, catalog: programs, boot: "first", elapsed: time.Hour}
	m.start(nil, "/sbin/init").UID = 0
	return m
}

func (m *machine) now() proc.Moment {
	return proc.Moment{Boot: m.boot, Now: epoch.Add(m.elapsed), Awake: m.elapsed}
}

// start adds a process. Its arguments are separated by spaces, or by bars if it has any.
func (m *machine) start(parent *player, command string) *player {
	args := strings.Fields(command)
	if strings.Contains(command, "|") {
		args = strings.Split(command, "|")
	}
	pid := len(m.processes) + 1
	p := &player{output: epoch, input: epoch, Process: proc.Process{
		ID: proc.ID{PID: pid, Start: uint64(pid)}, UID: me, Name: path.Base(args[0]), Started: m.now().Now, Args: args, Cwd: shop, Memory: 1 << 20,
		Program: m.catalog.Identify("/usr/bin/"+path.Base(args[0]), args), Known: proc.Command,
	}}
	if parent != nil {
		p.Parent, p.Session, p.TTY, p.Env, p.Files = parent.PID, parent.Session, parent.TTY, parent.Env, parent.Files
	}
	m.processes = append(m.processes, p)
	return p
}

func (m *machine) detached(parent *player, command string) *player {
	p := m.start(parent, command)
	p.Session, p.TTY, p.Files = p.PID, 0, nil
	return p
}

func (m *machine) server(parent *player, command string) *player {
	p := m.start(parent, command)
	p.Files = []proc.Descriptor{{FD: 0, Kind: proc.Unix}, {FD: 1, Kind: proc.Unix}}
	return p
}

// inPane starts a command from a shell in a tmux pane.
func (m *machine) inPane(command string) *player {
	tmux := m.detached(m.processes[0], "tmux")
	shell := m.detached(tmux, "-zsh")
	shell.TTY, shell.Files = proc.Device(shell.PID), []proc.Descriptor{{FD: 0, Kind: proc.Terminal}, {FD: 1, Kind: proc.Terminal}}
	shell.Env = map[string]string{"TMUX": fmt.Sprintf("/tmp/a,b/default,%d,0", tmux.PID), "TMUX_PANE": fmt.Sprint("%", shell.PID+1)}
	return m.start(shell, command)
}

func (m *machine) say(p *player, status agents.Status) {
	p.Record = &agents.Record{Status: status, Changed: m.now().Now}
}

func (m *machine) end(p *player) {
	p.Zombie = true
	for _, child := range m.processes {
		if child.Parent == p.PID {
			child.Parent = 1
		}
	}
}

func (m *machine) grain() time.Duration {
	if m.mac {
		return time.Second
	}
	return 8 * time.Second
}

func (m *machine) pass(span time.Duration) {
	renew := func(stamp *time.Time) {
		if now := m.now().Now; now.Truncate(m.grain()) != stamp.Truncate(m.grain()) {
			*stamp = now.Truncate(time.Second)
		}
	}
	for range span / step {
		m.elapsed += step
		for _, p := range m.processes {
			p.CPU += time.Duration(p.share * float64(step))
			if p.bytesPerSecond > 0 {
				p.written += p.bytesPerSecond / uint64(time.Second/step)
				renew(&p.output)
			}
			if p.typedAt {
				renew(&p.input)
			}
		}
	}
}

func (m *machine) Read(_ *proc.Snapshot, needs []proc.Need) {
	for _, need := range needs {
		need.Process.Known |= need.Facts
	}
}

func (m *machine) find(id proc.ID) *player {
	if i := slices.IndexFunc(m.processes, func(p *player) bool { return p.ID == id && !p.Zombie }); i >= 0 {
		return m.processes[i]
	}
	return nil
}

func (m *machine) Alive(id proc.ID) bool { return m.find(id) != nil }

func (m *machine) TerminalPath(terminal proc.Device) string {
	if terminal == 0 {
		return ""
	}
	return fmt.Sprint("/dev/pts/", terminal)
}

func (m *machine) Activity(id proc.ID, terminal proc.Device) (proc.Activity, error) {
	p := m.find(id)
	if p == nil {
		return proc.Activity{}, errors.New("gone")
	}
	activity := proc.Activity{At: m.now(), Stopped: p.Stopped, CPU: p.CPU, Written: p.written, Counted: !m.mac, Grain: m.grain()}
	if terminal != 0 {
		activity.Output, activity.Input = p.output, p.input
	}
	return activity, nil
}

func (m *machine) Title(pane Pane) string {
	m.titles++
	if pane.Socket != "/tmp/a,b/default" {
		m.t.Errorf("asked the socket %q", pane.Socket)
	}
	for _, p := range m.processes {
		if p.Env["TMUX_PANE"] == pane.ID && p.title != "" {
			return p.title
		}
	}
	return ""
}

var limits = Thresholds{CPUPercent: 2, Scans: 3}

func (m *machine) snapshot() Case {
	var table []*proc.Process
	for _, p := range m.processes {
		table = append(table, new(p.Process))
	}
	return Case{
		Snapshot: proc.NewSnapshot(m.now(), me, 0, table), System: m, Catalog: m.catalog, Thresholds: limits, Projects: m.projects, Roster: &m.roster,
		Sessions: m.sessions,
	}
}

func (m *machine) look() []Agent {
	c := m.snapshot()
	seen, _ := m.monitor.Look(c)
	if m.roster.Merge(c, seen) {
		m.writes++
	}
	return m.roster.List(c, seen)
}

// single is one call of a program that has just started.
func (m *machine) single() []Agent {
	m.monitor = Monitor{}
	if agents := m.look(); !slices.ContainsFunc(agents, func(a Agent) bool { return a.Seen != nil && a.Seen.Guessed }) {
		return agents
	}
	m.pass(SampleTime)
	return m.look()
}

// follow is the app: for span, it takes the samples, and looks only if one has changed. It returns the
// states that the first agent goes through.
func (m *machine) follow(span time.Duration) (states []State) {
	states = []State{m.roster.Entries[0].State}
	for end := m.elapsed + span; m.elapsed+m.monitor.NextCheck() <= end; {
		m.pass(m.monitor.NextCheck())
		if m.monitor.Changed(m, limits) {
			m.look()
			states = append(states, m.roster.Entries[0].State)
		}
	}
	return slices.Compact(states)
}

func (m *machine) wantStates(when string, got []State, want ...State) {
	m.t.Helper()
	if !slices.Equal(got, want) {
		m.t.Errorf("%s: went through %v, want %v", when, got, want)
	}
}
