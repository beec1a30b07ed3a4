package verdict

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	"agentreaper/engine/agents"
	"agentreaper/engine/catalog"
	"agentreaper/engine/proc"
	"agentreaper/engine/words"
)

// origin is who started a tree, and whether they still live.
type origin struct {
	agent   string // the type of the nearest agent
	marks   []agents.Mark
	lineage Descent
	pids    []int // of the agents that are named

	// server says that an agent started it as a server, command that it descends from one of an agent's commands, and
	// task that it is the very shell of such a command.
	server, command, task bool
	hook                  bool // it descends from one of the agent's hooks

	witness string // of the guard that started it

	owner      *proc.Process
	presumed   bool // the owner is only an older agent of the right type
	takenOver  bool
	mayLive    bool   // no owner is known, but an agent or a person may still want it
	doubt      string // why it cannot be told whether an owner lives
	mayBeTyped bool   // its marker may have come through a terminal that a person types in
}

func (o *origin) known() bool { return o.agent != "" || o.witness != "" }

// hasEnded reports whether an agent started the tree, and is sure to have ended.
func (o *origin) hasEnded() bool { return o.agent != "" && o.owner == nil && !o.mayLive }

// mayShareAgent reports whether two trees may have been started by one agent.
func (o *origin) mayShareAgent(other *origin) bool {
	samePID := slices.ContainsFunc(o.pids, func(pid int) bool { return slices.Contains(other.pids, pid) })
	return o.isFrom(other.agent) && (samePID || len(o.pids) == 0 || len(other.pids) == 0)
}

func (o *origin) isOfRun(runs []string) bool {
	return slices.ContainsFunc(o.marks, func(m agents.Mark) bool { return m.Run != "" && slices.Contains(runs, m.Run) })
}

// claims gathers what lineage, variables and arguments say about where a detached tree came from.
func (j *judge) claims(t *tree) origin {
	root := t.root()
	var o origin
	if o.lineage, _ = j.next.descent(root); o.lineage.Disowned {
		return origin{}
	}
	env := j.variables(t)
	// A tool shell's arguments and a sweep's own sight do not pass through a terminal.
	isSure := root.Program.ToolShellOf != "" || o.lineage.Agent != ""
	believe := func(sender int, carries func(map[string]string) bool) bool {
		passage := j.passageOf(t, env, sender, carries)
		o.mayBeTyped = o.mayBeTyped || passage == perhapsTyped && !isSure
		o.mayLive = o.mayBeTyped
		return passage != typed
	}
	o.marks = slices.DeleteFunc(j.Catalog.Marks(env), func(m agents.Mark) bool {
		return !believe(m.PID, func(other map[string]string) bool { return slices.Contains(j.Catalog.Marks(other), m) })
	})
	// On Linux a guard adopts every orphan below it, so having been its child says no more than its marker does.
	if witness := cmp.Or(env[proc.GuardVariable], o.lineage.Witness); witness != "" {
		guard, _ := proc.GuardOf(witness)
		if believe(guard.PID, func(other map[string]string) bool { return other[proc.GuardVariable] == witness }) {
			o.witness = witness
		}
	}
	if root.EnvHidden && o.marks == nil {
		o.marks = j.marksOfOutput(root)
	}
	o.agent, o.command = root.Program.ToolShellOf, root.Program.ToolShellOf != ""
	for _, mark := range o.marks {
		// An agent's servers share its session. One that was begun after the agent is a command's.
		newSession := mark.PID != 0 && mark.PID < root.Session && root.Session <= root.PID
		o.agent, o.command, o.hook = cmp.Or(o.agent, mark.Agent), o.command || mark.Command || newSession, o.hook || mark.Hook
		if mark.PID != 0 {
			o.pids = append(o.pids, mark.PID)
		}
	}
	o.command = o.agent != "" && (o.command || root.LeadsSession())
	if o.lineage.Agent != "" {
		byVariable := slices.ContainsFunc(o.marks, func(m agents.Mark) bool { return m.Agent == o.lineage.Agent && m.Command })
		o.agent, o.command = o.lineage.Agent, !o.lineage.Server || byVariable || root.LeadsSession()
	}
	if o.lineage.Owner.PID != 0 {
		o.pids = append(o.pids, o.lineage.Owner.PID)
	}
	o.server = o.agent != "" && !o.command
	o.task = root.LeadsSession() && root.Program.ToolShellOf != ""
	o.hook = o.hook && !o.task
	return o
}

// adoptedTree returns the tree under a child of a guard, with its claims. A guard adopts what its command detaches.
func (j *judge) adoptedTree(top *proc.Process) *tree {
	j.need(proc.Command|proc.Environment|proc.Folder, top)
	j.fetch()
	t := newTree(j.Snapshot.Tree(top, nil))
	t.origin = j.claims(t)
	return t
}

// marksOfOutput returns what the path of a process's output says of its agent. The path names no process, but a drain
// knows which one ran the session, and leaves that in the lineage for later sweeps.
func (j *judge) marksOfOutput(p *proc.Process) []agents.Mark {
	for _, fd := range []int{1, 2} {
		if mark, found := agents.MarkOfOutput(p.File(fd).Path); found {
			if slices.Contains(j.Intent.Runs, mark.Run) {
				mark.PID = j.Intent.Owner.PID
				j.remember(p, Descent{Agent: mark.Agent, Owner: j.Intent.Owner})
			}
			return []agents.Mark{mark}
		}
	}
	return nil
}

// variables returns the marker variables that the root was started with.
func (j *judge) variables(t *tree) map[string]string {
	if !t.root().EnvHidden || len(t.root().Env) > 0 {
		return t.root().Env
	}
	for _, p := range j.heirs(t) {
		if !p.EnvHidden && p.Knows(proc.Environment) {
			return p.Env
		}
	}
	return nil
}

// traceOrigins finds each suspect's living owner, if it has one.
func (j *judge) traceOrigins(suspects []*tree) {
	for _, t := range suspects {
		j.need(proc.Command|proc.Usage, t.members...)
		j.need(proc.Launcher, t.tops...)
	}
	if len(suspects) > 0 {
		j.need(proc.OwnRecord, j.agents...)
	}
	j.fetch()
	for _, t := range suspects {
		j.need(proc.Folder, t.root(), t.main())
	}
	j.fetch()
	for _, t := range suspects {
		j.findOwner(t)
		j.passOriginDown(t)
	}
}

func (j *judge) findOwner(t *tree) {
	o, root := &t.origin, t.root()
	guard, isWitness := proc.GuardOf(o.witness)
	isWitness = isWitness && guard.PID != 1
	if p := j.Snapshot.Find(guard); isWitness && p != nil {
		o.owner = p
		return
	}
	if !isWitness || j.Exists == nil || !j.Exists(o.witness) {
		o.witness = ""
	}
	if o.agent == "" {
		// With nothing to go by, as when a browser has overwritten its variables, any older agent may be its owner.
		olderAgent := slices.ContainsFunc(j.agents, func(agent *proc.Process) bool { return couldHaveStarted(agent, t) && !t.holds(agent.ID) })
		o.mayLive = o.mayLive || o.witness == "" && !j.rules.any(root) && (olderAgent || j.nameless != nil)
		return
	}
	if j.nameless != nil {
		o.doubt = "what " + j.nameless.Name + ofPID(j.nameless.PID) + " is, and it may be the owner"
	}
	for _, pid := range o.pids {
		if j.Hidden != nil && pid != 0 && j.Snapshot.ByPID(pid) == nil && j.Hidden(pid) {
			o.doubt = "PID " + strconv.Itoa(pid) + ", which the system hides and which may be the owner"
		}
	}
	// A supervisor outlives the sessions that it ran, so having been its child is not enough.
	if p := j.Snapshot.Find(o.lineage.Owner); p != nil && (p.Program.Kind != catalog.Supervisor || !o.isElsewhere(p)) {
		o.owner = p
	}
	for _, mark := range o.marks {
		// A process that is newer than the tree has only been given the PID of the one that started it.
		if p := j.Snapshot.ByPID(mark.PID); o.owner == nil && p != nil && p.Compare(root.ID) < 0 && j.couldBeAgent(p) {
			o.owner = p
		}
	}
	for _, agent := range j.agents {
		if t.holds(agent.ID) || o.owner == agent || agent.Gone {
			continue
		}
		if o.isListedBy(agent) {
			o.owner, o.takenOver, o.presumed = agent, true, false
			return
		}
		if agent.Program.Agent == o.agent && !agent.Knows(proc.OwnRecord) {
			o.doubt = "the record of a living " + agents.Title(o.agent) + ", which may have taken it over"
		}
		if o.owner == nil && o.mayBelongTo(agent, t) && couldHaveStarted(agent, t) {
			o.owner, o.presumed = agent, true
		}
		// What a hook has detached may serve every session of its agent.
		o.mayLive = o.mayLive || o.mayBelongTo(agent, t) || o.hook && agent.Program.Agent == o.agent
	}
	if o.owner == nil && len(o.pids) == 0 {
		o.owner = j.editorOf(t)
		o.presumed = o.owner != nil
	}
	o.mayLive = o.mayLive && o.owner == nil
}

// editorOf returns a living editor that is older than the tree and has the tree's agent built in, or nil.
func (j *judge) editorOf(t *tree) *proc.Process {
	agent := agents.Of(t.origin.agent)
	if agent.Editors == nil {
		return nil
	}
	for _, p := range j.Snapshot.Processes {
		if p.Compare(t.root().ID) < 0 && j.Snapshot.Owns(p) && agent.IsEditor(p.Name, p.Exe) {
			return p
		}
	}
	return nil
}

// couldBeAgent rules out only what is certainly none: an agent may be installed under any name, or run as another user.
func (j *judge) couldBeAgent(p *proc.Process) bool {
	j.need(proc.Command, p)
	j.fetch()
	return !p.System && (p.Program.Wrapper || p.Program.Kind != catalog.Init && p.Program.Kind != catalog.SharedDaemon)
}

// mayBelongTo reports whether agent is an older one of a type that the tree came from, and nothing names another.
func (o *origin) mayBelongTo(agent *proc.Process, t *tree) bool {
	kind := agent.Program.Agent
	named := o.lineage.Agent == kind && o.lineage.Owner != proc.ID{} ||
		slices.ContainsFunc(o.marks, func(m agents.Mark) bool { return m.Agent == kind && m.PID != 0 })
	return !named && o.isFrom(kind) && agent.Compare(t.root().ID) < 0 && !t.holds(agent.ID) && !o.isElsewhere(agent)
}

func (o *origin) isFrom(agent string) bool {
	return o.agent == agent || slices.ContainsFunc(o.marks, func(m agents.Mark) bool { return m.Agent == agent })
}

// couldHaveStarted is the presumption made where nothing names the owner. It yields if the tree's folder is gone
// while the agent works on in another, which is enough to offer the tree and never to reap it as abandoned.
func couldHaveStarted(agent *proc.Process, t *tree) bool {
	return agent.Compare(t.root().ID) < 0 && (!t.root().CwdDeleted || agent.Cwd == t.root().Cwd)
}

func (o *origin) isListedBy(agent *proc.Process) bool {
	record := agent.Record
	return record != nil && (o.isOfRun(record.Runs) ||
		record.Job != "" && slices.ContainsFunc(o.marks, func(m agents.Mark) bool { return m.Job == record.Job }))
}

// isElsewhere reports whether agent lists every session that it runs, and the tree's is not among them. An agent that
// lists none may be running a session that it keeps no record of, unless it is a supervisor.
func (o *origin) isElsewhere(agent *proc.Process) bool {
	hasRun := slices.ContainsFunc(o.marks, func(m agents.Mark) bool { return m.Agent == agent.Program.Agent && m.Run != "" })
	return hasRun && agent.Record != nil && agent.Record.ListsAllRuns && !o.isListedBy(agent) &&
		(len(agent.Record.Runs) > 0 || agent.Program.Kind == catalog.Supervisor)
}

// findOwnerByOutput looks for a living session's name in the path of the tree's output, which is where an agent keeps
// the output of its tasks. It is the only trace of a takeover where the variables are hidden.
func (j *judge) findOwnerByOutput(t *tree) {
	path := t.root().File(1).Path
	if path == "" {
		return
	}
	for _, agent := range j.agents {
		if t.origin.owner != nil && !t.origin.presumed || agent.Record == nil || t.holds(agent.ID) {
			continue
		}
		if slices.ContainsFunc(agent.Record.Runs, func(run string) bool { return strings.Contains(path, "/"+run+"/") }) {
			t.origin.owner, t.origin.takenOver, t.origin.presumed = agent, true, false
		}
	}
}

// starter names who started a tree whose owner has ended: "Claude Code, which ended 3 h ago".
func (j *judge) starter(o *origin) string {
	switch {
	case o.agent == "":
		return "reap guard, which was killed"
	case o.lineage.OwnerEnded == 0 || j.Snapshot.Now.Unix()-o.lineage.OwnerEnded < 60:
		return agents.Title(o.agent) + ", which has ended"
	default:
		return agents.Title(o.agent) + ", which ended " + words.Span(j.Snapshot.Now.Sub(time.Unix(o.lineage.OwnerEnded, 0))) + " ago"
	}
}

// title is what a process is called in a sentence, with an agent under its proper name.
func (j *judge) title(p *proc.Process) string {
	if p.Program.Agent != "" {
		return agents.Title(p.Program.Agent)
	}
	return nameOf(p)
}
