package verdict

import (
	"agentreaper/engine/agents"
	"agentreaper/engine/catalog"
	"agentreaper/engine/proc"
)

// traceLineage records where each descendant of an agent came from, while that can still be seen.
func (j *judge) traceLineage() {
	for _, t := range j.forest {
		j.traceTree(t)
	}
}

func (j *judge) traceTree(t *tree) {
	for _, p := range t.members {
		parent := j.Snapshot.ParentOf(p)
		old, remembered := j.Memory.descent(p)
		descent, traced := j.descentFrom(parent, p)
		// What was seen before its parent changed is the better witness. Until then, the latest look is: a process
		// may have been seen between its fork and its exec.
		if remembered && (!traced || old.Parent != descent.Parent) {
			descent, traced = old, true
		}
		if !traced {
			continue
		}
		if descent.Owner != (proc.ID{}) && descent.OwnerEnded == 0 && j.Snapshot.Find(descent.Owner) == nil {
			descent.OwnerEnded = j.Snapshot.Now.Unix()
		}
		j.next.Lineage[p.PID] = descent
	}
}

func (j *judge) descentFrom(parent, p *proc.Process) (Descent, bool) {
	if parent == nil || !j.ours(parent) || j.adopts(parent) {
		return Descent{}, false
	}
	if parent.IsAgent() && !IsSameAgent(parent, p) {
		return Descent{
			Start: p.Start, Parent: parent.ID, Agent: parent.Program.Agent, Owner: parent.ID,
			Server: !p.LeadsSession() && (!p.Program.Shell || agents.Of(parent.Program.Agent).CommandsLeadSessions),
			Task:   p.LeadsSession() && p.Program.Shell,
		}, true
	}
	descent, inherited := j.next.descent(parent)
	if !inherited {
		// A program that can leak is remembered anyway, so that a change of parent shows an unknown subreaper.
		return Descent{Start: p.Start, Parent: parent.ID}, leaks(p.Program.Kind)
	}
	descent.Start, descent.Parent, descent.Task = p.Start, parent.ID, false
	descent.Server = descent.Server && parent.Program.Wrapper && !p.LeadsSession()
	descent.Disowned = descent.Disowned || descent.Agent != "" && isBoundary(parent)
	return descent, true
}

// bequeath passes an origin that only the root's variables or arguments show to the members below it, whose own may
// be hidden or overwritten.
func (j *judge) bequeath(t *tree) {
	root := t.root()
	if recorded, _ := j.next.descent(root); recorded.Agent != "" || t.origin.agent == "" || len(t.members) == 1 {
		return
	}
	descent := Descent{Start: root.Start, Agent: t.origin.agent, Server: t.origin.server}
	if t.origin.owner != nil && !t.origin.presumed {
		descent.Owner = t.origin.owner.ID
	}
	kept, had := j.next.Lineage[root.PID]
	j.next.Lineage[root.PID] = descent
	j.traceTree(&tree{members: t.members[1:]})
	if j.next.Lineage[root.PID] = kept; !had {
		delete(j.next.Lineage, root.PID)
	}
}

// IsSameAgent reports whether child is the agent that parent launched, or one more of a supervisor's own processes.
func IsSameAgent(parent, child *proc.Process) bool {
	above, below := parent.Program, child.Program
	return above.Agent == below.Agent && above.Agent != "" && (above.Kind == below.Kind || above.Wrapper) &&
		(below.Kind == catalog.Agent || below.Kind == catalog.Supervisor)
}
