package job

import (
	"slices"

	"agentreaper/engine/agents"
	"agentreaper/engine/catalog"
	"agentreaper/engine/proc"
)

func (in *Inventory) ownerOf(j *Job) Owner {
	root, origin := j.Root(), j.origin
	if j.Kind == Foreign {
		return Owner{Kind: ByService}
	}
	above := in.agentAbove(root)
	switch {
	case j.Kind == Agent && (above == nil || above.Program.Kind == catalog.Supervisor || root.Program.Kind == catalog.Supervisor):
		return Owner{Kind: ByAgent, Agent: root.Program.Agent, Process: root, Runner: root}
	case above != nil:
		in.read(proc.Environment, root)
		mark := markOf(root, above.Program.Agent)
		return in.sessionOf(root, above, Owner{Agent: above.Program.Agent, Run: mark.Run, Hook: mark.Hook && root.Program.ToolShellOf == ""})
	case origin.Owner != nil:
		return in.sessionOf(root, origin.Owner, Owner{Agent: origin.Agent, Run: origin.Run, Guessed: origin.Presumed, Hook: origin.Hook})
	case origin.Ended:
		return Owner{Kind: ByEndedAgent, Agent: origin.Agent, Run: origin.Run, Hook: origin.Hook}
	case origin.Agent != "":
		return Owner{Kind: ByAgent, Agent: origin.Agent, Run: origin.Run, Guessed: true, Hook: origin.Hook}
	case in.Inquiry.IsTop(root):
		in.read(proc.Launcher, root)
		if !j.IsHost() && (root.Launch == proc.Service || root.Launch == proc.MaybeService) {
			return Owner{Kind: ByService}
		}
	default:
		// A job that was cut out of another, other than a host, has that one's owner.
		if outer := in.cut(in.Snapshot.ParentOf(root)); !outer.IsHost() {
			return in.ownerOf(outer)
		}
	}
	return Owner{Kind: ByUser}
}

// sessionOf completes the owner of root, which the living agent started.
func (in *Inventory) sessionOf(root, agent *proc.Process, o Owner) Owner {
	o.Kind, o.Runner = ByAgent, in.cut(agent).Root()
	o.Process = o.Runner
	if agent.Program.Kind != catalog.Supervisor {
		return o
	}
	clients := slices.DeleteFunc(in.Snapshot.Own(), func(p *proc.Process) bool {
		return !IsClientOf(agent, p) || in.isLaunchedAgent(p)
	})
	work := slices.DeleteFunc(slices.Clone(in.Snapshot.Children(agent)), func(p *proc.Process) bool { return !in.Snapshot.Owns(p) || p.IsAgent() })
	in.read(proc.Folder|proc.Environment, slices.Concat(clients, work, []*proc.Process{root})...)
	if client, sure := ClientFor(root, clients, work); client != nil {
		o.Process, o.Guessed = in.cut(client).Root(), o.Guessed || !sure
	}
	return o
}

// isLaunchedAgent reports whether p is the second process of an agent that is its own launcher.
func (in *Inventory) isLaunchedAgent(p *proc.Process) bool {
	return !in.beginsJob(p) && in.Snapshot.ParentOf(p).IsAgent()
}

// markOf returns what p's variables say of one type of agent.
func markOf(p *proc.Process, agentType string) agents.Mark {
	for _, mark := range agents.Marks(p.Env, nil) {
		if mark.Agent == agentType {
			return mark
		}
	}
	return agents.Mark{}
}
