package verdict

import (
	"cmp"
	"path"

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
		if descent.Owner != (proc.ID{}) && j.Snapshot.Find(descent.Owner) == nil {
			descent.OwnerEnded = cmp.Or(descent.OwnerEnded, j.Snapshot.Now.Unix())
			// What a server's shell starts once the agent has gone is its next command, and no server.
			descent.Server = descent.Server && old.Server
		}
		j.next.Lineage[p.PID] = descent
	}
}

func (j *judge) descentFrom(parent, p *proc.Process) (Descent, bool) {
	if j.isRoot(p) {
		return Descent{}, false
	}
	descent, inherited := j.next.descent(parent)
	if parent.IsAgent() && !IsSameAgent(parent, p) {
		// Where commands do not lead sessions, one that has replaced its shell looks just like a server.
		isServer := !p.LeadsSession() && (p.Program.Channel || agents.Of(parent.Program.Agent).CommandsLeadSessions)
		started := Descent{Start: p.Start, Parent: parent.ID, Agent: parent.Program.Agent, Owner: parent.ID, Server: isServer, Task: p.LeadsSession()}
		if !descent.Disowned {
			started.Witness = descent.Witness
		}
		return started, true
	}
	if IsGuard(parent) {
		j.need(proc.Environment, parent)
		j.fetch()
		if descent.Disowned {
			descent = Descent{}
		}
		descent.Witness, inherited = path.Join(cmp.Or(parent.Env["TMPDIR"], "/tmp"), proc.WitnessName(parent.ID)), true
	}
	if !inherited {
		// A program that can leak is remembered anyway, so that a change of parent shows an unknown subreaper.
		return Descent{Start: p.Start, Parent: parent.ID}, CanLeak(p)
	}
	descent.Start, descent.Parent, descent.Task = p.Start, parent.ID, false
	descent.Server = descent.Server && parent.Program.Wrapper && !p.LeadsSession()
	descent.Disowned = descent.Disowned || (descent.Agent != "" || descent.Witness != "") && IsHost(parent)
	return descent, true
}

// remember records an origin that was not learnt from p's parent, unless a sweep has seen a better one.
func (j *judge) remember(p *proc.Process, descent Descent) {
	if recorded, _ := j.next.descent(p); recorded.Agent != "" {
		return
	}
	if parent := j.Snapshot.ParentOf(p); parent != nil {
		descent.Parent = parent.ID
	}
	descent.Start = p.Start
	j.next.Lineage[p.PID] = descent
}

// passOriginDown records, for the members below the root, an origin that only the root's variables or arguments show.
// Their own may be hidden or overwritten.
func (j *judge) passOriginDown(t *tree) {
	root := t.root()
	if recorded, _ := j.next.descent(root); recorded.Agent != "" || !t.origin.known() || t.origin.mayLive || len(t.members) == 1 {
		return
	}
	descent := Descent{Start: root.Start, Agent: t.origin.agent, Witness: t.origin.witness}
	if t.origin.owner != nil && !t.origin.presumed && !IsGuard(t.origin.owner) {
		descent.Owner = t.origin.owner.ID
	}
	kept, had := j.next.Lineage[root.PID]
	j.next.Lineage[root.PID] = descent
	j.traceTree(&tree{members: t.members[1:]})
	j.next.Lineage[root.PID] = kept
	if !had {
		delete(j.next.Lineage, root.PID)
	}
}

// IsSameAgent reports whether child is the agent that parent launched, or one more of a supervisor's own processes.
func IsSameAgent(parent, child *proc.Process) bool {
	above, below := parent.Program, child.Program
	return above.Agent == below.Agent && above.Agent != "" && (above.Kind == below.Kind || above.Wrapper) &&
		(below.Kind == catalog.Agent || below.Kind == catalog.Supervisor)
}
