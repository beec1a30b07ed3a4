package verdict

import (
	"net/netip"
	"slices"
	"strconv"

	"agentreaper/engine/catalog"
	"agentreaper/engine/proc"
)

// end names one end of a pipe, Unix socket or TCP connection.
type end struct {
	kind          proc.FileKind
	handle        uint64
	local, remote netip.AddrPort
}

// ends are what a set of processes holds itself: the ends of connections, and the addresses that it listens on.
type ends struct {
	held      map[end]bool
	listening map[string]bool
}

func endsOf(processes []*proc.Process) ends {
	own := ends{map[end]bool{}, map[string]bool{}}
	for _, p := range processes {
		for _, file := range p.Files {
			switch {
			case file.Link == proc.Broken:
			case file.Link == proc.Listening:
				own.listening[addressOf(file)] = true
			case file.Kind == proc.TCP:
				own.held[end{kind: proc.TCP, local: file.Local, remote: file.Remote}] = true
			// The far end of a pipe counts only on stdio. Elsewhere it was merely inherited, and others hold it too.
			case file.Kind == proc.Unix, file.Kind == proc.Pipe && file.FD <= 2:
				own.held[end{kind: file.Kind, handle: file.Handle}] = file.Handle != 0
			}
		}
	}
	return own
}

func (e ends) holdPeerOf(file proc.Descriptor) bool {
	if file.Kind == proc.TCP {
		return e.held[end{kind: proc.TCP, local: file.Remote, remote: file.Local}]
	}
	return e.held[end{kind: file.Kind, handle: file.Peer}]
}

// accepted reports whether a connection came in through one of the addresses.
func (e ends) accepted(file proc.Descriptor) bool {
	open := file.Link == proc.Connected || file.Link == proc.LinkUnknown
	return open && (file.Kind == proc.TCP || file.Kind == proc.Unix && file.Path != "") && e.listening[addressOf(file)]
}

// addressOf is where a socket is bound, as the user would name it.
func addressOf(file proc.Descriptor) string {
	port := strconv.Itoa(int(file.Local.Port()))
	switch {
	case file.Kind == proc.TCP:
		return ":" + port
	case file.Kind == proc.Datagram && file.Path == "":
		return "UDP port " + port
	default:
		return file.Path
	}
}

// peerOf is where a connection leads.
func peerOf(file proc.Descriptor) string {
	if file.Remote.IsValid() {
		return file.Remote.String()
	}
	return file.PeerPath
}

func isDeadChannel(file proc.Descriptor) bool { return file.IsChannel() && file.IsDead() }

// isCutOff reports whether the root's stdin and stdout are both pipes or sockets that nobody can ever use again.
func (t *tree) isCutOff() bool {
	return len(t.tops) == 1 && isDeadChannel(t.root().File(0)) && isDeadChannel(t.root().File(1))
}

// stdioEnd returns "input" or "output" if that leads out of the tree and its far end is in this state, or "".
func (t *tree) stdioEnd(link proc.Link) string {
	for _, top := range t.tops {
		for fd, name := range []string{"input", "output"} {
			if file := top.File(fd); t.opened && (file.IsChannel() || file.Kind == proc.TCP) && file.Link == link && !t.ends.holdPeerOf(file) {
				return name
			}
		}
	}
	return ""
}

// findFile returns the first descriptor of a member that is, or nil.
func (t *tree) findFile(is func(*proc.Process, proc.Descriptor) bool) *proc.Descriptor {
	for _, p := range t.members {
		if i := slices.IndexFunc(p.Files, func(file proc.Descriptor) bool { return is(p, file) }); i >= 0 {
			return &p.Files[i]
		}
	}
	return nil
}

// client returns a connection from a client that is not among insiders, or else a listener whose clients have just
// come or gone, or nil.
func (t *tree) client(insiders ends) *proc.Descriptor {
	if len(t.ends.listening) == 0 {
		return nil
	}
	if file := t.findFile(func(_ *proc.Process, f proc.Descriptor) bool { return t.ends.accepted(f) && !insiders.holdPeerOf(f) }); file != nil {
		return file
	}
	return t.listener(func(_ *proc.Process, f proc.Descriptor) bool { return f.BriefClients > 0 })
}

func (j *judge) isInUse(t *tree) string {
	file := t.client(t.ends)
	switch {
	case file == nil:
		return ""
	case file.Link == proc.Listening:
		return "A client has just used " + addressOf(*file) + "."
	}
	// Finding the client costs a look at every process, so it is done once for each connection.
	t.now.Client, t.now.Connection = t.was.Client, uint64(file.Remote.Port())+file.Handle
	if t.now.Connection != t.was.Connection && j.Holder != nil {
		t.now.Client = proc.ID{}
		if p := j.Holder(j.Snapshot, *file); p != nil {
			t.now.Client = p.ID
		}
	}
	client := j.Snapshot.Find(t.now.Client)
	if client == nil {
		return "A client is using " + addressOf(*file) + "."
	}
	j.need(proc.Command, client)
	j.fetch()
	return "Its client " + j.title(client) + ofPID(client.PID) + " is using " + addressOf(*file) + "."
}

// listener returns the first listening socket of a member that counts, or nil.
func (t *tree) listener(counts func(*proc.Process, proc.Descriptor) bool) *proc.Descriptor {
	return t.findFile(func(p *proc.Process, file proc.Descriptor) bool {
		return file.Link == proc.Listening && counts(p, file)
	})
}

// isHowItIsUsed leaves out the listeners of agents, browsers and the like, which are reached in other ways.
func isHowItIsUsed(p *proc.Process, _ proc.Descriptor) bool { return !p.Program.IncidentalPorts }

func isServicePort(p *proc.Process, file proc.Descriptor) bool {
	return file.Kind == proc.TCP && isHowItIsUsed(p, file)
}

// outbound returns a connection that the tree has made to a server outside it, or nil.
func (t *tree) outbound() *proc.Descriptor {
	return t.findFile(func(p *proc.Process, file proc.Descriptor) bool {
		return !ofKind(catalog.Browser, catalog.BrowserHelper)(p) && t.isOutbound(file)
	})
}

// isOutbound leaves out stdio, and the system's log, which a Unix datagram socket leads to.
func (t *tree) isOutbound(file proc.Descriptor) bool {
	toServer := file.Kind == proc.TCP || file.Kind == proc.Unix && file.PeerPath != "" || file.Kind == proc.Datagram && file.Remote.Port() != 0
	return toServer && file.FD > 2 && file.Link == proc.Connected && !t.ends.accepted(file) && !t.ends.holdPeerOf(file)
}

func (t *tree) ports() []int {
	ports := slices.Clone(t.published)
	for _, p := range t.members {
		for _, file := range p.Files {
			if file.Kind == proc.TCP && file.Link == proc.Listening {
				ports = append(ports, int(file.Local.Port()))
			}
		}
	}
	slices.Sort(ports)
	return slices.Compact(ports)
}
