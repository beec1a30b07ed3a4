package verdict

import (
	"slices"

	"agentreaper/engine/catalog"
	"agentreaper/engine/proc"
)

// tree is a set of processes that is judged as one, and what has been learnt of it so far.
type tree struct {
	members []*proc.Process // parents before children
	// tops are the members whose parents are outside: the root, and the other heads of its pipeline.
	tops     []*proc.Process
	detached bool
	// group is the same for detached trees that may be one pipeline.
	group int
	// suspect marks a detached tree that could be a leak, and so is a finding in its own right.
	suspect bool
	// hostsOnly marks a suspect whose root is of no concern in itself, so that it is no finding unless it is a candidate.
	hostsOnly bool
	// surplus marks one of too many copies of a program under a living host.
	surplus bool
	// unweighed marks a suspect that the question is not about.
	unweighed bool
	// container is set if the tree is only the stand-in for that container's dead client. It publishes these ports.
	container string
	published []int

	// pickedFrom is set if the tree is one of several processes that an intent has picked. It holds them all.
	pickedFrom *tree
	memberSet  map[*proc.Process]bool
	channels   map[end]bool

	// firstPass says that its descriptors have not been read, but will be if no protection holds without them.
	firstPass bool
	// opened says that they have been read, and that ends is filled in.
	opened bool
	ends   ends

	origin origin
	// was is what the last sweep remembered of it, and now what this one will.
	was      State
	now      State
	activity activity
	proof    *proof
	// caution and obstacle are clauses that say why it is only offered.
	caution, obstacle string

	protection Protection
	basis      Basis
	reason     string
	ruledBy    *Rule
	comeback   comeback
	held       string // why it waits for approval although its basis is automatic
}

func newTree(members []*proc.Process) *tree { return &tree{members: members, tops: members[:1:1]} }

func (t *tree) root() *proc.Process { return t.members[0] }

func (t *tree) holds(id proc.ID) bool {
	return id != proc.ID{} && t.find(func(p *proc.Process) bool { return p.ID == id }) != nil
}

func (t *tree) has(p *proc.Process) bool {
	if t.memberSet == nil {
		t.memberSet = make(map[*proc.Process]bool, len(t.members))
		for _, member := range t.members {
			t.memberSet[member] = true
		}
	}
	return t.memberSet[p]
}

// find returns the first member that is, or nil.
func (t *tree) find(is func(*proc.Process) bool) *proc.Process {
	if i := slices.IndexFunc(t.members, is); i >= 0 {
		return t.members[i]
	}
	return nil
}

func (t *tree) isSuspended() bool {
	return t.find(func(p *proc.Process) bool { return p.Stopped }) != nil
}

// chain is the root, its only child, that one's only child, and so on.
func (t *tree) chain() []*proc.Process {
	n := 1
	for ; n < len(t.members) && t.members[n].Parent == t.members[n-1].PID; n++ {
		if n+1 < len(t.members) && t.members[n+1].Parent == t.members[n-1].PID {
			break
		}
	}
	return t.members[:n]
}

// head is the program that the tree is about, after the shells and launchers that lead to it.
func (t *tree) head() []*proc.Process {
	if len(t.members) == 1 {
		return t.members[:1:1]
	}
	return headOf(t.root(), func(parent *proc.Process) (children []*proc.Process) {
		for _, p := range t.members[1:] {
			if p.Parent == parent.PID {
				children = append(children, p)
			}
		}
		return children
	})
}

// headOf follows launchers down from top for as long as each has one child. An agent may be its own launcher.
func headOf(top *proc.Process, childrenOf func(*proc.Process) []*proc.Process) []*proc.Process {
	head := []*proc.Process{top}
	for p := top; mayLaunch(p); head = append(head, p) {
		children := childrenOf(p)
		if len(children) != 1 || p.IsAgent() && (!IsSameAgent(p, children[0]) || children[0].LeadsSession()) {
			break
		}
		p = children[0]
	}
	return head
}

func mayLaunch(p *proc.Process) bool { return p.Program.Wrapper || IsGuard(p) || p.IsAgent() }

func (t *tree) main() *proc.Process { return mainOf(t.head()) }

// mainOf returns the process that a head is known by. A launcher stands in for the program if only the launcher names
// something that the catalogue knows, as `npm exec some-server` does for `node index.js`.
func mainOf(head []*proc.Process) *proc.Process {
	if i := slices.IndexFunc(head, (*proc.Process).IsAgent); i >= 0 {
		return head[i]
	}
	for _, p := range slices.Backward(head) {
		if p.Program.Kind != catalog.Unlisted && !IsGuard(p) {
			return p
		}
	}
	return head[len(head)-1]
}

// programs are the members whose kinds matter. A launcher has the kind of what it runs. By itself it is never worth
// sparing, since what it runs outlives it.
func (t *tree) programs() []*proc.Process {
	if t.pickedFrom != nil && t.root().Program.Wrapper {
		return nil
	}
	return t.members
}

// inspected are the members whose descriptors matter. A browser's helpers talk only to the browser, and their sandbox
// may keep them from being read.
func (t *tree) inspected() []*proc.Process {
	return slices.DeleteFunc(slices.Clone(t.members), ofKind(catalog.BrowserHelper))
}

// folder is where the tree works.
func (t *tree) folder() string {
	if cwd := t.main().Cwd; cwd != "" {
		return cwd
	}
	return t.root().Cwd
}

func (t *tree) worksUnder(project string) bool {
	return proc.IsUnder(t.folder(), project) || proc.IsUnder(t.root().Cwd, project)
}

// CanLeak reports whether p is a program of a kind that agents leave behind.
func CanLeak(p *proc.Process) bool {
	switch p.Program.Kind {
	case catalog.Agent, catalog.Supervisor, catalog.MCPServer, catalog.LanguageServer, catalog.Worker,
		catalog.DevServer, catalog.Watcher, catalog.Browser:
		return true
	default:
		return false
	}
}

func ofKind(kinds ...catalog.Kind) func(*proc.Process) bool {
	return func(p *proc.Process) bool { return slices.Contains(kinds, p.Program.Kind) }
}

// nameOf is what a process is called in a sentence.
func nameOf(p *proc.Process) string {
	if p.Program.Name != "" {
		return p.Program.Name
	}
	return p.Name
}
