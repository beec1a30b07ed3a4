package shield

import (
	"net/netip"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"agentreaper/engine/catalog"
	"agentreaper/engine/job"
	"agentreaper/engine/proc"
	"agentreaper/engine/settings"
	"agentreaper/engine/verdict"
)

const me, shop, mySession = 501, "/home/jo/shop", "98176485-1649-4d04-a82e-513599a1ba4e"

var (
	now      = time.Date(2027, time.January, 4, 9, 0, 0, 0, time.UTC)
	programs = catalog.BuiltIn()
)

// scene is a machine that exists only as data. No test here runs a command.
type scene struct {
	mac       bool
	processes []*proc.Process
	listeners []proc.Listener
	kept      []proc.ID
	caller    Caller
	hook      int
	// sharesGroup says that the caller's commands stay in its process group.
	sharesGroup bool
	// unread holds the variables that a process shows only once they are asked for.
	unread map[*proc.Process]map[string]string
}

// start adds a process. Variables, as NAME=value, may come before its command.
func (s *scene) start(pid, parent int, command string) *proc.Process {
	p := &proc.Process{
		ID: proc.ID{PID: pid, Start: uint64(pid)}, Parent: parent, Group: pid, Session: pid, UID: me, Cwd: shop, Env: map[string]string{},
		Args: strings.Fields(command), Started: now.Add(time.Duration(pid-3600) * time.Second), Known: ^proc.Fact(0),
	}
	for strings.Contains(p.Args[0], "=") {
		name, value, _ := strings.Cut(p.Args[0], "=")
		p.Env[name], p.Args = value, p.Args[1:]
	}
	p.Exe = path.Join("/usr/bin", path.Base(p.Args[0]))
	p.Name, p.Program = path.Base(p.Args[0])[:min(len(path.Base(p.Args[0])), longestName)], programs.Identify(p.Exe, p.Args)
	s.processes = append(s.processes, p)
	return p
}

// inTerminal adds a terminal's shell with the PID before pid, and a command that was typed in it.
func (s *scene) inTerminal(pid int, command string) *proc.Process {
	shell, p := s.start(pid-1, 50, "zsh"), s.start(pid, pid-1, command)
	shell.TTY, p.TTY, p.Session = proc.Device(pid), proc.Device(pid), shell.PID
	return p
}

func (s *scene) listen(p *proc.Process, port uint16, clients ...*proc.Process) {
	loopback := netip.MustParseAddr("127.0.0.1")
	l := proc.Listener{Address: netip.AddrPortFrom(loopback, port), Holder: p}
	if p != nil {
		p.Files = append(p.Files, proc.Descriptor{FD: 8, Kind: proc.TCP, Link: proc.Listening, Local: l.Address})
	}
	for _, client := range clients {
		from := netip.AddrPortFrom(loopback, 50000+uint16(client.PID))
		client.Files = append(client.Files, proc.Descriptor{FD: 9, Kind: proc.TCP, Link: proc.Connected, Local: from, Remote: l.Address})
		if p == nil {
			client = nil // nobody looks for the clients of another user's server
		}
		l.Clients = append(l.Clients, proc.Client{Address: from, Process: client})
	}
	s.listeners = append(s.listeners, l)
}

func (s *scene) calledBy(agent *proc.Process, session string) {
	s.caller, s.hook = Caller{Agent: agent.ID, Type: agent.Program.Agent, Session: session, Folder: agent.Cwd}, 901
	s.start(900, agent.PID, "sh -c hook")
	s.start(901, 900, "reap hook "+agent.Program.Agent)
}

func emptyScene(mac bool) *scene {
	s := &scene{mac: mac}
	s.start(1, 0, "/sbin/init").UID = 0
	s.start(50, 1, "tmux")
	return s
}

// usualScene has two Claude Codes, each with a vite, beside the user's programs and a leftover.
func usualScene(mac bool) *scene {
	s := emptyScene(mac)
	s.start(20, 1, "nginx").UID = 0
	s.start(60, 1, "CLAUDE_PID=59 node /old/node_modules/.bin/astro dev")
	s.listen(s.processes[len(s.processes)-1], 4321)
	chrome, api := s.inTerminal(101, "firefox"), s.inTerminal(111, "node api.js")
	s.listen(api, 4000)
	s.listen(nil, 5432, api)
	api.Files = append(api.Files, proc.Descriptor{FD: 7, Kind: proc.Datagram, Local: netip.MustParseAddrPort("0.0.0.0:8125")})
	s.inTerminal(121, "a-rather-long-program-name")

	s.inTerminal(201, "claude")
	s.start(210, 201, "npm run dev")
	theirs := s.start(211, 210, "node /blog/node_modules/.bin/vite --port 5173")
	theirs.Group, theirs.Session = 210, 210
	s.listen(theirs, 5173)

	caller := s.inTerminal(301, "claude")
	s.listen(s.start(310, 301, "node /home/jo/shop/node_modules/.bin/vite --port 5180"), 5180)
	s.listen(s.start(320, 1, "CLAUDE_PID=301 python3 -m http.server 8000"), 8000, chrome)
	s.calledBy(caller, mySession)
	return s
}

func (s *scene) command(text string) Command {
	return Command{Text: text, Mac: s.mac, Variables: map[string]string{"USER": "jo", "UID": "501", "HOME": "/home/jo", "PWD": shop}}
}

func (s *scene) snapshot() *proc.Snapshot {
	return proc.NewSnapshot(proc.Moment{Boot: "b", Now: now, Awake: time.Hour}, me, s.hook, s.processes)
}

func (s *scene) reach(snapshot *proc.Snapshot, text string) []Hit {
	return s.command(text).Reach(Machine{
		Snapshot: snapshot, Read: func(proc.Fact, ...*proc.Process) {}, Listeners: func() []proc.Listener { return s.listeners },
		Agent: snapshot.Find(s.caller.Agent), SharesGroup: s.sharesGroup,
	})
}

func (s *scene) inventory(snapshot *proc.Snapshot) *job.Inventory {
	read := func(_ *proc.Snapshot, needs []proc.Need) {
		for _, need := range needs {
			if env := s.unread[need.Process]; env != nil && need.Facts&proc.Environment != 0 {
				need.Process.Env, need.Process.Known = env, need.Process.Known|proc.Environment
			}
		}
	}
	ruling := verdict.Judge(verdict.Case{Snapshot: snapshot, Read: read, Catalog: programs, Policy: settings.Defaults().Policy, Kept: s.kept})
	return job.New(job.Case{
		Snapshot: snapshot, Read: read, Findings: ruling.Findings, Inquiry: ruling.Inquiry, Home: "/home/jo",
		Listeners: func(*proc.Snapshot) ([]proc.Listener, error) { return s.listeners, nil },
		Locate: func(folder string) job.Checkout {
			if proc.IsUnder(folder, shop) {
				return job.Checkout{Repository: shop, Worktree: shop}
			}
			return job.Checkout{}
		},
	})
}

// decide goes through the same steps as a hook.
func (s *scene) decide(text string) *Refusal {
	if !s.command(text).MaySignal() {
		return nil
	}
	snapshot := s.snapshot()
	return Decide(s.reach(snapshot, text), s.inventory(snapshot), s.caller)
}

func (s *scene) pidsReached(text string) string {
	var pids []string
	for _, hit := range s.reach(s.snapshot(), text) {
		pids = append(pids, strconv.Itoa(hit.Process.PID))
	}
	slices.Sort(pids)
	return strings.Join(pids, " ")
}
