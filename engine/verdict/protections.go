package verdict

import (
	"slices"

	"agentreaper/engine/catalog"
	"agentreaper/engine/proc"
)

// protections keep a tree from being a candidate. The first that holds is the one that is shown. Working is last,
// because it alone does not restart the quarantine.
var protections = []struct {
	name Protection
	// holds returns the reason in one sentence, or "".
	holds func(*judge, *tree) string
	// yields says when the tree may be a candidate all the same.
	yields func(*tree) bool
}{
	{LiveTerminal, (*judge).usesLiveTerminal, nil},
	{LiveOwner, (*judge).hasLiveOwner, isSurplus},
	{NotOurs, (*judge).isNotOurs, nil},
	{Service, (*judge).isService, nil},
	{InteractiveApp, (*judge).isInteractiveApp, nil},
	{SharedDaemon, (*judge).isSharedDaemon, isStrandedSupervisor},
	{InUse, (*judge).isInUse, nil},
	{Whitelisted, (*judge).isWhitelisted, nil},
	{Unknown, (*judge).isUnknown, nil},
	{AgentLives, (*judge).agentLives, isUselessToItsAgent},
	{Working, (*judge).isWorking, isProvenAndBetweenTurns},
}

// protectionOf returns the first protection that holds. One that the intent waives is skipped only for a process that
// the intent has picked: a finding is judged alike for every intent.
func (j *judge) protectionOf(t *tree) (Protection, string) {
	for _, row := range protections {
		picked := t.pickedFrom != nil
		if picked && j.waives(row.name, t.root()) {
			continue
		}
		if reason := row.holds(j, t); reason != "" && (picked || row.yields == nil || !row.yields(t)) {
			return row.name, reason
		}
	}
	return "", ""
}

func allProtectionsBut(kept Protection) (others []Protection) {
	for _, row := range protections {
		if row.name != kept {
			others = append(others, row.name)
		}
	}
	return others
}

func (j *judge) usesLiveTerminal(t *tree) string {
	root := t.root()
	if !t.detached && !t.surplus && root.TTY != 0 {
		parent := j.Snapshot.ParentOf(root)
		leads := func(p *proc.Process) bool { return p.TTY == root.TTY && p.LeadsSession() }
		if leads(root) || parent != nil && parent.TTY == root.TTY || slices.ContainsFunc(j.ancestors(root), leads) {
			return "It runs in a live terminal."
		}
	}
	if !t.detached && !t.surplus {
		return ""
	}
	for _, p := range t.members {
		if p.LeadsSession() && j.isLiveTerminal(p.TTY) {
			return "It hosts a live terminal."
		}
		if slices.ContainsFunc(p.Files, func(file proc.Descriptor) bool { return j.leadsToLiveTerminal(p, file) }) {
			return "It reads or writes a live terminal."
		}
	}
	return ""
}

func (j *judge) leadsToLiveTerminal(p *proc.Process, file proc.Descriptor) bool {
	if file.Device == 0 {
		file.Device = p.TTY
	}
	return file.Kind == proc.Terminal && file.Link == proc.Connected && j.isLiveTerminal(file.Device)
}

// isLiveTerminal reports whether a terminal is someone's controlling terminal, other than that of a command that an
// agent left behind. A leftover pty stays open for as long as any orphan has inherited its master.
func (j *judge) isLiveTerminal(device proc.Device) bool {
	if j.terminals == nil {
		leftBehind := map[int]bool{}
		for _, t := range j.forest {
			if t.detached && t.origin.command && t.root().LeadsSession() {
				leftBehind[t.root().Session] = true
			}
		}
		j.terminals = map[proc.Device]bool{}
		for _, p := range j.Snapshot.Processes {
			if p.TTY != 0 && !leftBehind[p.Session] {
				j.terminals[p.TTY] = true
			}
		}
	}
	return j.terminals[device]
}

func (j *judge) hasLiveOwner(t *tree) string {
	if parent := j.Snapshot.ParentOf(t.root()); !t.detached && parent != nil {
		return "Started by " + j.title(parent) + ", which is still running."
	}
	if end := t.stdioEnd(proc.Connected); end != "" {
		return "A running program is still connected to its " + end + "."
	}
	return ""
}

func isSurplus(t *tree) bool { return t.surplus }

func (j *judge) isNotOurs(t *tree) string {
	const itself = "Agent Reaper itself runs in it."
	p := t.root()
	if t.pickedFrom != nil {
		// Root runs only a guard, and whatever descends from that is its own, whichever user it has become.
		if p.System || p.UID != j.Snapshot.UID && j.Snapshot.UID != 0 {
			return "It runs as another user."
		}
		if j.leadsToSelf(p) {
			return itself
		}
		return ""
	}
	for _, p := range t.members {
		// A guard is no more wanted than the tree that it is a part of.
		if p.PID == j.Snapshot.Self || p.Program.Kind == catalog.Reaper && !IsGuard(p) {
			return itself
		}
		if slices.ContainsFunc(j.Snapshot.Children(p), func(child *proc.Process) bool { return !j.Snapshot.Owns(child) }) {
			return "Part of it runs as another user."
		}
	}
	return ""
}

func (j *judge) leadsToSelf(p *proc.Process) bool {
	step := j.Snapshot.ByPID(j.Snapshot.Self)
	for range j.Snapshot.Processes {
		if step == nil || step == p {
			break
		}
		step = j.Snapshot.ParentOf(step)
	}
	return step == p
}

func (*judge) isService(t *tree) string {
	for _, top := range t.tops {
		if top.Launch == proc.Service || top.Launch == proc.MaybeService && !t.origin.known() {
			return "The system's service manager started it."
		}
	}
	return ""
}

func (j *judge) isSharedDaemon(t *tree) string {
	if t.pickedFrom != nil && j.wasAdoptedFromHost(t.root(), t.pickedFrom) {
		return "It was started in tmux, screen or an editor, where a person may have typed it."
	}
	for _, p := range t.programs() {
		switch {
		case p.Program.Kind == catalog.Supervisor:
			return "It runs " + j.title(p) + "'s sessions, and is meant to stay in the background."
		// A tunnel that a cut-off server started is for that server's use only.
		case p.Program.Relay && p != t.root() && (t.firstPass || t.isCutOff()):
		case p.Program.Kind == catalog.SharedDaemon:
			return nameOf(p) + " is meant to run in the background, for any program to use."
		// The children of an init are trees of their own, and it would pass a signal on to them whatever their verdict.
		case t.pickedFrom == nil && j.adopts(p) && !p.Program.Channel && len(j.Snapshot.Children(p)) > 0:
			return nameOf(p) + " runs other processes, which are judged by themselves."
		}
	}
	return ""
}

// isStrandedSupervisor reports whether the only daemon in a tree is an agent's own, and spins or has lost its host.
func isStrandedSupervisor(t *tree) bool {
	return t.main().Program.Kind == catalog.Supervisor && t.find(ofKind(catalog.SharedDaemon, catalog.Init)) == nil &&
		(t.firstPass || t.opened && t.now.Spinning || isDeadChannel(t.root().File(1)))
}

func (j *judge) isWhitelisted(t *tree) string {
	if slices.ContainsFunc(j.Kept, t.holds) {
		return "You chose to keep it until it exits."
	}
	members := t.members
	// A launcher such as npm passes a signal on to its program, so it is spared with it.
	if t.pickedFrom != nil && t.root().Program.Wrapper {
		members = headOf(t.root(), j.Snapshot.Children)
	}
	for _, entry := range j.Policy.Whitelist {
		if !entry.Until.IsZero() && entry.Until.Before(j.Snapshot.Now) {
			continue
		}
		if entry.Covers(members, j.Repositories) || j.coversContainer(entry, t) {
			return "It is on your whitelist."
		}
		if (t.root().Cwd == "" || t.main().Cwd == "") && (Exemption{Pattern: entry.Pattern}).Covers(members, nil) {
			return "Its folder could not be read, and your whitelist may cover it."
		}
	}
	return ""
}

func (j *judge) isUnknown(t *tree) string {
	if !t.detached && !t.surplus {
		return "Its parent cannot be seen from here."
	}
	if !t.suspect && !t.surplus {
		return ""
	}
	for _, top := range t.tops {
		if top.Launch == proc.Contained {
			return "It runs in a container or sandbox, where its owner cannot be traced."
		}
		if !top.Knows(proc.Launcher | proc.Environment) {
			return "How it was started could not be read."
		}
	}
	for _, p := range t.members {
		if !p.Knows(proc.Command|proc.Usage) && !p.Gone && p.Program.Kind != catalog.BrowserHelper {
			return "What " + nameOf(p) + " is doing could not be read."
		}
	}
	if !t.opened {
		return ""
	}
	isUnread := func(file proc.Descriptor) bool {
		return file.Kind == proc.Unreadable || file.Kind == proc.Terminal && file.Link == proc.LinkUnknown
	}
	for _, p := range t.inspected() {
		if !p.Knows(proc.Descriptors) && (!p.Gone || p == t.root()) || slices.ContainsFunc(p.Files, isUnread) {
			return "What " + nameOf(p) + " has open could not be read."
		}
		if p.IsAgent() && !p.Knows(proc.OwnRecord) {
			return j.title(p) + "'s record of itself could not be read."
		}
	}
	if end := t.stdioEnd(proc.LinkUnknown); end != "" && !t.surplus {
		if isNamedPipe(t.root(), t.root().File(0)) || isNamedPipe(t.root(), t.root().File(1)) {
			return "Its " + end + " is a named pipe, which any program may be using."
		}
		return "Whether anyone holds its " + end + " could not be read."
	}
	// A severed tree is of no use even to a living agent, so for it the doubt does not matter.
	if t.origin.doubt != "" && t.origin.owner == nil && !t.isSevered() {
		return "Could not read " + t.origin.doubt + "."
	}
	return ""
}

func (j *judge) agentLives(t *tree) string {
	switch o := &t.origin; {
	case o.owner == nil:
		return ""
	case o.presumed:
		return "It came from " + j.title(o.owner) + ", and one that may have started it is still running."
	case o.takenOver:
		return "It belongs to a session that " + j.title(o.owner) + " is still running."
	default:
		return "Started by " + j.title(o.owner) + ", which is still running."
	}
}

func isUselessToItsAgent(t *tree) bool {
	main := t.main().Program
	if t.firstPass && (main.Channel || main.DebugPipe || main.Kind == catalog.Agent || t.origin.lineage.Server) {
		return true // it may be severed
	}
	offered := t.surplus || t.now.Disowned || t.now.Spinning || main.Kind == catalog.Worker
	return t.isSevered() || offered && (t.firstPass || t.opened)
}

func (j *judge) isWorking(t *tree) string { return t.activity.work }

func isProvenAndBetweenTurns(t *tree) bool { return t.proof != nil && !t.activity.midTurn }
