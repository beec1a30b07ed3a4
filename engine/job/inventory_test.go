package job

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"agentreaper/engine/catalog"
	"agentreaper/engine/proc"
	"agentreaper/engine/verdict"
)

const user = 501

var epoch = time.Date(2027, time.January, 4, 9, 0, 0, 0, time.UTC)

// machine is a process table in which one process starts every minute.
type machine struct {
	table     []*proc.Process
	listeners []proc.Listener
}

func newMachine() *machine {
	return &machine{table: []*proc.Process{{ID: proc.ID{PID: 1}, Name: "init", Known: ^proc.Fact(0)}}}
}

// start adds a child of parent, or an orphan if that is nil.
func (m *machine) start(parent *proc.Process, args ...string) *proc.Process {
	if len(args) == 1 {
		args = strings.Fields(args[0])
	}
	pid := len(m.table) + 1
	p := &proc.Process{
		ID: proc.ID{PID: pid, Start: uint64(pid)}, Parent: 1, Group: pid, Session: pid, UID: user, Name: args[0], Exe: "/usr/bin/" + args[0], Args: args,
		Cwd: "/code/shop", Started: epoch.Add(time.Duration(pid) * time.Minute), Known: ^proc.Fact(0), Program: catalog.BuiltIn().Identify("/usr/bin/"+args[0], args),
	}
	if parent != nil {
		p.Parent, p.Session, p.TTY = parent.PID, parent.Session, parent.TTY
	}
	m.table = append(m.table, p)
	return p
}

func (m *machine) shell() *proc.Process {
	shell := m.start(m.start(nil, "kitty"), "zsh")
	shell.Session, shell.TTY = shell.PID, proc.Device(shell.PID)
	return shell
}

func ownSession(p *proc.Process) *proc.Process {
	p.Session, p.TTY = p.PID, 0
	return p
}

func (m *machine) listen(p *proc.Process, port uint16, clients ...proc.Client) {
	m.listeners = append(m.listeners, proc.Listener{Address: netip.AddrPortFrom(netip.IPv6Loopback(), port), Holder: p, Clients: clients})
}

func (m *machine) inventory() *Inventory {
	snapshot := proc.NewSnapshot(proc.Moment{Boot: "boot", Now: epoch.Add(24 * time.Hour), Awake: 24 * time.Hour}, user, 0, m.table)
	ruling := verdict.Judge(verdict.Case{Snapshot: snapshot, Catalog: catalog.BuiltIn()})
	return New(Case{
		Snapshot: snapshot, Findings: ruling.Findings, Inquiry: ruling.Inquiry, Locate: func(string) Checkout { return Checkout{} },
		Listeners: func(*proc.Snapshot) ([]proc.Listener, error) { return slices.Clone(m.listeners), nil },
	})
}

func wantJob(t *testing.T, in *Inventory, kind Kind, owner OwnerKind, members ...*proc.Process) {
	t.Helper()
	if j := in.Of(members[len(members)-1]); j.Kind != kind || j.Owner.Kind != owner || !slices.Equal(j.Members, members) {
		t.Errorf("%v is in the %s %v of %s, want the %s %v of %s", members[0].Args, j.Kind, proc.IDs(j.Members), j.Owner.Kind, kind, proc.IDs(members), owner)
	}
}

func TestHowProcessesAreDivided(t *testing.T) {
	m := newMachine()
	shell := m.shell()
	claude := m.start(shell, "claude")
	server := m.start(claude, "mcp-server-memory")
	task := ownSession(m.start(claude, "sh", "-c", "make test"))
	compiler := m.start(task, "cc -c main.c")
	tmux := ownSession(m.start(task, "tmux"))
	pane := m.start(tmux, "bash")
	pane.Session, pane.TTY = pane.PID, 99
	typed, tee := m.start(pane, "make dev"), m.start(pane, "tee log")
	tee.Group = typed.Group
	api := m.start(typed, "api")
	editor := m.start(shell, "nvim")
	debugged := m.start(editor, "debug-binary")
	manager := m.start(nil, "unknown-manager")
	launcher := m.start(manager, "npm start")
	web, worker := m.start(launcher, "web"), m.start(manager, "worker")
	service := m.start(nil, "syncer")
	service.Launch = proc.Service
	for i, p := range []*proc.Process{api, debugged, web, service} {
		m.listen(p, uint16(8000+i))
	}

	in := m.inventory()
	wantJob(t, in, Shell, ByUser, shell)
	wantJob(t, in, Agent, ByAgent, claude)
	wantJob(t, in, Server, ByAgent, server)
	wantJob(t, in, Task, ByAgent, task, compiler)
	wantJob(t, in, Daemon, ByAgent, tmux)
	wantJob(t, in, Program, ByUser, typed, api, tee)
	wantJob(t, in, App, ByUser, editor)
	wantJob(t, in, Program, ByUser, debugged)
	wantJob(t, in, Program, ByUser, launcher, web)
	wantJob(t, in, Detached, ByUser, manager, worker)
	wantJob(t, in, Detached, ByService, service)
	wantJob(t, in, Foreign, ByService, m.table[0])
	if got, want := in.Of(claude).Targets(), proc.IDs([]*proc.Process{claude, server, task, compiler}); !slices.Equal(got, want) {
		t.Errorf("a stop of the agent covers %v, want %v", got, want)
	}
}

func TestAPortNamesEachOutsideClientOnce(t *testing.T) {
	m := newMachine()
	vite := m.start(m.shell(), "vite")
	browser := m.start(nil, "chromium")
	network := m.start(browser, "chromium --type=utility")
	phone := proc.Client{Address: netip.MustParseAddrPort("192.168.1.7:50000")}
	m.listen(vite, 5173, proc.Client{Process: network}, proc.Client{Process: network}, proc.Client{Process: m.start(vite, "esbuild")}, phone)
	m.listen(nil, 22)

	in := m.inventory()
	ports := in.Ports()
	if len(ports) != 1 || !slices.Equal(ports[0].Clients, []Client{{browser, "chromium"}, {nil, "192.168.1.7"}}) {
		t.Errorf("the ports are %+v", ports)
	}
	if len(in.OnPort(22)) != 0 || !in.IsTaken(22) {
		t.Error("another user's port should be taken, by no job")
	}
}

func TestWhichSessionADaemonWorksFor(t *testing.T) {
	const first, second, none = 0, 1, -1
	for _, test := range []struct {
		name     string
		folders  [2]string
		worksIn  string
		openedBy int
		want     int
		sure     bool
	}{
		{"by its folder", [2]string{"/a", "/b"}, "/a/web", none, first, true},
		{"by both", [2]string{"/a", "/b"}, "/b", second, second, true},
		{"in one folder, by its thread", [2]string{"/a", "/a"}, "/a", first, first, false},
		{"in another's folder, by its thread", [2]string{"/a", "/b"}, "/b", first, first, false},
		{"in a worktree inside the repository", [2]string{"/a/.worktrees/fix", "/a"}, "/a/.worktrees/fix", none, first, false},
		{"for nobody", [2]string{"/a", "/b"}, "/tmp", none, none, false},
	} {
		m := newMachine()
		sessions := []*proc.Process{m.start(m.shell(), "codex"), m.start(m.shell(), "codex")}
		sessions[first].Cwd, sessions[second].Cwd = test.folders[first], test.folders[second]
		daemon := m.start(nil, "codex app-server --managed-daemon")
		task := ownSession(m.start(daemon, "vite"))
		opened, want := epoch.Add(-time.Hour), daemon
		if test.openedBy != none {
			opened = sessions[test.openedBy].Started.Add(time.Second)
		}
		if test.want != none {
			want = sessions[test.want]
		}
		stamp := fmt.Sprintf("%012x", opened.UnixMilli())
		task.Cwd, task.Env = test.worksIn, map[string]string{"CODEX_THREAD_ID": stamp[:8] + "-" + stamp[8:] + "-7403-b0d8-b53f7b4bd729"}
		if o := m.inventory().Of(task).Owner; o.Process != want || o.Runner != daemon || want != daemon && o.Guessed == test.sure {
			t.Errorf("%s: the owner is %+v, want PID %d", test.name, o, want.PID)
		}
	}
}

func TestEveryProcessIsInOneJobInWhateverOrderItIsAsked(t *testing.T) {
	programs := []string{"claude", "codex", "codex app-server --managed-daemon", "npx claude", "zsh", "tmux", "nvim", "npm start", "vite", "api", "mcp-server-time", "reap guard x"}
	rapid.Check(t, func(t *rapid.T) {
		m := newMachine()
		for range rapid.IntRange(1, 16).Draw(t, "size") {
			parent := rapid.SampledFrom(m.table).Draw(t, "parent")
			p := m.start(parent, rapid.SampledFrom(programs).Draw(t, "program"))
			switch rapid.IntRange(0, 5).Draw(t, "trait") {
			case 0:
				ownSession(p)
			case 1:
				p.Session, p.TTY = p.PID, proc.Device(p.PID)
			case 2:
				p.Group = m.table[len(m.table)-2].Group
			case 3:
				m.listen(p, uint16(p.PID))
			}
		}
		forwards, shuffled := m.inventory(), m.inventory()
		shuffled.OfEach(rapid.Permutation(m.table).Draw(t, "order"))
		count := map[*proc.Process]int{}
		for _, j := range forwards.OfEach(m.table) {
			for _, p := range j.Members {
				count[p]++
				if other := shuffled.Of(p); !slices.Equal(other.Members, j.Members) || other.Kind != j.Kind || other.Owner != j.Owner {
					t.Fatalf("%v is in %+v, or in %+v", p.Args, j, other)
				}
				if p.IsAgent() && j.Kind != Agent {
					t.Fatalf("the agent %v is part of the %s %v", p.Args, j.Kind, j.Root().Args)
				}
			}
		}
		for _, p := range m.table {
			if count[p] != 1 {
				t.Fatalf("%v is in %d jobs", p.Args, count[p])
			}
		}
	})
}
