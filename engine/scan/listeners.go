package scan

import (
	"net/netip"
	"slices"

	"agentreaper/engine/catalog"
	"agentreaper/engine/proc"
)

// tcpSocket is one end of a connection, or a listener.
type tcpSocket struct {
	local, remote netip.AddrPort
	listens       bool
	// holder is the user's process that has it. A system that does not say gives a handle to search for, if the socket
	// is the user's.
	holder *proc.Process
	handle uint64
}

// Listeners returns the TCP sockets that listen, each with its holder and clients. On macOS they are only the user's.
func (s *Scanner) Listeners(snapshot *proc.Snapshot) ([]proc.Listener, error) {
	own := snapshot.Own()
	sockets, err := s.system.tcp(own)
	if err != nil {
		return nil, err
	}
	var listening []*tcpSocket
	byPort, byEnds := map[uint16][]*tcpSocket{}, map[[2]netip.AddrPort]*tcpSocket{}
	for i := range sockets {
		if socket := &sockets[i]; socket.listens {
			listening = append(listening, socket)
		} else {
			byPort[socket.local.Port()] = append(byPort[socket.local.Port()], socket)
			byEnds[[2]netip.AddrPort{socket.local, socket.remote}] = socket
		}
	}
	farEnd := func(accepted *tcpSocket) *tcpSocket {
		return byEnds[[2]netip.AddrPort{accepted.remote, accepted.local}]
	}

	wanted, accepted := slices.Clone(listening), map[*tcpSocket][]*tcpSocket{}
	for _, listener := range listening {
		for _, connection := range byPort[listener.local.Port()] {
			if host := listener.local.Addr(); !host.IsUnspecified() && host != connection.local.Addr() {
				continue
			}
			accepted[listener] = append(accepted[listener], connection)
			if far := farEnd(connection); far != nil && (listener.handle != 0 || listener.holder != nil) {
				wanted = append(wanted, far)
			}
		}
	}
	s.findHolders(snapshot, own, wanted)

	listeners := make([]proc.Listener, len(listening))
	for i, listener := range listening {
		listeners[i] = proc.Listener{Address: listener.local, Holder: listener.holder}
		for _, connection := range accepted[listener] {
			client := proc.Client{Address: connection.remote}
			if far := farEnd(connection); far != nil {
				client.Process = far.holder
			}
			listeners[i].Clients = append(listeners[i].Clients, client)
		}
	}
	return listeners, nil
}

// findHolders searches the likeliest processes first, and stops once every socket is found. Reading every descriptor of
// every process is what makes ss and lsof slow.
func (s *Scanner) findHolders(snapshot *proc.Snapshot, own []*proc.Process, sockets []*tcpSocket) {
	missing := map[uint64]*tcpSocket{}
	for _, socket := range sockets {
		// A load test holds thousands of connections. A listener is always searched for, since its holder may be stopped.
		if known := snapshot.Find(s.connected[socket.handle]); known != nil && !socket.listens {
			socket.holder = known
		} else if socket.handle != 0 {
			missing[socket.handle] = socket
		}
	}
	if len(missing) == 0 {
		return
	}
	for _, p := range s.likeliestFirst(snapshot, own, func(file proc.Descriptor) bool { return file.Kind == proc.TCP }) {
		for held := range s.system.sockets(p.PID) {
			if socket := missing[held.handle]; socket != nil {
				socket.holder = p
				delete(missing, held.handle)
			}
			if len(missing) == 0 {
				break
			}
		}
		if len(missing) == 0 {
			break
		}
	}
	s.listened, s.connected = map[proc.ID]bool{}, map[uint64]proc.ID{}
	for _, socket := range sockets {
		if socket.listens && socket.holder != nil {
			socket.holder = s.firstHolder(snapshot, socket)
		}
		if socket.holder != nil {
			s.listened[socket.holder.ID] = true
		}
		if socket.holder != nil && socket.handle != 0 && !socket.listens {
			s.connected[socket.handle] = socket.holder.ID
		}
	}
}

// firstHolder climbs from a worker to the parent whose socket it inherited. A service manager that hands a socket to
// a service is not that service.
func (s *Scanner) firstHolder(snapshot *proc.Snapshot, socket *tcpSocket) *proc.Process {
	for holder := socket.holder; ; {
		parent := snapshot.ParentOf(holder)
		if parent == nil || parent.PID == 1 || !snapshot.Owns(parent) || !slices.Contains(slices.Collect(s.system.sockets(parent.PID)), socketName{handle: socket.handle}) {
			return holder
		}
		s.ReadAll(snapshot, proc.Command, []*proc.Process{parent})
		if parent.Program.Kind == catalog.Init {
			return holder
		}
		holder = parent
	}
}

// likeliestFirst orders processes by how likely each is to hold a socket that is wanted, and the newest first among equals.
func (s *Scanner) likeliestFirst(snapshot *proc.Snapshot, own []*proc.Process, isWanted func(proc.Descriptor) bool) []*proc.Process {
	const heldBefore, server, notable, agentsServer, program, seenWithout, helper = 0, 1, 2, 3, 4, 5, 6
	var ranks [helper + 1][]*proc.Process
	for _, p := range slices.Backward(own) {
		rank := program
		switch parent := snapshot.ParentOf(p); {
		case s.listened[p.ID], slices.ContainsFunc(p.Files, isWanted):
			rank = heldBefore
		case p.Knows(proc.Descriptors):
			rank = seenWithout
		case p.Program.Wrapper, p.Program.BareShell:
		case p.Program.Channel: // few of them listen, but one may drive a browser or query a database
			rank = agentsServer
		case p.Program.Kind == catalog.DevServer, p.Program.Kind == catalog.Database:
			rank = server
		case s.catalog.Notable(p.Name):
			rank = notable
		case parent != nil && parent.Name == p.Name:
			rank = helper
		}
		ranks[rank] = append(ranks[rank], p)
	}
	return slices.Concat(ranks[:]...)
}
