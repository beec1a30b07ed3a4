package verdict

import (
	"slices"

	"agentreaper/engine/agents"
	"agentreaper/engine/catalog"
	"agentreaper/engine/proc"
)

// tree is a set of processes that is judged as one, and what has been learnt of it so far.
type tree struct {
	members []*proc.Process // parents before children
	// tops are the members whose parents are outside: the root, and the other heads of its pipeline.
	tops     []*proc.Process
	detached bool
	// suspect marks a detached tree that could be a leak, and so is a finding in its own right.
	suspect bool
	// hostsOnly marks a suspect whose root is of no concern in itself, so that it is no finding unless it is a candidate.
	hostsOnly bool
	// surplus marks one of too many copies of a program under a living host.
	surplus       bool
	onlyExplained bool

	// outputMarks stand in for hidden variables: see markByOutput.
	outputMarks []agents.Mark

	origin   origin
	was      Watch
	watch    Watch
	activity activity
	store    bool // it holds data that a stop could damage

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

// find returns the first member that is, or nil.
func (t *tree) find(is func(*proc.Process) bool) *proc.Process {
	if i := slices.IndexFunc(t.members, is); i >= 0 {
		return t.members[i]
	}
	return nil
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

// main is the program behind the shells and launchers. A launcher stands in for it if only the launcher names
// something that the catalogue knows, as `npm exec some-server` does for `node index.js`.
func (t *tree) main() *proc.Process {
	var named *proc.Process
	chain := t.chain()
	for i, p := range chain {
		if p.Program.Kind != catalog.Unlisted {
			named = p
		}
		if !p.Program.Wrapper || i == len(chain)-1 {
			if named == nil {
				return p
			}
			break
		}
	}
	return named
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

func (t *tree) protect(protection Protection, reason string) {
	if t.protection == "" && protection != "" {
		t.protection, t.basis, t.reason = protection, "", reason
	}
}

// leaks reports whether programs of this kind are what agents leave behind.
func leaks(kind catalog.Kind) bool {
	switch kind {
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
