package scan

import (
	"net/netip"
	"slices"

	"agentreaper/engine/proc"
)

// socketName names one end of a connection: by its handle, or on macOS, if it is TCP, by its addresses.
type socketName struct {
	handle        uint64
	local, remote netip.AddrPort
}

// holderIndex is who holds which socket in one snapshot, as far as the search has had to go.
type holderIndex struct {
	snapshot *proc.Snapshot
	holders  map[socketName]*proc.Process
	unread   []*proc.Process
	clients  map[proc.ID]bool
}

// Holder returns the user's process that holds the far end of a TCP or Unix connection, or nil if none is found.
func (s *Scanner) Holder(snapshot *proc.Snapshot, connection proc.Descriptor) *proc.Process {
	if connection.Kind != proc.TCP && connection.Kind != proc.Unix || connection.Link != proc.Connected {
		return nil
	}
	far, ok := s.system.farEnd(connection)
	if !ok {
		return nil
	}
	index := &s.holders
	if index.snapshot != snapshot {
		index.reset(snapshot, s.likeliestFirst(snapshot, snapshot.Own(), func(proc.Descriptor) bool { return false }))
	}
	// What has been read already costs nothing to search.
	for _, p := range slices.Backward(snapshot.Processes) {
		if snapshot.Owns(p) && slices.ContainsFunc(p.Files, func(file proc.Descriptor) bool { return areEnds(file, connection) }) {
			return p
		}
	}
	for index.holders[far] == nil && len(index.unread) > 0 {
		p := index.unread[0]
		index.unread = index.unread[1:]
		for socket := range s.system.sockets(p.PID) {
			index.holders[socket] = p
		}
	}
	holder := index.holders[far]
	if holder != nil {
		index.clients[holder.ID] = true
	}
	return holder
}

func areEnds(a, b proc.Descriptor) bool {
	if a.Kind == proc.TCP {
		return b.Kind == proc.TCP && a.Local == b.Remote && a.Remote == b.Local
	}
	return a.Kind == b.Kind && a.Handle != 0 && a.Handle == b.Peer
}

// reset starts a search with the clients that the last one found, which are mostly still there, and then goes in order.
func (h *holderIndex) reset(snapshot *proc.Snapshot, order []*proc.Process) {
	wasClient := func(p *proc.Process) bool { return h.clients[p.ID] }
	earlier := slices.DeleteFunc(slices.Clone(order), func(p *proc.Process) bool { return !wasClient(p) })
	unread := append(earlier, slices.DeleteFunc(order, wasClient)...)
	*h = holderIndex{snapshot, map[socketName]*proc.Process{}, unread, map[proc.ID]bool{}}
}
