package verdict

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"agentreaper/engine/catalog"
	"agentreaper/engine/proc"
)

const (
	me, selfPID = 501, 99999
	project     = "/home/me/shop"
	toolShell   = "/bin/zsh|-c|source /home/me/.claude/shell-snapshots/snapshot-zsh-1.sh && eval 'npm run dev' < /dev/null"
)

var (
	epoch      = time.Date(2027, time.January, 4, 9, 0, 0, 0, time.UTC)
	builtIn, _ = catalog.New(nil)

	deadSocket = proc.Descriptor{Kind: proc.Unix, Link: proc.Broken}
	liveSocket = proc.Descriptor{Kind: proc.Unix, Link: proc.Connected, Handle: 7, Peer: 8}
	deadPipe   = proc.Descriptor{Kind: proc.Pipe, Link: proc.Broken}
	null       = proc.Descriptor{Kind: proc.Other}
	logFile    = proc.Descriptor{Kind: proc.Regular, Path: project + "/out.log", Inode: 9, Writes: true}
)

// world is a machine that exists only as data. It gives a judgement just the details that it asks for.
type world struct {
	processes   []*proc.Process
	lastPID     int
	awake       time.Duration
	policy      Policy
	memory      Memory
	engine      fakeEngine
	kept        []proc.ID
	witnesses   map[string]bool
	burning     *proc.Process // it uses a whole core
	blind       proc.Signs
	departedFor time.Duration
	clientPID   int // of whoever holds the far end of every connection
	// unreadable are the details that fail to be read, by PID.
	unreadable map[int]proc.Fact
	asked      map[int]proc.Fact
}

func newWorld() *world {
	w := &world{
		awake: time.Hour, departedFor: 24 * time.Hour, unreadable: map[int]proc.Fact{}, witnesses: map[string]bool{},
		policy: Policy{Quarantine: 15 * time.Minute, QuarantineSevered: 30 * time.Second, Automation: ReapProven, SurplusKeep: 20},
	}
	w.start(nil, "/sbin/init").UID = 0
	return w
}

type trait func(*proc.Process)

// start adds a process. Its arguments are separated by spaces, or by bars if it has any.
func (w *world) start(parent *proc.Process, command string, traits ...trait) *proc.Process {
	w.lastPID++
	args := strings.Fields(command)
	if strings.Contains(command, "|") {
		args = strings.Split(command, "|")
	}
	name := args[0][strings.LastIndex(args[0], "/")+1:]
	p := &proc.Process{
		ID: proc.ID{PID: w.lastPID, Start: uint64(w.lastPID)}, Group: w.lastPID, Session: 1, UID: me, Name: strings.TrimPrefix(name, "-"),
		Started: epoch.Add(w.awake), Exe: "/usr/bin/" + strings.TrimPrefix(name, "-"), Args: args, Cwd: project, Memory: 1 << 20,
	}
	if parent != nil {
		p.Parent, p.Session, p.TTY, p.Env, p.Files = parent.PID, parent.Session, parent.TTY, parent.Env, parent.Files[:min(3, len(parent.Files))]
	}
	for _, apply := range traits {
		apply(p)
	}
	w.processes = append(w.processes, p)
	return p
}

func (w *world) orphan(command string, traits ...trait) *proc.Process {
	return w.start(w.processes[0], command, append([]trait{withStdio(null, null)}, traits...)...)
}

// agent starts Claude Code in a terminal.
func (w *world) agent() *proc.Process {
	emulator := w.orphan("kitty")
	terminal := proc.Descriptor{Kind: proc.Terminal, Link: proc.Connected, Device: proc.Device(w.lastPID)}
	shell := w.start(emulator, "-zsh", leading, withStdio(terminal, terminal), func(p *proc.Process) { p.TTY = terminal.Device })
	return w.start(shell, "claude")
}

// end removes a process. Its children go to PID 1, and find their channels closed.
func (w *world) end(gone *proc.Process) {
	w.processes = slices.DeleteFunc(w.processes, func(p *proc.Process) bool { return p == gone })
	for _, p := range w.processes {
		if p.Parent != gone.PID {
			continue
		}
		p.Parent, p.Files = 1, slices.Clone(p.Files)
		for i := range p.Files {
			if p.Files[i].IsChannel() && p.Files[i].Link == proc.Connected {
				p.Files[i].Link = proc.Broken
			}
		}
	}
}

func leading(p *proc.Process) { p.Session, p.TTY = p.PID, 0 }

func withStdio(input, output proc.Descriptor) trait {
	return func(p *proc.Process) {
		p.Files = []proc.Descriptor{input, output, output}
		for fd := range p.Files {
			p.Files[fd].FD = fd
		}
	}
}

func holding(file proc.Descriptor) trait {
	return func(p *proc.Process) {
		file.FD = 5 + len(p.Files)
		p.Files = append(slices.Clone(p.Files), file)
	}
}

func withEnv(pairs ...string) trait {
	return func(p *proc.Process) {
		p.Env = map[string]string{}
		for pair := range slices.Chunk(pairs, 2) {
			p.Env[pair[0]] = pair[1]
		}
	}
}

func serverOf(agentPID int) trait {
	return withEnv("CLAUDE_CODE_MESSAGING_SOCKET", "/tmp/cc-socks/"+strconv.Itoa(agentPID)+".sock", "CLAUDE_CODE_SESSION_ID", "run-1")
}

func commandOf(agentPID int) trait {
	return withEnv("CLAUDE_PID", strconv.Itoa(agentPID), "CLAUDE_CODE_SESSION_ID", "run-1")
}

const deadAgent = 70000

func (w *world) judge(intent Intent) Ruling {
	truth, rows := map[int]*proc.Process{}, make([]*proc.Process, len(w.processes))
	for i, p := range w.processes {
		truth[p.PID] = p
		rows[i] = &proc.Process{ID: p.ID, Parent: p.Parent, Group: p.Group, Session: p.Session, UID: p.UID, Name: p.Name, TTY: p.TTY, Started: p.Started, Stopped: p.Stopped}
	}
	snapshot := proc.NewSnapshot(proc.Moment{Boot: "boot", Now: epoch.Add(w.awake), Awake: w.awake}, me, selfPID, rows)
	snapshot.DepartedFor, w.asked = w.departedFor, map[int]proc.Fact{}
	read := func(_ *proc.Snapshot, needs []proc.Need) {
		for _, need := range needs {
			p := need.Process
			if need.Facts&proc.OwnRecord != 0 {
				need.Facts |= proc.Environment | proc.Folder // as the scanner does
			}
			w.asked[p.PID] |= need.Facts
			p.Failed |= need.Facts & w.unreadable[p.PID]
			p.Gone = p.Failed != 0 && truth[p.PID].Gone
			reveal(p, truth[p.PID], need.Facts&^p.Failed)
		}
	}
	return Judge(Case{
		Snapshot: snapshot, Read: read, Exists: func(path string) bool { return w.witnesses[path] }, Blind: w.blind,
		Holder:  func(s *proc.Snapshot, _ proc.Descriptor) *proc.Process { return s.ByPID(w.clientPID) },
		Catalog: builtIn, Memory: w.memory, Policy: w.policy, Intent: intent, Kept: w.kept, Engines: &w.engine,
	})
}

func reveal(p, truth *proc.Process, facts proc.Fact) {
	p.Known |= facts
	if facts&proc.Command != 0 {
		p.Exe, p.Args, p.Program = truth.Exe, truth.Args, builtIn.Identify(truth.Exe, truth.Args)
	}
	if facts&proc.Environment != 0 {
		p.Env, p.EnvHidden = truth.Env, truth.EnvHidden
	}
	if facts&proc.Usage != 0 {
		p.CPU, p.Memory = truth.CPU, truth.Memory
	}
	if facts&proc.Folder != 0 {
		p.Cwd, p.CwdDeleted = truth.Cwd, truth.CwdDeleted
	}
	if facts&proc.Launcher != 0 {
		p.Launch = truth.Launch
	}
	if facts&proc.Descriptors != 0 {
		p.Files, p.Window = truth.Files, truth.Window
	}
	if facts&proc.Stdio != 0 {
		p.Channels = slices.DeleteFunc(slices.Clone(truth.Files), func(file proc.Descriptor) bool { return file.FD > 2 || !file.IsChannel() })
	}
	if facts&proc.Work != 0 {
		p.Counters = truth.Counters
	}
	if facts&proc.OwnRecord != 0 {
		p.Record = truth.Record
	}
}

// sweep lets time pass, and then judges and remembers. It stops nothing.
func (w *world) sweep(after time.Duration) Ruling {
	w.awake += after
	if w.burning != nil {
		w.burning.CPU += after
	}
	ruling := w.judge(Intent{})
	w.memory = ruling.Memory
	return ruling
}

// settle sweeps until every quarantine that runs undisturbed has ended.
func (w *world) settle() Ruling {
	w.sweep(time.Second)
	return w.sweep(w.policy.Quarantine)
}

// outcome sums up what a ruling says of p: "reaped severed", "offered suspected", "quarantined", a protection, or "no finding".
func outcome(ruling Ruling, p *proc.Process) string {
	f := findingWith(ruling.Findings, p)
	switch {
	case f == nil:
		return "no finding"
	case findingWith(ruling.Stop, p) != nil:
		return "reaped " + string(f.Basis)
	case f.Verdict == KillReady:
		return "offered " + string(f.Basis)
	case f.Verdict == Quarantined:
		return "quarantined"
	default:
		return string(f.Protection)
	}
}

func findingWith(findings []Finding, p *proc.Process) *Finding {
	for i := range findings {
		if slices.Contains(proc.IDs(findings[i].Members), p.ID) {
			return &findings[i]
		}
	}
	return nil
}
