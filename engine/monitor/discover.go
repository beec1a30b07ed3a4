package monitor

import (
	"slices"
	"strconv"
	"strings"

	"agentreaper/engine/agents"
	"agentreaper/engine/catalog"
	"agentreaper/engine/job"
	"agentreaper/engine/proc"
	"agentreaper/engine/verdict"
)

// Running is a running agent, as one look found it.
type Running struct {
	// Own are the agent's own processes: its launcher if it has one, and last the agent itself.
	Own []*proc.Process
	// Members are its whole tree, each parent before its children, and what its daemon runs for it.
	Members []*proc.Process
	// Targets are what must be stopped to stop it, and stop no other.
	Targets []proc.ID
	// Supervised says that a supervisor runs it, and so restarts it. Served says that a daemon does its work, and so
	// outlives it.
	Supervised, Served bool

	Terminal string // its path
	Pane     Pane
	OneTurn  bool // it runs one turn and exits

	CPUPercent  float64
	CPUIsRecent bool // and not the average since it started
	Memory      uint64

	Reading
	// Guessed says that it takes another look to be sure of the state.
	Guessed bool

	daemons  []*proc.Process  // those that serve it
	sessions []agents.Session // those that a daemon runs for it
}

// Head is the process that the user started.
func (s *Running) Head() *proc.Process { return s.Own[0] }

// Main is the process that does the work.
func (s *Running) Main() *proc.Process { return s.Own[len(s.Own)-1] }

// Type is the agent's type in the catalogue.
func (s *Running) Type() string { return s.Head().Program.Agent }

// read fills in facts of processes, where they have not been tried.
func (c *Case) read(facts proc.Fact, processes ...*proc.Process) {
	var needs []proc.Need
	for _, p := range processes {
		if missing := p.Unasked(facts); missing != 0 {
			needs = append(needs, proc.Need{Process: p, Facts: missing})
		}
	}
	if needs != nil {
		c.System.Read(c.Snapshot, needs)
	}
}

// discover returns each agent in the case's projects, oldest first.
func (c *Case) discover() []*Running {
	var unread, found []*proc.Process
	for _, p := range c.Snapshot.Processes {
		if c.Snapshot.Owns(p) && !p.Knows(proc.Command) && c.Catalog.Notable(p.Name) {
			unread = append(unread, p)
		}
	}
	c.read(proc.Command, unread...)
	for _, p := range c.Snapshot.Processes {
		if c.Snapshot.Owns(p) && p.IsAgent() {
			found = append(found, p)
		}
	}
	c.read(proc.Folder|proc.Environment, found...)
	c.read(proc.OwnRecord, slices.DeleteFunc(slices.Clone(found), func(p *proc.Process) bool { return agents.Of(p.Program.Agent).StateFolder == "" })...)

	var seen []*Running
	var daemons []*proc.Process
	for _, p := range found {
		switch {
		case c.isHead(p):
			seen = append(seen, c.running(p))
		case c.isDaemon(p):
			daemons = append(daemons, p)
		}
	}
	for _, daemon := range daemons {
		c.shareOut(daemon, seen)
	}
	for s, sessions := range c.sessionsOfDaemons(seen) {
		s.sessions = sessions
	}
	return slices.DeleteFunc(seen, func(s *Running) bool { return s.Head().Gone || !c.covers(s.Head().Cwd) })
}

func (c *Case) covers(folder string) bool {
	return !slices.ContainsFunc(c.Projects, func(project string) bool { return !proc.IsUnder(folder, project) })
}

// isHead reports whether p begins a row.
func (c *Case) isHead(p *proc.Process) bool {
	if !p.IsAgent() || p.Program.Kind != catalog.Agent {
		return false
	}
	switch parent := c.Snapshot.ParentOf(p); {
	case parent == nil || !c.Snapshot.Owns(parent) || !parent.IsAgent():
		return true
	case c.isSupervised(p):
		// A supervisor keeps workers in reserve, which look like the others until they are given a session.
		return p.Record != nil && p.Record.Status != ""
	default:
		return !verdict.IsSameAgent(parent, p)
	}
}

func (c *Case) isSupervised(p *proc.Process) bool {
	parent := c.Snapshot.ParentOf(p)
	return parent != nil && parent.Program.Kind == catalog.Supervisor && parent.Program.Agent == p.Program.Agent
}

// isDaemon reports whether p is the first process of a supervisor that is detached by design. It belongs to no one row,
// even while the agent that started it is its parent.
func (c *Case) isDaemon(p *proc.Process) bool {
	return p.IsAgent() && p.Program.Kind == catalog.Supervisor && p.LeadsSession()
}

func (c *Case) tree(root *proc.Process) []*proc.Process {
	return c.Snapshot.Tree(root, func(p *proc.Process) bool { return !c.Snapshot.Owns(p) || c.isHead(p) || c.isDaemon(p) })
}

func (c *Case) running(head *proc.Process) *Running {
	s := &Running{Own: []*proc.Process{head}, Members: c.tree(head), Targets: []proc.ID{head.ID}, Supervised: c.isSupervised(head)}
	for _, p := range s.Members {
		if main := s.Main(); p.Parent == main.PID && p.IsAgent() && !p.LeadsSession() && verdict.IsSameAgent(main, p) {
			s.Own = append(s.Own, p)
		}
	}
	s.Terminal, s.OneTurn = c.System.TerminalPath(head.TTY), agents.Of(s.Type()).RunsOneTurn(head.Args)
	return s
}

// shareOut gives each thing that a daemon runs to the terminal that it works for. Where there is a doubt, the work is
// counted for one terminal but stopped with none.
func (c *Case) shareOut(daemon *proc.Process, seen []*Running) {
	var heads []*proc.Process
	clients := map[*proc.Process]*Running{}
	for _, s := range seen {
		if job.IsClientOf(daemon, s.Head()) {
			s.Served, s.daemons = true, append(s.daemons, daemon)
			clients[s.Head()], heads = s, append(heads, s.Head())
		}
	}
	if heads == nil {
		return
	}
	work := slices.DeleteFunc(slices.Clone(c.Snapshot.Children(daemon)), func(p *proc.Process) bool { return !c.Snapshot.Owns(p) || p.IsAgent() })
	c.read(proc.Folder|proc.Environment, work...)
	for _, p := range work {
		head, sure := job.ClientFor(p, heads, work)
		if head == nil {
			continue
		}
		owner := clients[head]
		owner.Members = append(owner.Members, c.tree(p)...)
		if sure {
			owner.Targets = append(owner.Targets, p.ID)
		}
	}
}

// paneOf returns the pane that p runs in. Its variables alone do not show that: an editor opened from a pane passes
// them to its own terminals.
func (c *Case) paneOf(p *proc.Process) Pane {
	// The value is "socket,PID,session", and a socket's path may hold commas.
	fields := strings.Split(p.Env["TMUX"], ",")
	number, isPane := strings.CutPrefix(p.Env["TMUX_PANE"], "%")
	if _, err := strconv.ParseUint(number, 10, 32); err != nil || !isPane || len(fields) < 3 {
		return Pane{}
	}
	leader := c.Snapshot.ByPID(p.Session)
	if leader == nil {
		return Pane{}
	}
	server := c.Snapshot.ParentOf(leader)
	if server == nil || !c.Snapshot.Owns(server) || strconv.Itoa(server.PID) != fields[len(fields)-2] || !strings.HasPrefix(server.Name, "tmux") {
		return Pane{}
	}
	c.read(proc.Command, server)
	return Pane{ID: "%" + number, Socket: strings.Join(fields[:len(fields)-2], ","), Program: server.Exe}
}

// commands returns the children of an agent that are at work for it: neither its servers, nor what it has parked.
// parked remembers those found not to be, since that takes a look at their descriptors.
func (c *Case) commands(s *Running, parked map[proc.ID]bool) (commands []proc.ID, stillParked map[proc.ID]bool) {
	stillParked = map[proc.ID]bool{}
	for _, p := range s.Members {
		switch {
		case p.Parent != s.Main().PID:
		case parked[p.ID] || c.isParked(p):
			stillParked[p.ID] = true
		default:
			commands = append(commands, p.ID)
		}
	}
	return commands, stillParked
}

func (c *Case) isParked(child *proc.Process) bool {
	tree := c.tree(child)
	c.read(proc.Command, tree...)
	// A command may use a browser or a database of its own, so only what its shells and launchers run decides.
	for _, p := range tree {
		if kind := p.Program.Kind; kind != catalog.Unlisted && kind != catalog.Agent && kind != catalog.Reaper {
			return true
		}
		c.read(proc.Descriptors, p)
		if slices.ContainsFunc(p.Files, func(f proc.Descriptor) bool { return f.Kind == proc.TCP && f.Link == proc.Listening }) {
			return true
		}
		if !p.Program.Wrapper && !p.Program.Shell {
			break
		}
	}
	return !child.Program.Shell && !child.LeadsSession() && child.File(0).IsChannel()
}
