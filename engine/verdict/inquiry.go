package verdict

import (
	"cmp"
	"slices"

	"agentreaper/engine/agents"
	"agentreaper/engine/catalog"
	"agentreaper/engine/proc"
)

// Inquiry answers questions about a snapshot that has been judged. It reads more details as it needs them, and changes
// no verdict.
type Inquiry struct {
	judge *judge
	trees map[*proc.Process]*tree // by each of their tops
}

// Origin is what is known of where the top of a tree came from.
type Origin struct {
	Detached bool
	// Suspect says that it is a finding in its own right.
	Suspect bool

	Agent string // the type of the agent that started it
	Run   string // that agent's session or thread
	// Owner is the living agent that it belongs to. Presumed says that this is only an older agent of the right type.
	Owner    *proc.Process
	Presumed bool
	// InDoubt says that a person may have typed it, in a terminal that the agent started.
	InDoubt bool
	// Ended says that its agent is sure to have ended.
	Ended bool
	// Server and Hook say that the agent started it as a server, or from a hook.
	Server, Hook bool
}

// askedAbout returns the suspects that must be weighed. Reading what a flood of leaks has open would be most of the time
// that a question about one port takes. A rule is judged by all that it matches, so with rules none is left out.
func (j *judge) askedAbout(suspects []*tree) []*tree {
	if j.Only == nil || len(j.Policy.Rules) > 0 || len(suspects) == 0 {
		return suspects
	}
	// The trees of one process group may turn out to be one pipeline.
	asked, groups := j.Only(), map[int]bool{}
	for _, t := range j.forest {
		// A container's client answers for the container's ports, which it does not hold.
		if t.detached && t.find(func(p *proc.Process) bool { return p.Program.Relay || slices.Contains(asked, p) }) != nil {
			groups[t.group] = true
		}
	}
	return slices.DeleteFunc(suspects, func(t *tree) bool {
		t.unweighed = !groups[t.group]
		return t.unweighed
	})
}

// IsTop reports whether p heads a tree: its parent is not the user's, or only adopted it.
func (q *Inquiry) IsTop(p *proc.Process) bool { return q.judge.isRoot(p) }

func (q *Inquiry) treeOf(top *proc.Process) *tree {
	if q.trees == nil {
		q.trees = map[*proc.Process]*tree{}
		for _, t := range q.judge.forest {
			for _, p := range t.tops {
				q.trees[p] = t
			}
		}
	}
	return q.trees[top]
}

// Heads returns the tops of the pipeline that top is in, the oldest first.
func (q *Inquiry) Heads(top *proc.Process) []*proc.Process {
	if t := q.treeOf(top); t != nil {
		return t.tops
	}
	return []*proc.Process{top}
}

// Origin traces the top of a tree, or a child of a guard, which adopts what its command detaches.
func (q *Inquiry) Origin(top *proc.Process) Origin {
	j, t := q.judge, q.treeOf(top)
	if t == nil {
		t = j.adoptedTree(top)
	}
	if t.origin.agent != "" && (!t.suspect || t.origin.witness != "") {
		// A guard answers for the tree in a verdict, but an agent started it.
		unguarded := *t
		t, unguarded.origin.witness, unguarded.origin.owner = &unguarded, "", nil
		j.need(proc.OwnRecord, j.agents...)
		j.fetch()
		j.findOwner(t)
	}
	o := &t.origin
	found := Origin{Detached: t.detached, Suspect: t.suspect, Agent: o.agent, Ended: o.hasEnded(), Server: o.server, Hook: o.hook}
	if o.agent != "" {
		found.Owner, found.Presumed, found.InDoubt = o.owner, o.presumed, o.mayBeTyped
	}
	if i := slices.IndexFunc(o.marks, func(m agents.Mark) bool { return m.Agent == o.agent }); i >= 0 {
		found.Run = o.marks[i].Run
	}
	return found
}

// IsServer reports whether the agent that is p's parent started p as a server.
func (q *Inquiry) IsServer(p *proc.Process) bool {
	descent, _ := q.judge.next.descent(p)
	return descent.Server
}

// Spares says why the user's whitelist or a keep spares these processes, or is empty.
func (q *Inquiry) Spares(members []*proc.Process) string {
	return q.judge.isWhitelisted(newTree(members))
}

// IsKept reports whether the user has spared one of these processes until it exits.
func (q *Inquiry) IsKept(members []*proc.Process) bool {
	return slices.ContainsFunc(q.judge.Kept, newTree(members).holds)
}

// Describe returns a finding about processes that are no finding by themselves, such as one command of a living agent.
func (q *Inquiry) Describe(members []*proc.Process) Finding {
	j := q.judge
	if !j.Snapshot.Owns(members[0]) {
		return *j.explainForeign(members[0])
	}
	// A suspect outside the case's projects has been weighed all the same.
	if t := q.treeOf(members[0]); t != nil && t.suspect && !t.unweighed && len(t.members) == len(members) {
		return j.describe(t)
	}
	return j.describe(q.part(members))
}

// Explain returns a finding with all its evidence.
func (q *Inquiry) Explain(f Finding) Finding {
	j := q.judge
	if f.Kind == catalog.Container {
		return j.explainContainer(f)
	}
	if !j.Snapshot.Owns(f.Root()) {
		return f
	}
	j.need(proc.Descriptors, newTree(f.Members).inspected()...)
	j.need(proc.Launcher, f.Root())
	j.fetch()
	t := cmp.Or(j.surplus[f.Root()], q.treeOf(f.Root()))
	if t == nil || !t.suspect && t.basis == "" {
		t = q.part(f.Members)
		next := f.Next
		f = j.describe(t)
		f.Next = next
	}
	t.ends, f.Ports = endsOf(t.members), t.ports()
	f.Evidence = j.evidence(t)
	return f
}

func (q *Inquiry) part(members []*proc.Process) *tree {
	j, t := q.judge, newTree(members)
	t.detached = j.isRoot(t.root()) && j.isDetached(t.root())
	j.need(proc.Command|proc.Usage, members...)
	j.fetch()
	j.need(proc.Folder, t.root(), t.main())
	j.fetch()
	j.measure(t)
	j.protectPart(t)
	return t
}
