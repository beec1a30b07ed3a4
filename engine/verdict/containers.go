package verdict

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"agentreaper/engine/agents"
	"agentreaper/engine/catalog"
	"agentreaper/engine/mask"
	"agentreaper/engine/proc"
)

// Container is one that is stopped along with a finding.
type Container struct {
	// ID, Name and Image are empty if it could not be identified. It is then one of the Candidates, if there are any.
	ID, Name, Image string
	Candidates      []string
	Socket, Run     string
	Client          proc.ID

	HoldsData bool
	// GetsSignals says that its client passes TERM on, and EndsWithClient that the client exits on TERM only once it has ended.
	GetsSignals, EndsWithClient bool
}

func (tie Tie) container(id string) Container {
	return Container{ID: id, Name: tie.Name, Image: tie.Image, Socket: tie.Socket, Run: tie.Run, Client: tie.Client, HoldsData: tie.HoldsData}
}

// standIn takes the place of a container's dead client. It has the client's identity, so whatever the user chose for
// the client, or chooses now, holds for the container. It is in no snapshot, and is never signalled.
func standIn(tie Tie) *proc.Process {
	return &proc.Process{
		ID: tie.Client, Name: tie.Name, Started: time.Unix(tie.Started, 0), Cwd: tie.Folder, Known: ^proc.Fact(0), Gone: true,
		Args:    append(strings.Fields(tie.Command), "#", "container", tie.Name, "of", tie.Image),
		Program: catalog.Program{Kind: catalog.Container, Name: "container " + tie.Name, Subject: tie.Image},
	}
}

// HasTie reports whether a container is tied to this client, which may have died.
func (m Memory) HasTie(client proc.ID) bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(m.Ties)), func(tie Tie) bool { return tie.Client == client })
}

// NoteContainerStop forgets a container that has been stopped, and leaves one that runs on to the user.
func (m Memory) NoteContainerStop(id string, runsOn bool) {
	if tie, tied := m.Ties[id]; tied && runsOn {
		tie.Survived = true
		m.Ties[id] = tie
	} else {
		delete(m.Ties, id)
	}
}

// cutOffContainerClient is the proof for a server's container whose client still lives. The two are reaped together.
func (j *judge) cutOffContainerClient(t *tree) *proof {
	clients := j.clientsAmong(t.members)
	if len(clients) != 1 || !slices.Contains(t.head(), clients[0].Process) || !t.isCutOff() || !j.next.Ties[clients[0].tied].Server {
		return nil
	}
	return &proof{reason: "A server in container " + j.next.Ties[clients[0].tied].Name + ", whose only client is gone.", isServer: true, excuses: anything}
}

// containerCaution says why no sweep may stop a server that is a container's client, or returns "". Stopping a client
// alone would leave its container running, with nothing left to show that it is a leak.
func (j *judge) containerCaution(t *tree) string {
	for _, c := range j.clientsAmong(t.members) {
		tie, tied := j.next.Ties[c.tied]
		if !tied {
			return "its container could not be identified, and may run on without it"
		}
		if !j.mayAskAbout(c) {
			return silentEngine
		}
		found, err := j.Engines.Inspect(tie.Socket, c.tied)
		switch {
		case errors.Is(err, proc.ErrNoContainer), err == nil && !found.Running:
		case err != nil:
			return silentEngine
		default:
			if why := j.whyWanted(tie, found); why != "" {
				return why
			}
		}
	}
	return ""
}

const silentEngine = "its container's engine does not answer"

func (j *judge) mayAskAbout(c *client) bool {
	socket := j.next.Ties[c.tied].Socket
	return j.next.Engines[socket] != nil || j.socketOf(c) == socket
}

// whyWanted says why a container may be wanted although its client is not, or returns "".
func (j *judge) whyWanted(tie Tie, found proc.Container) string {
	namesIt := func(word string) bool { return word == found.Name || word != "" && strings.HasPrefix(found.ID, word) }
	usesIt := func(c *client) bool { return c.Run == nil && slices.ContainsFunc(c.Rest, namesIt) }
	switch {
	case found.Run != tie.Run:
		return "somebody has restarted the container"
	case found.Execs > 0:
		return "somebody runs a command in the container"
	case slices.ContainsFunc(j.clients, usesIt):
		return "another command is using the container"
	case tie.HoldsData:
		return "the container holds data"
	case found.Publishes:
		return "the container publishes a port"
	case found.Paused:
		return "somebody has paused the container"
	case found.Terminal:
		return "the container has a terminal"
	case !tie.Server:
		return "what goes on in a container cannot be seen"
	case !found.AutoRemove:
		return "the container was not started with --rm"
	case !found.StdinOnce:
		return "a program could attach to the container again"
	default:
		return ""
	}
}

// clientless judges the tied containers whose clients have died, and forgets those that have ended.
func (j *judge) clientless() []*tree {
	for _, id := range slices.Sorted(maps.Keys(j.next.Ties)) {
		tie := j.next.Ties[id]
		if j.Snapshot.Find(tie.Client) != nil || j.terms.targetsOnly && !slices.Contains(j.Intent.Targets, tie.Client) {
			continue
		}
		found, err := j.Engines.Inspect(tie.Socket, id)
		// Whoever restarts a container has taken it over.
		if tie.Agent == "" && !tie.Guarded || errors.Is(err, proc.ErrNoContainer) || err == nil && (!found.Running || found.Run != tie.Run) {
			delete(j.next.Ties, id)
			continue
		}
		t := newTree([]*proc.Process{standIn(tie)})
		t.container, t.detached, t.published = id, true, found.Ports
		t.was.Clocks, t.now.Survived = tie.Clocks, tie.Survived
		t.origin = origin{agent: tie.Agent, pids: []int{tie.Owner.PID}, owner: j.Snapshot.Find(tie.Owner)}
		j.weighContainer(t, tie, found, err == nil)
		j.containers = append(j.containers, t)
	}
	return j.containers
}

func (j *judge) weighContainer(t *tree, tie Tie, found proc.Container, answered bool) {
	caution, whitelisted := j.whyWanted(tie, found), j.isWhitelisted(t)
	switch {
	case whitelisted != "":
		t.protection, t.reason = Whitelisted, whitelisted
		return
	case !answered:
		t.protection, t.reason = Unknown, "Its engine does not answer."
		return
	case caution == "":
		t.proof = &proof{basis: Severed, isServer: true}
		t.basis, t.reason = Severed, "A server's container whose only client is gone."
		t.now.Proven, t.was.Looked = j.since(t.was.Proven), t.was.Proven
	case t.origin.owner != nil:
		t.protection, t.reason = AgentLives, j.agentLives(t)
		return
	default:
		t.basis, t.caution, t.reason = Suspected, caution, "A container left running by "+j.starter(&t.origin)+"; "+caution+"."
	}
	t.now.Candidate, t.now.Offered = j.since(t.was.Candidate), t.was.Offered
}

// keepState passes a finding's clocks on. A container's go with its tie, since its client's PID may have been reused.
func (j *judge) keepState(t *tree) {
	if tie, tied := j.next.Ties[t.container]; tied {
		tie.Clocks = t.now.Clocks
		j.next.Ties[t.container] = tie
	} else {
		j.next.States[t.root().PID] = t.now
	}
}

// tiedTo returns the IDs of the containers that a tree is, or is the client of.
func (j *judge) tiedTo(t *tree) (ids []string) {
	if t.container != "" {
		return []string{t.container}
	}
	for _, c := range j.clientsAmong(t.members) {
		if c.tied != "" {
			ids = append(ids, c.tied)
		}
	}
	return ids
}

func (j *judge) containersOf(t *tree) (containers []Container) {
	for _, id := range j.tiedTo(t) {
		containers = append(containers, j.next.Ties[id].container(id))
	}
	return containers
}

// coversContainer reports whether an entry of the whitelist covers one of a tree's containers, as by its name.
func (j *judge) coversContainer(entry Exemption, t *tree) bool {
	return slices.ContainsFunc(j.tiedTo(t), func(id string) bool {
		return j.next.Ties[id].Whitelisted || entry.Covers([]*proc.Process{standIn(j.next.Ties[id])}, j.Repositories)
	})
}

// withContainers gives the findings that are to be stopped their clients' containers, also those that no sweep has tied.
func (j *judge) withContainers(findings []Finding) []Finding {
	var clients []*client
	for i := range findings {
		clients = append(clients, j.clientsAmong(findings[i].Members)...)
	}
	for _, c := range clients {
		j.match(c)
		j.tieIfSure(c)
	}
	j.tieAsGroup(clients)
	for i := range findings {
		if f := &findings[i]; !f.Clientless {
			f.Containers = nil
			for _, c := range j.clientsAmong(f.Members) {
				f.Containers = append(f.Containers, j.containerUnder(c))
			}
		}
	}
	if j.terms.picks != nil {
		findings = append(findings, j.pickClientless(findings)...)
	}
	return findings
}

func (j *judge) containerUnder(c *client) Container {
	if tie, tied := j.next.Ties[c.tied]; tied && j.mayAskAbout(c) {
		container := tie.container(c.tied)
		container.GetsSignals = c.Run.PassesSignals
		return container
	}
	unknown := Container{Client: c.ID, EndsWithClient: c.Command == "compose up"}
	for _, candidate := range c.candidates {
		unknown.Socket, unknown.Candidates = *c.socket, append(unknown.Candidates, candidate.ID)
	}
	return unknown
}

// pickClientless returns the containers with dead clients that an intent names, or whose owners it stops.
func (j *judge) pickClientless(picked []Finding) (findings []Finding) {
	for _, t := range j.containers {
		tie := j.next.Ties[t.container]
		isOwner := func(p *proc.Process) bool { return p.ID == tie.Owner }
		meant := slices.Contains(j.Intent.Targets, tie.Client) || slices.Contains(j.Intent.Targets, tie.Owner) ||
			slices.ContainsFunc(picked, func(f Finding) bool { return slices.ContainsFunc(f.Members, isOwner) })
		if !meant || !j.inScope(t) || t.protection == Whitelisted && !j.waives(Whitelisted, t.root()) {
			continue
		}
		f := j.describe(t)
		f.Verdict, f.Basis, f.Protection, f.Reason = KillReady, "", "", stoppedOwner
		if j.terms.targetsOnly {
			f.Reason = "You stopped it."
		}
		findings = append(findings, f)
	}
	return findings
}

// containerEvidence lists what is known of a tree's containers, a sentence each.
func (j *judge) containerEvidence(t *tree) (facts []string) {
	for _, id := range j.tiedTo(t) {
		tie := j.next.Ties[id]
		facts = append(facts, fmt.Sprintf("Container %s (%.12s, of the image %s) was the only one that PID %d could have started.", tie.Name, id, tie.Image, tie.Client.PID))
	}
	if t.container == "" {
		return facts
	}
	tie, purpose := j.next.Ties[t.container], ""
	if tie.Server {
		purpose = " as a server"
	}
	facts = append(facts, "That client has died. "+cmp.Or(agents.Title(tie.Agent), "reap guard")+ofPID(tie.Owner.PID)+" started it"+purpose+".")
	if t.basis == Severed {
		facts = append(facts, "Its input is closed for good, it is removed when it stops, and it has no terminal, published port or further command.")
	}
	if t.basis != "" {
		facts = append(facts, j.waitEvidence(t))
	}
	return facts
}

// Untied is the finding about a container that no client of an agent is known to have started. Its stand-in has no PID.
func Untied(c proc.Container, now time.Time) Finding {
	name, image := mask.Text(c.Name), mask.Text(c.Image)
	p := standIn(Tie{Name: name, Image: image, Started: c.Created.Unix(), Folder: c.Folder})
	p.Start, _ = strconv.ParseUint(c.ID[:min(len(c.ID), 12)], 16, 64) // this only tells one row from another
	p.Args = p.Args[1:]
	return Finding{
		Verdict: Protected, Protection: NoBasis, Next: LeftAlone,
		Reason:   "Nothing shows that an agent started this container, so it is left alone: `docker stop " + name + "` stops it.",
		Evidence: []string{fmt.Sprintf("Its engine says that container %s (%.12s, of the image %s) publishes the port.", name, c.ID, image)},
		Members:  []*proc.Process{p}, Main: p, Containers: []Container{{ID: c.ID, Name: name, Image: image}},
		Name: nameOf(p), Kind: catalog.Container, Project: c.Folder, Ports: c.Ports, Age: now.Sub(c.Created),
	}
}

// Sockets lists the engines that a client was seen to use, and that are still awake.
func (q *Inquiry) Sockets() []string { return slices.Sorted(maps.Keys(q.judge.next.Engines)) }

// ClientOf returns the client that a container is tied to, which may have died, or the zero ID.
func (q *Inquiry) ClientOf(container string) proc.ID { return q.judge.next.Ties[container].Client }

// explainContainer adds the evidence to the finding of a container that has no living client.
func (j *judge) explainContainer(f Finding) Finding {
	if i := slices.IndexFunc(j.containers, func(t *tree) bool { return t.root() == f.Root() }); i >= 0 {
		f.Evidence = j.containerEvidence(j.containers[i])
	}
	return f
}
