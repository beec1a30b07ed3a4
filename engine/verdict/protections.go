package verdict

import (
	"path"
	"slices"
	"strings"

	"agentreaper/engine/agents"
	"agentreaper/engine/catalog"
	"agentreaper/engine/proc"
)

// weigh finds each tree's protection or basis. Descriptors cost the most to read, so they come last, and only for
// trees that could still turn out to be candidates.
func (j *judge) weigh(trees []*tree) {
	var open []*tree
	for _, t := range trees {
		j.measure(t)
		j.protectByNature(t)
		if t.protection == "" && j.couldBeCandidate(t) || t.holds(j.Explain) {
			open = append(open, t)
			j.need(proc.Descriptors, t.inspected()...)
		}
	}
	j.fetch()
	for _, t := range open {
		j.measureOutput(t)
		j.findOwnerByOutput(t)
		j.protectByUse(t)
	}
	liveCopies := j.liveCopies(open)
	for _, t := range open {
		if t.protection == "" {
			j.findBasis(t, liveCopies)
		}
	}
	for _, t := range trees {
		switch {
		case t.basis != "":
			j.keepClocks(t)
		case t.origin.owner != nil:
			t.protect(AgentLives, j.ownerLives(&t.origin))
		default:
			t.protect(NoBasis, "It is detached, but nothing shows that an agent left it behind.")
		}
	}
}

// inspected are the members whose descriptors matter. A browser's helpers talk only to the browser, and their sandbox
// may keep them from being read.
func (t *tree) inspected() []*proc.Process {
	return slices.DeleteFunc(slices.Clone(t.members), ofKind(catalog.BrowserHelper))
}

// protectByNature applies the protections that follow from what the members are.
func (j *judge) protectByNature(t *tree) {
	inBrowser := t.find(ofKind(catalog.Browser)) != nil
	for _, p := range t.members {
		if p.Program.Kind != catalog.BrowserHelper || !inBrowser {
			t.protect(j.nature(p))
		}
		if slices.ContainsFunc(j.Snapshot.Children(p), func(child *proc.Process) bool { return !j.ours(child) }) {
			t.protect(NotOurs, "Part of it runs as another user.")
		}
		if p.LeadsSession() && j.isLiveTerminal(p.TTY) {
			t.protect(LiveTerminal, "It hosts a live terminal.")
		}
	}
	for _, top := range t.tops {
		switch {
		case top.Launch == proc.Service, top.Launch == proc.MaybeService && !t.origin.known():
			t.protect(Service, "The system's service manager started it.")
		case top.Launch == proc.Contained:
			t.protect(Unknown, "It runs in a container or sandbox, where its owner cannot be traced.")
		case !top.Knows(proc.Launcher | proc.Environment):
			t.protect(Unknown, "How it was started could not be read.")
		}
	}
	t.protect(j.exemption(t))
	// The children of an init are trees of their own, and it would pass a signal on to them whatever their verdict.
	if adopter := t.find(func(p *proc.Process) bool {
		return j.adopts(p) && !p.Program.Channel && len(j.Snapshot.Children(p)) > 0
	}); adopter != nil {
		t.protect(SharedDaemon, nameOf(adopter)+" runs other processes, which are judged by themselves.")
	}
}

// nature is the protection that one process gives its tree by being what it is.
func (j *judge) nature(p *proc.Process) (Protection, string) {
	switch kind := p.Program.Kind; {
	// A guard is no more wanted than the tree that it is a part of.
	case p.PID == j.Snapshot.Self, kind == catalog.Reaper && !IsGuard(p):
		return NotOurs, "Agent Reaper itself runs in it."
	case kind == catalog.BrowserHelper, kind == catalog.App && strings.Contains(nameOf(p), "crashpad"):
		return InteractiveApp, nameOf(p) + " helps a browser or an app, and ends with it."
	case kind == catalog.App:
		return InteractiveApp, nameOf(p) + " is an app that people work in."
	case kind == catalog.Supervisor:
		return SharedDaemon, "It runs " + j.title(p) + "'s sessions, and is detached by design."
	case kind == catalog.SharedDaemon:
		return SharedDaemon, nameOf(p) + " is a shared daemon, detached by design."
	case !p.Knows(proc.Command|proc.Usage) && !p.Gone:
		return Unknown, "What " + nameOf(p) + " is doing could not be read."
	default:
		return "", ""
	}
}

// exemption is the protection that the user has given a tree.
func (j *judge) exemption(t *tree) (Protection, string) {
	if slices.ContainsFunc(j.Kept, t.holds) {
		return Whitelisted, "You chose to keep it until it exits."
	}
	for _, entry := range j.Policy.Whitelist {
		if !entry.Until.IsZero() && entry.Until.Before(j.Snapshot.Now) {
			continue
		}
		if entry.Covers(t.members) {
			return Whitelisted, "It is on your whitelist."
		}
		if (t.root().Cwd == "" || t.main().Cwd == "") && (Exemption{Pattern: entry.Pattern}).Covers(t.members) {
			return Unknown, "Its folder could not be read, and your whitelist may cover it."
		}
	}
	return "", ""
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

// protectByUse applies the protections that follow from what the members have open.
func (j *judge) protectByUse(t *tree) {
	own := t.ownEnds()
	for _, p := range t.inspected() {
		if !p.Knows(proc.Descriptors) && (!p.Gone || p == t.root()) {
			t.protect(Unknown, "What "+nameOf(p)+" has open could not be read.")
		}
		for _, file := range p.Files {
			switch {
			case file.Kind == proc.Unreadable, file.Kind == proc.Terminal && file.Link == proc.LinkUnknown:
				t.protect(Unknown, "Something that "+nameOf(p)+" has open could not be read.")
			case file.Kind == proc.Terminal && file.Link == proc.Connected && j.isLiveTerminal(terminalOf(p, file)):
				t.protect(LiveTerminal, "It reads or writes a live terminal.")
			case file.Link == proc.Connected && catalog.IsDisplaySocket(file.PeerPath) && t.find(ofKind(catalog.Browser)) == nil:
				t.protect(InteractiveApp, nameOf(p)+" is connected to the display, so it may have a window.")
			}
		}
	}
	if !t.surplus {
		t.protect(livePeer(t, own))
	}
	if address := t.addressInUse(own); address != "" {
		t.protect(InUse, "A client is using "+address+".")
	}
	t.protect(j.work(t))
}

func terminalOf(p *proc.Process, file proc.Descriptor) proc.Device {
	if file.Device == 0 {
		return p.TTY
	}
	return file.Device
}

func livePeer(t *tree, own ends) (Protection, string) {
	for _, top := range t.tops {
		for fd, name := range []string{"input", "output"} {
			switch file := top.File(fd); {
			case !file.IsChannel() && file.Kind != proc.TCP:
			case file.Link == proc.LinkUnknown:
				return Unknown, "Whether anyone holds its " + name + " could not be read."
			case file.Link == proc.Connected && !own.isPeerOf(file):
				return LiveOwner, "A living process holds the other end of its " + name + "."
			}
		}
	}
	return "", ""
}

func (j *judge) work(t *tree) (Protection, string) {
	if t.activity.wrote != "" && !t.activity.runaway {
		return Working, "It is still writing to " + path.Base(t.activity.wrote) + "."
	}
	if j.terms.busyIsWorking && (t.watch.Spinning || t.activity.runaway) {
		return Working, "It is still busy."
	}
	for _, p := range t.members {
		switch {
		case !p.IsAgent():
		case !p.Knows(proc.OwnRecord):
			return Unknown, j.title(p) + "'s record of itself could not be read."
		case p.Record != nil && p.Record.Status == agents.Busy && !j.merelySpins(t, p.Record):
			return Working, j.title(p) + " says that it is in the middle of a turn."
		case t.activity.forked:
			return Working, j.title(p) + " is still running commands."
		}
	}
	return "", ""
}

// merelySpins tells an agent that is stuck in a loop from one that streams an answer, which takes up to 6% of a core.
func (j *judge) merelySpins(t *tree, record *agents.Record) bool {
	const stuckPercent = 10
	if t.watch.Percent < stuckPercent || t.activity.forked {
		return false
	}
	// The record's date alone would make a turn look stuck after a night's sleep, or when the clock is set forward.
	t.watch.Racing = j.since(t.was.Racing)
	return j.hasLasted(t.watch.Racing, j.Policy.Quarantine) && j.Snapshot.Now.Sub(record.Changed) > j.Policy.Quarantine
}
