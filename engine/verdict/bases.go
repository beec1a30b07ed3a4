package verdict

import (
	"slices"
	"strconv"
	"strings"

	"agentreaper/engine/agents"
	"agentreaper/engine/catalog"
	"agentreaper/engine/proc"
)

// bases is the closed list of what is reaped unasked, besides what the user's rules match. A row's function returns
// the proof that the tree is such a thing and has lost its purpose, or nil. The tree must then also be at rest, hold no
// other job, and have no caution.
var bases = []struct {
	basis  Basis
	proves func(*judge, *tree) *proof
}{
	{Severed, (*judge).cutOffContainerClient},
	{Severed, (*judge).cutOffServer},
	{Severed, (*judge).cutOffWorker},
	{Severed, (*judge).cutOffAgent},
	{Severed, (*judge).cutOffBrowser},
	{Abandoned, (*judge).unusedBrowser},
	{Abandoned, (*judge).unusedDevServer},
	{Abandoned, (*judge).leftByKilledGuard},
}

// proof is what one row of bases found.
type proof struct {
	basis  Basis
	reason string
	// excuses is the noise of the program itself that does not count against being at rest.
	excuses noise

	isServer bool
	// coversAll says that the proof is about every member, and not only about the main program and what it needs.
	coversAll bool
	// needsNoGap says that the proof rests on no client having come, which only frequent sweeps can show.
	needsNoGap bool
}

func (j *judge) findProof(t *tree) *proof {
	if t.surplus {
		return nil
	}
	for _, row := range bases {
		if found := row.proves(j, t); found != nil {
			found.basis = row.basis
			return found
		}
	}
	return nil
}

func (t *tree) isSevered() bool { return t.proof != nil && t.proof.basis == Severed }

// couldBeCandidate reports whether a proof, a rule or a suspicion could apply, whatever the descriptors turn out to be.
func (j *judge) couldBeCandidate(t *tree) bool {
	main := t.main().Program
	return t.surplus || t.origin.known() || main.Channel || t.leadsToServer() || t.find(j.rules.any) != nil ||
		main.Kind == catalog.Agent || main.Kind == catalog.Supervisor || main.Kind == catalog.Browser
}

// cutOffServer takes one of two signs: the catalogue's word that the program serves stdio, or having seen an agent
// start it as a server. An agent's variables are a sign only beside the first, because a server's jobs inherit them.
func (j *judge) cutOffServer(t *tree) *proof {
	head := t.head()
	main := mainOf(head)
	seen, _ := j.next.descent(head[len(head)-1])
	if !t.isCutOff() || ofKind(catalog.Agent, catalog.Supervisor, catalog.Browser, catalog.Worker)(main) {
		return nil
	}
	found := &proof{reason: "A server whose only client has ended.", isServer: true}
	switch {
	// Such a script may be a job that a server has started, for a living agent or with a connection to wait on.
	case main.Program.Guessed && !seen.Server && (t.origin.owner != nil && t.now.Spinning || !t.origin.server && t.outbound() != nil):
		return nil
	case main.Program.Channel && t.origin.server:
		found.excuses = ownCPU | ownLogs | ownTraffic
	case main.Program.Channel:
	case t.origin.server && seen.Server && t.root().File(0).Kind == t.root().File(1).Kind:
		if !agents.Of(t.origin.agent).RunsPlugins {
			found.excuses = ownCPU
		}
	default:
		return nil
	}
	return found
}

func (*judge) cutOffWorker(t *tree) *proof {
	main := t.main().Program
	if main.Kind != catalog.Worker || !t.isCutOff() {
		return nil
	}
	found := &proof{reason: "A worker of a test run or script that has ended."}
	if !main.MayBeJob {
		found.excuses = ownCPU
	}
	return found
}

func (j *judge) cutOffAgent(t *tree) *proof {
	main := t.main()
	if main.Program.Kind != catalog.Agent || !j.isSurelyAgent(t) {
		return nil
	}
	found := &proof{excuses: ownCPU | ownLogs}
	switch {
	case main.Program.Interactive && t.hasLostTerminal():
		found.reason = "Its terminal has closed, so nobody can reach it."
	case main.Program.Channel && t.isCutOff():
		found.reason = "The program that talked to it is gone."
	default:
		return nil
	}
	if record := main.Record; record != nil && (record.Status == agents.Idle || record.Status == agents.InShell) {
		found.excuses |= ownTraffic
	}
	return found
}

func (t *tree) hasLostTerminal() bool {
	input, output := t.root().File(0), t.root().File(1)
	return len(t.tops) == 1 && input.Kind == proc.Terminal && input.IsDead() && output.Kind == proc.Terminal && output.IsDead()
}

// isSurelyAgent reports whether more than its name shows that the tree runs an agent: where it is installed, its own
// record, or the markers that it has given its children.
func (j *judge) isSurelyAgent(t *tree) bool {
	return t.find(func(p *proc.Process) bool {
		if p.Program.Kind != catalog.Agent {
			return false
		}
		inherited := j.Catalog.Marks(p.Env)
		isOwnMark := func(m agents.Mark) bool { return m.Agent == p.Program.Agent && !slices.Contains(inherited, m) }
		hasOwnMark := func(child *proc.Process) bool { return slices.ContainsFunc(j.Catalog.Marks(child.Env), isOwnMark) }
		return p.Program.Installed || p.Record != nil && len(p.Record.Runs) > 0 ||
			p.Knows(proc.Environment) && slices.ContainsFunc(j.Snapshot.Children(p), hasOwnMark)
	}) != nil
}

func isRealBrowser(p *proc.Process) bool {
	return p.Program.Kind == catalog.Browser && !p.Program.Wrapper
}

// browser returns the headless browser that the tree is, or nil.
func (t *tree) browser() *proc.Process {
	if t.main().Program.Kind != catalog.Browser {
		return nil
	}
	return t.find(isRealBrowser)
}

// cutOffBrowser looks at a browser's output, and at the debugging pipe that its driver gave it on descriptors 3 and 4.
func (*judge) cutOffBrowser(t *tree) *proof {
	if browser := t.browser(); browser == nil || !browser.Program.DebugPipe || !onlyDeadChannels(browser, 1, 2, 3, 4) {
		return nil
	}
	return &proof{reason: "A headless browser; the program that controlled it has ended.", excuses: anything}
}

// onlyDeadChannels reports whether one of these descriptors is a dead pipe or socket, and none is a live one.
func onlyDeadChannels(p *proc.Process, fds ...int) (dead bool) {
	for _, fd := range fds {
		file := p.File(fd)
		if file.IsChannel() && !file.IsDead() && file.Link != proc.Listening {
			return false
		}
		dead = dead || isDeadChannel(file)
	}
	return dead
}

// unusedBrowser is for one whose port was chosen by chance. While its agent lives, that may have noted the port.
func (j *judge) unusedBrowser(t *tree) *proof {
	if browser := t.browser(); browser == nil || !browser.Program.DebugPort || !onlyDeadChannels(browser, 1, 2) || !t.origin.hasEnded() {
		return nil
	}
	return &proof{reason: "An unused headless browser of " + j.starter(&t.origin) + ".", excuses: anything}
}

// unusedDevServer is for what the agent would have stopped, had it exited cleanly.
func (j *judge) unusedDevServer(t *tree) *proof {
	isTask := t.origin.task || t.origin.lineage.Task && t.root().File(1).IsDead()
	if !ofKind(catalog.DevServer, catalog.Watcher)(t.main()) || !isTask || !t.origin.hasEnded() || len(t.tops) > 1 {
		return nil
	}
	beyondLoopback := func(_ *proc.Process, file proc.Descriptor) bool {
		return file.Kind == proc.TCP && !file.Local.Addr().IsLoopback()
	}
	listens := t.listener(isServicePort) != nil
	wouldSeeClient := t.listener(beyondLoopback) == nil && (!listens || j.Blind&proc.DepartedClients == 0)
	if !wouldSeeClient || t.isSuspended() || t.outbound() != nil || t.main().Program.MayBeJob && !listens {
		return nil
	}
	if j.siblingInUse(t) != nil || j.mayHaveTunnel(t) {
		return nil
	}
	return &proof{reason: "An unused task of " + j.starter(&t.origin) + ".", excuses: cpuShortOfSpinning, needsNoGap: listens}
}

func (*judge) leftByKilledGuard(t *tree) *proof {
	if t.origin.witness == "" || t.origin.owner != nil || t.origin.mayLive {
		return nil
	}
	return &proof{reason: "Left by reap guard, which was killed before it could stop it.", coversAll: true}
}

// siblingInUse returns another task of the tree's agent that is a tunnel or has a client, or nil. The tree may be a
// part of the same app: the API behind an open page has no client for as long as nobody clicks.
func (j *judge) siblingInUse(t *tree) *tree {
	if j.tasksInUse == nil {
		j.tasksInUse = j.findTasksInUse()
	}
	for _, other := range j.tasksInUse {
		if other != t && other.origin.mayShareAgent(&t.origin) {
			return other
		}
	}
	return nil
}

// mayHaveTunnel reports whether one of the tree's ports is named by any tunnel of the user's, or by another job of its
// agent, which may be a tunnel that the catalogue does not know.
func (j *judge) mayHaveTunnel(t *tree) bool {
	ports := t.ports()
	if len(ports) == 0 {
		return false
	}
	if j.portUsers == nil {
		j.portUsers = j.findPortUsers()
	}
	return slices.ContainsFunc(ports, func(port int) bool {
		return slices.ContainsFunc(j.portUsers[strconv.Itoa(port)], func(p *proc.Process) bool { return !t.has(p) })
	})
}

// findPortUsers lists tunnels and the uncatalogued jobs of ended agents by each number in their arguments.
func (j *judge) findPortUsers() map[string][]*proc.Process {
	own := j.Snapshot.Own()
	j.need(proc.Command, slices.DeleteFunc(slices.Clone(own), func(p *proc.Process) bool { return !j.Catalog.MayRelay(p.Name) })...)
	j.fetch()
	users := slices.DeleteFunc(own, func(p *proc.Process) bool { return !p.Program.Relay })
	for _, t := range j.forest {
		if t.suspect && t.origin.hasEnded() && t.main().Program.Kind == catalog.Unlisted {
			users = append(users, t.main())
		}
	}
	byNumber := map[string][]*proc.Process{}
	for _, p := range users {
		for number := range strings.FieldsFuncSeq(p.UnmaskedLine(), func(r rune) bool { return r < '0' || r > '9' }) {
			byNumber[number] = append(byNumber[number], p)
		}
	}
	return byNumber
}

func (j *judge) findTasksInUse() []*tree {
	var tasks []*tree
	var members []*proc.Process
	for _, t := range j.forest {
		if t.suspect && t.origin.agent != "" && t.origin.owner == nil && (!IsHost(t.root()) || t.root().Program.Relay) {
			tasks, members = append(tasks, t), append(members, t.inspected()...)
		}
	}
	j.need(proc.Descriptors, members...)
	j.fetch()
	leftovers, inUse := endsOf(members), []*tree{}
	for _, t := range tasks {
		t.ends = endsOf(t.members)
		mayBeUsed := func(p *proc.Process) bool {
			return p.Program.Relay && !t.isCutOff() || p.Failed&(proc.Command|proc.Descriptors) != 0 && !p.Gone && p.Program.Kind != catalog.BrowserHelper
		}
		if t.find(mayBeUsed) != nil || t.client(leftovers) != nil {
			inUse = append(inUse, t)
		}
	}
	return inUse
}

// otherJob returns a member that the tree's proof says nothing about, or nil.
func (j *judge) otherJob(t *tree) *proc.Process {
	if t.proof.coversAll {
		return nil
	}
	covered, ofBrowser := map[*proc.Process]bool{}, t.browserParts()
	for _, p := range t.head() {
		covered[p] = true
	}
	for _, p := range t.members {
		if covered[p] || ofBrowser[p.Parent] || p.Gone {
			continue
		}
		head := headOf(p, j.Snapshot.Children)
		if !j.isNeededBy(t, head) {
			return mainOf(head)
		}
		for _, member := range head {
			covered[member] = true
		}
	}
	return nil
}

// isNeededBy reports whether a program below the tree's own, given with its launchers, is of no use without it.
func (j *judge) isNeededBy(t *tree, head []*proc.Process) bool {
	top, main, last := head[0], mainOf(head), head[len(head)-1]
	descent, _ := j.next.descent(top)
	input, rootInput := top.File(0), t.root().File(0)
	switch {
	case main.Program.Kind == catalog.Browser, main.Program.Kind == catalog.Worker && !main.Program.MayBeJob:
		return true
	case ofKind(catalog.DevServer, catalog.Watcher)(t.main()) && (servesClients(last) || main.Program.Kind == catalog.DevServer):
		return true
	case main.Program.Kind == catalog.Worker:
		return main.Program.Key == t.main().Program.Key
	// A copy of the server that it has forked for a job has the same arguments, but no channel of its own.
	case main.Program.Channel, descent.Server && main.Program.Kind == catalog.Unlisted && j.Snapshot.ParentOf(top).IsAgent():
		return input.IsChannel() && (input.Handle != rootInput.Handle || !rootInput.IsChannel())
	default:
		return false
	}
}

// servesClients reports whether p listens for more than a debugger.
func servesClients(p *proc.Process) bool {
	const nodeInspector = 9229
	listeners := 0
	for _, file := range p.Files {
		if file.Link == proc.Listening && file.Kind != proc.Datagram && file.Local.Port() != nodeInspector {
			listeners++
		}
	}
	hasOwnDebugPort := func(arg string) bool {
		return strings.HasPrefix(arg, "--inspect") && strings.Contains(arg, "=") || arg == "debugpy"
	}
	return listeners > 1 || listeners == 1 && !slices.ContainsFunc(p.Args, hasOwnDebugPort)
}
