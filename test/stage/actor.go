package stage

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/netip"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"agentreaper/engine/proc"
	"agentreaper/engine/scan"
	"agentreaper/engine/stop"
	"agentreaper/test/stage/script"
)

// Stdio is where an actor's stdin, stdout and stderr lead.
type Stdio = script.Stdio

// The parent holds the far ends, and discards what is written.
const (
	Inherit = script.Inherit // the parent's own; /dev/null for an actor without one
	Null    = script.Null
	Sockets = script.Sockets // socket pairs, as Node gives its children
	Pipes   = script.Pipes
	Output  = script.Output // no stdin, and socket pairs for the other two
	Pty     = script.Pty    // a new terminal, whose session the actor leads
)

// Role is what an actor does once it stands. In every role but Real it outlives a hang-up and a broken pipe.
type Role = script.Role

// The roles.
const (
	Idle   = script.Idle
	Spin   = script.Spin   // uses all the CPU that nothing else wants
	Churn  = script.Churn  // uses about a fifth of a core, which unlike Spin it gets on a loaded machine too
	Write  = script.Write  // keeps writing to stdout
	Grow   = script.Grow   // takes 20 MB more each second, up to 800 MB
	Turns  = script.Turns  // works as an agent does: it draws, runs commands, and ends a turn every 30 s
	Fork   = script.Fork   // keeps starting idle copies of itself, of which ten live at a time
	Wrap   = script.Wrap   // ends when its children have, as npm and `sh -c` do
	Follow = script.Follow // ends when its parent has, as a browser's helpers do
	Leave  = script.Leave  // ends as soon as it has started its children, as the shell of `job &` does
	Real   = script.Real   // is no stand-in: Args are run, such as reap or sh. The fields after Role do not apply
	Cheap  = script.Cheap  // idles in one thread and little memory, for crowds. See Cheaply
)

// AnyPort, as Listen, is a TCP port on loopback that the system chooses.
const AnyPort = script.AnyPort

// Actor describes one process, and once started names it. See World.Path for what its strings may hold.
type Actor struct {
	Args []string // one string with spaces looks like a title that has overwritten the arguments
	Exe  string   // the executable's path or name, Args[0] by default. A path outside the world is moved into it
	Dir  string   // the working folder, the parent's by default

	Env      map[string]string // added to the parent's. {parent} becomes the parent's PID
	CleanEnv bool              // starts from the world's environment instead of the parent's

	Stdio  Stdio
	Log    string // a file that replaces stdout and stderr
	Setsid bool
	Role   Role

	Children []*Actor
	// Files are written as it starts. In paths and texts, {self} and {parent} become PIDs, and {start} becomes its start
	// as Claude Code records it.
	Files       map[string]string
	Holds       string // a file that it keeps open for writing, and locked
	Listen      string // AnyPort, or the path of a Unix socket
	ClientOf    *Actor // a listener that it stays connected to, started earlier or in the same call
	MemoryMB    int
	IgnoresTerm bool

	// Start fills in the rest.
	proc.ID
	Port int

	script string
}

// Program returns an idle actor whose arguments are the words of line.
func Program(line string, children ...*Actor) *Actor {
	return &Actor{Args: strings.Fields(line), Children: children}
}

// With changes an actor before it is started, and returns it.
func (a *Actor) With(change func(*Actor)) *Actor {
	change(a)
	return a
}

// Tree returns the actor and its descendants, parents first.
func (a *Actor) Tree() []*Actor { return append([]*Actor{a}, trees(a.Children)...) }

func trees(roots []*Actor) []*Actor {
	var all []*Actor
	for _, root := range roots {
		all = append(all, root.Tree()...)
	}
	return all
}

// Leaf returns the last of the actor's descendants: the program itself, under the likes of npm.
func (a *Actor) Leaf() *Actor {
	tree := a.Tree()
	return tree[len(tree)-1]
}

// Alive reports whether the actor has been started and has not ended.
func (a *Actor) Alive() bool { return a.PID != 0 && stop.Alive(a.ID) }

func (a *Actor) String() string {
	return fmt.Sprintf("%.70q (PID %d)", strings.Join(a.Args, " "), a.PID)
}

// Start starts each tree in a session of its own with no living parent, and waits until every process stands.
func (w *World) Start(roots ...*Actor) {
	w.t.Helper()
	for _, root := range roots {
		root.Setsid = true
	}
	launcher := &Actor{Args: []string{"launcher"}, Role: Leave, Stdio: Null, Setsid: true, CleanEnv: true, Children: roots}
	w.writeScripts(launcher)
	_, err := fmt.Fprintln(w.requests, launcher.script)
	w.must(err)
	w.Await(launcher)
}

// Line returns a command line that turns into the tree, for a shell or `reap guard` to run. The root keeps the stdio
// and session that it is given. Call Await once it has been run.
func (w *World) Line(root *Actor) []string {
	w.t.Helper()
	w.writeScripts(root)
	return []string{w.Program("actor"), script.Become, root.script}
}

// Await waits until every process of a tree stands, and those whose role is to leave have left.
func (w *World) Await(root *Actor) {
	w.t.Helper()
	for _, a := range root.Tree() {
		var report script.Report
		w.Until(a.String()+" to start", func() (ready bool) {
			report, ready = script.ReportOn(a.script)
			return ready
		})
		if report.Error != "" {
			w.t.Fatalf("stage: start %v: %s", a, report.Error)
		}
		address, _ := netip.ParseAddrPort(report.Address) // a Unix socket has no port
		a.ID, a.Port = report.ID, int(address.Port())
		if a.Role == Leave {
			w.awaitExit(a)
		}
	}
}

// Kill ends these actors with SIGKILL and leaves their children behind. It returns when their descriptors have closed.
func (w *World) Kill(actors ...*Actor) {
	w.t.Helper()
	for _, a := range actors {
		w.Signal(a, syscall.SIGKILL)
	}
	for _, a := range actors {
		w.awaitExit(a)
	}
}

// Signal sends a signal to an actor, unless it has ended.
func (w *World) Signal(a *Actor, signal syscall.Signal) {
	w.t.Helper()
	if a.PID == 0 {
		w.t.Fatalf("stage: %v has not been started", a)
	}
	if err := stop.Signal(a.ID, signal); !errors.Is(err, scan.ErrGone) {
		w.must(err)
	}
}

// awaitExit waits for the actor to be collected, because its first thread is a zombie while the others still hold its
// descriptors. A stopped or real parent may never collect it.
func (w *World) awaitExit(a *Actor) {
	w.t.Helper()
	lastAlive := time.Now()
	w.Until(a.String()+" to end", func() bool {
		p, err := scan.Lookup(a.PID)
		if err != nil || p.ID != a.ID {
			return true
		}
		if !p.Zombie {
			lastAlive = time.Now()
		}
		return time.Since(lastAlive) > 3*time.Second
	})
}

// Living returns every process started in the world that has not ended, with the copies that Fork has made.
func (w *World) Living() []proc.ID {
	w.t.Helper()
	ids, err := script.ReadProcessList(script.ProcessList(w.Dir))
	w.must(err)
	return slices.DeleteFunc(ids, func(id proc.ID) bool { return !stop.Alive(id) })
}

func (w *World) writeScripts(root *Actor) {
	w.t.Helper()
	for _, a := range root.Tree() {
		if a.script != "" || len(a.Args) == 0 {
			w.t.Fatalf("stage: %v has no arguments, or has been started before", a)
		}
		a.script = filepath.Join(script.Folder(w.Dir), strconv.FormatInt(w.scripts.Add(1), 10))
	}
	w.writeScript(root, w.Project)
}

func (w *World) writeScript(a *Actor, parentDir string) {
	w.t.Helper()
	s := script.Script{
		Path: a.script, Dir: w.Mkdir(cmp.Or(a.Dir, parentDir)), Args: w.paths(a.Args),
		Env: maps.Clone(a.Env), Files: map[string]string{}, Stdio: a.Stdio, Setsid: a.Setsid, Role: a.Role,
		Log: w.Path(a.Log), Holds: w.Path(a.Holds), Listen: w.Path(a.Listen), MemoryMB: a.MemoryMB, IgnoresTerm: a.IgnoresTerm,
	}
	s.Exe = w.Path(cmp.Or(a.Exe, a.Args[0]))
	switch a.Role {
	case Real:
		s.Exe = w.realProgram(s.Exe)
	case Cheap:
		s.Exe = w.cheapStandIn(s.Exe, s.Args)
	default:
		s.Exe = w.standIn(s.Exe)
	}
	for name, value := range a.Env {
		s.Env[name] = w.Path(value)
	}
	for path, text := range a.Files {
		s.Files[w.inside(path)] = w.Path(text)
	}
	if a.CleanEnv {
		s.BaseEnv = w.environment()
	}
	if a.ClientOf != nil {
		if s.ClientOf = a.ClientOf.script; s.ClientOf == "" {
			w.t.Fatalf("stage: %v is a client of %v, which has not been started", a, a.ClientOf)
		}
	}
	for _, child := range a.Children {
		s.Children = append(s.Children, child.script)
		w.writeScript(child, s.Dir)
	}
	w.must(s.Save())
	w.own(s.Path)
}

func (w *World) realProgram(name string) string {
	w.t.Helper()
	w.Program("reap") // a shell may run it
	if _, ours := builds[name]; ours {
		return w.Program(name)
	}
	path, err := exec.LookPath(name)
	w.must(err)
	return path
}

func (w *World) paths(texts []string) []string {
	filled := make([]string, len(texts))
	for i, text := range texts {
		filled[i] = w.Path(text)
	}
	return filled
}
