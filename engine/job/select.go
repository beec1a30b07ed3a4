package job

import (
	"errors"
	"slices"

	"agentreaper/engine/catalog"
	"agentreaper/engine/proc"
	"agentreaper/engine/verdict"
)

var hostReasons = map[Kind]string{
	Agent:  "It is an agent.",
	Shell:  "It is a shell that a person types in.",
	App:    "It is an app that people work in.",
	Daemon: "It is a shared daemon.",
}

// WhyLeft says why a stop of many jobs at once leaves this one running, or is empty.
func (in *Inventory) WhyLeft(j *Job) string {
	switch {
	case j.IsHost():
		return hostReasons[j.Kind]
	case j.Untouchable != "":
		return j.Untouchable
	case j.Kind == Container:
		return ""
	case in.readsCaller(j):
		return "It is part of this very command."
	}
	// A script or a guard passes its own end on to the agent or the terminal that it runs.
	for _, p := range in.Snapshot.Tree(j.Root(), nil) {
		if below := in.cut(p); below.Kind == Agent || below.Kind == Shell {
			return "It runs an agent or a person's shell."
		}
	}
	return ""
}

// readsCaller reports whether a job may be a later part of the pipeline that the program that looks is in.
func (in *Inventory) readsCaller(j *Job) bool {
	root, self := j.Root(), in.Snapshot.ByPID(in.Snapshot.Self)
	if self == nil || root.Group != self.Group || !in.callers[in.Snapshot.ParentOf(root)] {
		return false
	}
	in.read(proc.Descriptors, root)
	return root.File(0).Kind == proc.Pipe
}

// ErrNoSession means that no agent is seen to have run this program.
var ErrNoSession = errors.New("no agent's session is seen to run this command")

// Session returns the session that runs the program that looks.
func (in *Inventory) Session() (Owner, error) {
	self := in.Of(in.Snapshot.ByPID(in.Snapshot.Self))
	if self == nil || self.Owner.Runner == nil || self.Owner.Run == "" && (self.Owner.Guessed || runsManySessions(self.Owner.Runner)) {
		return Owner{}, ErrNoSession
	}
	return self.Owner, nil
}

func runsManySessions(agent *proc.Process) bool {
	return agent.Program.Kind != catalog.Agent || agent.Program.Channel
}

// Started reports whether it is certain that a session started the job.
func (session Owner) Started(j *Job) bool {
	switch o := j.Owner; {
	case o.Agent != session.Agent:
		return false
	case o.Run != "" && o.Run == session.Run:
		return true
	default:
		return o.Runner == session.Runner && !o.Guessed && !runsManySessions(session.Runner)
	}
}

// WhyNotFor says why a session may not stop a job without asking anybody, or is empty.
func (in *Inventory) WhyNotFor(session Owner, j *Job) string {
	switch {
	case !session.Started(j):
		return "This session did not start it."
	case in.WhyLeft(j) != "":
		return in.WhyLeft(j)
	case j.Owner.Hook:
		return "A hook started it, and other sessions may use it."
	case in.mayServeAgent(j):
		return "It is one of the session's own servers."
	default:
		return j.Spared
	}
}

// mayServeAgent also looks at the input, since the servers and commands of some agents are started alike.
func (in *Inventory) mayServeAgent(j *Job) bool {
	root := j.Root()
	if j.Kind == Server || j.origin.Server {
		return true
	}
	if root.Program.ToolShellOf != "" || root.LeadsSession() || j.Kind != Task || in.callers[in.Snapshot.ParentOf(root)] && !in.Snapshot.ParentOf(root).IsAgent() {
		return false
	}
	in.read(proc.Descriptors, root)
	return !root.Knows(proc.Descriptors) || root.File(0).IsChannel()
}

// StartedBy returns a session's tasks and detached jobs, oldest first. It leaves out the session's servers, and all
// that belongs to the command that runs the program that looks.
func (in *Inventory) StartedBy(session Owner) []*Job {
	return slices.DeleteFunc(in.All(), func(j *Job) bool {
		return j.Kind == Agent || !session.Started(j) || in.mayServeAgent(j) || in.inCallingCommand(j.Root())
	})
}

func (in *Inventory) inCallingCommand(p *proc.Process) bool {
	for range in.Snapshot.Processes {
		if in.callers[p] || in.Inquiry.IsTop(p) {
			break
		}
		p = in.Snapshot.ParentOf(p)
	}
	return in.callers[p] && !p.IsAgent() && !verdict.IsGuard(p)
}
