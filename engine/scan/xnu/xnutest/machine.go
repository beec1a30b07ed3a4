// Package xnutest is a constructed Mac for tests. Its processes fork, exec and exit as XNU's do, and it answers the
// calls of xnu.Kernel with the kernel's own records. It starts and signals nothing real.
//
// It spells out Apple's offsets for itself, so that a slip in a decoder's constants does not cancel out.
package xnutest

import (
	"maps"
	"net/netip"
	"path"
	"slices"
	"strings"
	"sync"
	"time"

	"agentreaper/engine/proc"
	"agentreaper/engine/scan/xnu"
)

// Home is the user's home folder.
const Home = "/Users/dev"

// Mac is a machine. Change it only between calls.
type Mac struct {
	Launchd *Process
	// User is who asks, and who runs launchd's jobs.
	User int
	// Now is the wall clock. It moves on a little with every fork.
	Now time.Time
	// Before154 leaves out the first parent's version, as macOS did before 15.4.
	Before154 bool
	// InSandbox says that the caller is in an agent's sandbox, and may ask only about the processes that are Sandboxed.
	InSandbox bool
	// Departed are the TCP connections in TIME_WAIT: the local end, then the remote one.
	Departed [][2]netip.AddrPort
	// Numbers are the values of sysctls, by name.
	Numbers map[string]int
	// Windows are what the window server lists.
	Windows []xnu.Window
	// Intercept, if set, runs before each call, and fails it by returning an error.
	Intercept func(call string, pid int) error

	lock      sync.Mutex
	calls     map[string]int
	processes map[int]*Process
	counter   int
}

// Process is a process of a Mac.
type Process struct {
	PID, UID, Group int
	Started         time.Time
	Stopped, Zombie bool
	Sandboxed       bool
	// ArgsRefused makes the kernel withhold the arguments, as well as the variables.
	ArgsRefused bool

	Exe        string
	ExeDeleted bool
	Args, Env  []string
	Cwd        string
	CwdDeleted bool
	Files      map[int]*File

	Ticks, ChildTicks, Footprint           uint64
	LogicalWrites, ChildElapsed, UnixCalls int

	mac     *Mac
	parent  *Process
	session *session
	title   string
	hasTTY  bool // P_CONTROLT

	serial, parentSerial, version, firstParentVersion int
}

type session struct {
	leader int
	tty    *File
}

// New returns a Mac that runs only launchd.
func New(user int) *Mac {
	m := &Mac{User: user, Now: time.Unix(1_780_000_000, 250_000_000), calls: map[string]int{}, counter: 300}
	null := Device("/dev/null", 3<<24|2)
	m.Launchd = &Process{
		PID: 1, Group: 1, Started: m.Now, Exe: "/sbin/launchd", Args: []string{"/sbin/launchd"}, Cwd: "/",
		Env: []string{"PATH=/usr/bin:/bin", "HOME=" + Home}, Files: map[int]*File{0: null, 1: null, 2: null},
		mac: m, session: &session{leader: 1}, serial: 1, version: 7,
	}
	kernel := &Process{Started: m.Now, Exe: "kernel_task", mac: m, session: &session{}}
	kernel.parent, m.Launchd.parent = kernel, kernel
	m.processes = map[int]*Process{0: kernel, 1: m.Launchd}
	return m
}

// Reader returns a new reader of the Mac, whose ticks are Apple silicon's.
func (m *Mac) Reader() *xnu.Reader { return xnu.NewReader(m, xnu.Timebase{Numer: 125, Denom: 3}) }

// Calls returns how often each call was made since Calls last returned.
func (m *Mac) Calls() map[string]int {
	calls := m.calls
	m.calls = map[string]int{}
	return calls
}

func (m *Mac) next() int {
	m.counter++
	return m.counter
}

// Job has launchd start a program, in a process group of its own.
func (m *Mac) Job(exe string, args ...string) *Process {
	p := m.Launchd.Start(exe, args...)
	p.UID, p.Group = m.User, p.PID
	return p
}

// Fork returns a copy of p, as its child.
func (p *Process) Fork() *Process {
	m, child := p.mac, *p
	m.Now = m.Now.Add(20 * time.Millisecond)
	child.PID, child.Started, child.parent = m.next(), m.Now, p
	child.serial, child.parentSerial, child.version, child.firstParentVersion = m.next(), p.serial, m.next(), p.version
	child.Files, child.Env = maps.Clone(p.Files), slices.Clone(p.Env)
	child.hasTTY = p.hasTTY && p.session.tty != nil
	child.Ticks, child.ChildTicks, child.LogicalWrites, child.ChildElapsed, child.UnixCalls = 0, 0, 0, 0, 0
	m.processes[child.PID] = &child
	return &child
}

// Exec replaces p's program. That makes it forget a parent that has died.
func (p *Process) Exec(exe string, args ...string) *Process {
	p.Exe, p.Args, p.title = exe, append([]string{exe}, args...), ""
	p.version, p.parentSerial = p.mac.next(), p.parent.serial
	maps.DeleteFunc(p.Files, func(fd int, _ *File) bool { return fd > 2 })
	return p
}

// Start forks a child that runs a program.
func (p *Process) Start(exe string, args ...string) *Process { return p.Fork().Exec(exe, args...) }

// Setsid makes p lead a new session, which has no terminal.
func (p *Process) Setsid() *Process {
	p.session, p.Group, p.hasTTY = &session{leader: p.PID}, p.PID, false
	return p
}

// TakeTerminal makes p lead a new session on tty, with tty for its stdio.
func (p *Process) TakeTerminal(tty *File) *Process {
	p.Setsid().session.tty = tty
	p.hasTTY, p.Files[0], p.Files[1], p.Files[2] = true, tty, tty, tty
	return p
}

// Retitle writes over p's arguments, as setting process.title in Node does.
func (p *Process) Retitle(title string) *Process {
	p.title = title
	return p
}

// Reuse ends p, and gives its PID to a stranger.
func (p *Process) Reuse() {
	stranger := p.mac.Job("/bin/stranger")
	p.Exit()
	delete(p.mac.processes, stranger.PID)
	stranger.PID, stranger.Group, p.mac.processes[p.PID] = p.PID, p.PID, stranger
}

// Exit ends p. Launchd adopts its children, and if it led a session, that session's terminal is revoked.
func (p *Process) Exit() {
	delete(p.mac.processes, p.PID)
	for _, other := range p.mac.processes {
		if other.parent == p {
			other.parent = p.mac.Launchd
		}
	}
	if p.session.leader == p.PID && p.session.tty != nil {
		p.session.tty.Revoked, p.session.tty = true, nil
	}
}

// ID is the identity that a scan should give p.
func (p *Process) ID() proc.ID { return proc.ID{PID: p.PID, Start: uint64(p.serial)} }

func (p *Process) name() string {
	name := path.Base(p.Exe)
	return name[:min(len(name), 16)]
}

// restricted reports whether p is one of Apple's own programs, whose environment is withheld.
func (p *Process) restricted() bool {
	return slices.ContainsFunc([]string{"/bin/", "/sbin/", "/usr/bin/", "/System/"}, func(folder string) bool {
		return strings.HasPrefix(p.Exe, folder)
	})
}
