package verdict

import (
	"maps"
	"slices"
	"strings"
	"time"

	"agentreaper/engine/catalog"
	"agentreaper/engine/mask"
	"agentreaper/engine/proc"
)

// clockSlack is how much earlier than its client a container can seem to have been created, by two clocks that differ.
const clockSlack = 250 * time.Millisecond

// Engines answers questions about containers. An error other than proc.ErrNoContainer means that nothing is known.
type Engines interface {
	// SocketOf returns the socket of the engine that a client is connected to, or "".
	SocketOf(*proc.Process, catalog.Client) string
	// Since returns at least the containers of an image that were created since then.
	Since(socket, image string, since time.Time) ([]proc.Container, error)
	Inspect(socket, id string) (proc.Container, error)
}

// Tie is what is remembered of the client that a container was started by. No engine shows that a client has died, so
// this is the only trace of whose the container is. It holds no secret.
type Tie struct {
	Socket string `json:"socket"`
	Name   string `json:"name"`
	Image  string `json:"image"`
	Run    string `json:"run"` // see proc.Container

	Client  proc.ID `json:"client"`
	Started int64   `json:"started"` // Unix time
	Command string  `json:"command"`
	Folder  string  `json:"folder"`

	// Owner is the agent or guard that started the client, and Server says that an agent did so to have a server.
	Agent   string  `json:"agent,omitzero"`
	Guarded bool    `json:"guarded,omitzero"`
	Owner   proc.ID `json:"owner,omitzero"`
	Server  bool    `json:"server,omitzero"`

	HoldsData bool `json:"holds_data,omitzero"`
	// Whitelisted says that the whitelist covered the client by a piece of its command line that Command lacks.
	Whitelisted bool `json:"whitelisted,omitzero"`
	Clocks
}

// client is a living docker or podman process.
type client struct {
	*proc.Process
	catalog.Client
	// tied is the ID of its container. Until there is one, candidates are those that it could be.
	tied       string
	candidates []proc.Container
	matched    bool // a match has been tried in this judgement
	socket     *string
}

// findClients notes the living clients, and carries the ties and the engines that still run over to the next memory.
func (j *judge) findClients() {
	if j.Engines == nil {
		return
	}
	var named []*proc.Process
	for _, p := range j.Snapshot.Processes {
		if catalog.IsClientName(p.Name) && j.Snapshot.Owns(p) {
			named = append(named, p)
		}
	}
	j.need(proc.Command, named...)
	j.fetch()
	for _, p := range named {
		j.clients = append(j.clients, &client{Process: p, Client: catalog.ClientOf(p.Args)})
	}
	// Podman starts itself again, and docker hands over to a plugin. The child is the client then.
	j.clients = slices.DeleteFunc(slices.Clone(j.clients), func(c *client) bool {
		return slices.ContainsFunc(j.clients, func(child *client) bool { return child.Parent == c.PID && child.Command == c.Command })
	})
	for socket, hosts := range j.Memory.Engines {
		if !slices.ContainsFunc(hosts, func(id proc.ID) bool { return j.Snapshot.Find(id) == nil }) {
			j.next.Engines[socket] = hosts
		}
	}
	for id, tie := range j.Memory.Ties {
		if c := j.clientWith(tie.Client); c != nil {
			c.tied, j.next.Ties[id] = id, tie
		} else if j.next.Engines[tie.Socket] != nil {
			j.next.Ties[id] = tie
		}
	}
}

func (j *judge) clientWith(id proc.ID) *client {
	if i := slices.IndexFunc(j.clients, func(c *client) bool { return c.ID == id }); i >= 0 {
		return j.clients[i]
	}
	return nil
}

// clientsAmong returns those of processes that containers run under.
func (j *judge) clientsAmong(processes []*proc.Process) (found []*client) {
	for _, c := range j.clients {
		if c.HoldsContainers() && slices.Contains(processes, c.Process) {
			found = append(found, c)
		}
	}
	return found
}

// tieContainers ties the clients of agents and guards to their containers. A tie is made once, and costs nothing afterwards.
func (j *judge) tieContainers() {
	for _, c := range j.clients {
		switch {
		case c.tied != "":
			j.noteEngine(j.next.Ties[c.tied].Socket)
		case c.Run != nil && j.originOf(c).known():
			j.match(c)
		case len(j.next.Engines) == 0:
			j.socketOf(c) // to be able to name the containers behind ports
		}
	}
	for _, c := range j.clients {
		if tie, tied := j.next.Ties[c.tied]; tied {
			hidden := func(e Exemption) bool {
				return e.Pattern != nil && !e.Covers([]*proc.Process{standIn(tie)}, j.Repositories)
			}
			j.need(proc.Folder, c.Process)
			j.fetch()
			tie.Whitelisted = slices.ContainsFunc(j.Policy.Whitelist, func(e Exemption) bool { return hidden(e) && e.Covers([]*proc.Process{c.Process}, j.Repositories) })
			j.next.Ties[c.tied] = tie
		}
	}
}

// originOf says who started a client. Variables count only in a detached tree, as they do for any process.
func (j *judge) originOf(c *client) *origin {
	if descent, _ := j.next.descent(c.Process); descent.Agent != "" || descent.Witness != "" {
		j.need(proc.Environment|proc.Folder, c.Process)
		j.fetch()
		t := newTree([]*proc.Process{c.Process})
		t.origin = j.claims(t)
		j.findOwner(t)
		return &t.origin
	}
	for _, t := range j.forest {
		if t.suspect && t.root() == c.Process {
			return &t.origin
		}
	}
	return &origin{}
}

// socketOf returns the socket of a client's engine if that is known to be awake, or "".
func (j *judge) socketOf(c *client) string {
	if c.socket == nil {
		j.need(proc.Environment|proc.Folder|proc.Descriptors, c.Process)
		j.fetch()
		c.socket = new(j.Engines.SocketOf(c.Process, c.Client))
		if c.Podman && c.Host+c.Context+c.Env["CONTAINER_HOST"] == "" {
			c.socket = new(j.podmanSocket())
		}
		j.noteEngine(*c.socket)
	}
	return *c.socket
}

// podmanSocket returns the socket on which Podman is being served, if there is just one. Podman needs no daemon, and a
// connection to its usual socket would start one.
func (j *judge) podmanSocket() string {
	served := slices.Collect(maps.Keys(j.podmanServices()))
	for _, p := range j.Snapshot.Processes {
		if p.Name != "gvproxy" || !j.Snapshot.Owns(p) {
			continue
		}
		// On a Mac, this passes a socket on to Podman's virtual machine.
		j.need(proc.Command, p)
		j.fetch()
		if i := slices.Index(p.Args, "-forward-sock"); i >= 0 && i+1 < len(p.Args) {
			served = append(served, p.Args[i+1])
		}
	}
	if len(served) != 1 {
		return ""
	}
	return served[0]
}

// podmanServices returns the running copies of `podman system service`, by their sockets.
func (j *judge) podmanServices() map[string]proc.ID {
	services := map[string]proc.ID{}
	for _, c := range j.clients {
		if !c.Podman || c.Command != "system service" {
			continue
		}
		j.need(proc.Descriptors, c.Process)
		j.fetch()
		for _, file := range c.Files {
			if file.Kind == proc.Unix && file.Link == proc.Listening && strings.HasPrefix(file.Path, "/") {
				services[file.Path] = c.ID
			}
		}
	}
	return services
}

// noteEngine remembers the processes that may be behind a socket in use. With no client, the engine is asked only while
// all of them run: a connection could otherwise make systemd start it, or Docker Desktop wake its virtual machine.
func (j *judge) noteEngine(socket string) {
	if socket == "" || slices.Contains(j.enginesNoted, socket) {
		return
	}
	j.enginesNoted = append(j.enginesNoted, socket)
	if service, served := j.podmanServices()[socket]; served {
		j.next.Engines[socket] = []proc.ID{service}
		return
	}
	var hosts []proc.ID
	for _, p := range j.Snapshot.Processes {
		if catalog.IsEngineName(p.Name) {
			hosts = append(hosts, p.ID)
		}
	}
	if hosts != nil {
		j.next.Engines[socket] = hosts
	}
}

// match ties a client to its container, if only one can be it. Every client of the same image takes part, whoever
// started it: the container of a later one is ruled out for an earlier one.
func (j *judge) match(c *client) {
	if c.matched || c.tied != "" || c.Run == nil || j.socketOf(c) == "" || !c.isAttached() {
		return
	}
	rivals := slices.DeleteFunc(slices.Clone(j.clients), func(other *client) bool {
		return other.tied != "" || other.Run == nil || !catalog.SameImage(other.Run.Image, c.Run.Image) || j.socketOf(other) != *c.socket || !other.isAttached()
	})
	found, err := j.Engines.Since(*c.socket, c.Run.Image, rivals[0].Started.Add(-clockSlack))
	for _, rival := range rivals {
		rival.matched = true
		rival.candidates = slices.DeleteFunc(slices.Clone(found), func(candidate proc.Container) bool {
			_, taken := j.next.Ties[candidate.ID]
			return taken || !rival.couldHaveStarted(candidate)
		})
	}
	// Each attached client has a container. If one seems to have none, a clock or the reading of a command line is wrong,
	// and so any other match may be.
	consistent := err == nil && eliminate(rivals)
	for _, rival := range rivals {
		if !consistent {
			rival.candidates = nil
		} else if j.originOf(rival).known() {
			j.tieIfSure(rival)
		}
	}
}

// isAttached reports whether the client's container has been created. Docker holds one connection while it pulls an
// image, and from then on at least two: for the container's streams, and to hear of its end. A suspended client would
// outlive its container.
func (c *client) isAttached() bool {
	connections := 0
	for _, file := range c.Files {
		if file.FD > 2 && file.Kind == proc.Unix {
			connections++
		}
	}
	return !c.Stopped && (c.Podman || connections >= 2)
}

func (c *client) couldHaveStarted(found proc.Container) bool {
	run := c.Run
	for name, value := range run.Env {
		if !slices.Contains(found.Env, name+"="+value) {
			return false
		}
	}
	for name, value := range run.Labels {
		if given, has := found.Labels[name]; !has || given != value {
			return false
		}
	}
	return !found.Created.Before(c.Started.Add(-clockSlack)) && !found.Detached && catalog.SameImage(found.Image, run.Image) &&
		found.OpenStdin == run.Interactive && found.Terminal == run.Terminal && (found.AutoRemove || !run.Remove) &&
		(run.Name == "" || found.Name == strings.TrimPrefix(run.Name, "/")) && (len(run.Cmd) == 0 || slices.Equal(found.Cmd, run.Cmd))
}

// eliminate takes each client's only candidate from the others, and reports whether every client has one left.
func eliminate(clients []*client) bool {
	for open := slices.Clone(clients); ; {
		i := slices.IndexFunc(open, func(c *client) bool { return len(c.candidates) <= 1 })
		if i < 0 {
			return true
		}
		if len(open[i].candidates) == 0 {
			return false
		}
		taken := open[i].candidates[0].ID
		open = slices.Delete(open, i, i+1)
		for _, c := range open {
			c.candidates = slices.DeleteFunc(c.candidates, func(candidate proc.Container) bool { return candidate.ID == taken })
		}
	}
}

func (j *judge) tieIfSure(c *client) {
	if c.tied == "" && len(c.candidates) == 1 && c.candidates[0].Running {
		j.tie(c, c.candidates[0])
	}
}

func (j *judge) tie(c *client, found proc.Container) {
	o := j.originOf(c)
	isDatabase := func(args []string) bool {
		return len(args) > 0 && j.Catalog.Identify("", args).Kind == catalog.Database
	}
	tie := Tie{
		Socket: *c.socket, Name: mask.Text(found.Name), Image: mask.Text(found.Image), Run: found.Run,
		Client: c.ID, Started: c.Started.Unix(), Command: mask.Line(c.Args), Folder: c.Cwd,
		Agent: o.agent, Guarded: o.witness != "", Owner: o.lineage.Owner,
		Server:    o.server && o.lineage.Server && !o.hook && c.Run.Interactive && c.File(0).IsChannel() && c.File(1).IsChannel(),
		HoldsData: isDatabase(found.Cmd) || isDatabase(slices.Concat(found.Entrypoint, found.Cmd)),
	}
	if o.owner != nil && tie.Owner == (proc.ID{}) {
		tie.Owner = o.owner.ID
	}
	c.tied, j.next.Ties[found.ID] = found.ID, tie
}

// tieAsGroup ties clients that are all about to be stopped, if they have no more candidates between them than they
// number. Which container is whose does not matter then.
func (j *judge) tieAsGroup(clients []*client) {
	for _, c := range clients {
		within := func(candidate proc.Container) bool {
			return slices.ContainsFunc(c.candidates, func(own proc.Container) bool { return own.ID == candidate.ID })
		}
		group := slices.DeleteFunc(slices.Clone(clients), func(other *client) bool {
			return other.tied != "" || other.candidates == nil || slices.ContainsFunc(other.candidates, func(k proc.Container) bool { return !within(k) })
		})
		if c.tied != "" || len(group) != len(c.candidates) || slices.ContainsFunc(c.candidates, func(k proc.Container) bool { return !k.Running }) {
			continue
		}
		for i, member := range group {
			j.tie(member, c.candidates[i])
		}
	}
}
