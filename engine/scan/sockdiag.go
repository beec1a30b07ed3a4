package scan

import (
	"encoding/binary"
	"net/netip"
	"strings"
	"time"

	"agentreaper/engine/proc"
)

// Linux's numbers, from linux/unix_diag.h, linux/inet_diag.h and net/tcp_states.h.
const (
	linuxUnix, linuxInet, linuxTCP = 1, 2, 6
	linuxDatagram                  = 2

	stateEstablished, stateSynReceived, stateTimeWait, stateListen = 1, 3, 6, 10
	allStates                                                      = 1<<12 - 1

	showName, showPeer, showQueue = 0x1, 0x4, 0x10
	unixName, unixPeer, unixQueue = 0, 2, 4
	unixShutdown                  = 6

	unixHeaderSize, tcpMessageSize = 16, 72

	timeWaitLasts = time.Minute
)

func aligned(size int) int { return (size + 3) &^ 3 }

// socketTable fills in descriptors from the answers of sock_diag.
type socketTable struct {
	wanted    map[uint64][]*proc.Descriptor // by inode; an entry leaves once it is found
	found     []*proc.Descriptor
	addresses map[uint64]string // of Unix sockets, by inode
	// visits holds, by port, how long ago each client without a connection was there.
	visits map[uint16][]time.Duration
	// ages holds the age of each descriptor's process. A visit from before that was to an earlier owner of the port.
	ages map[*proc.Descriptor]time.Duration
}

func (t *socketTable) place(inode uint64, socket proc.Descriptor) {
	for _, file := range t.wanted[inode] {
		socket.FD = file.FD
		*file = socket
		t.found = append(t.found, file)
	}
	delete(t.wanted, inode)
}

// addUnix takes a unix_diag_msg and its attributes.
func (t *socketTable) addUnix(body []byte) {
	if len(body) < unixHeaderSize {
		return
	}
	order := binary.NativeEndian
	socket := proc.Descriptor{Kind: proc.Unix, Writes: true, Handle: uint64(order.Uint32(body[4:]))}
	queued, shutDown := 0, false
	for rest := body[unixHeaderSize:]; len(rest) >= 4; {
		size := int(order.Uint16(rest))
		if size < 4 || size > len(rest) {
			return
		}
		switch kind, value := order.Uint16(rest[2:]), rest[4:size]; {
		case kind == unixName:
			socket.Path = strings.ReplaceAll(strings.TrimRight(string(value), "\x00"), "\x00", "@")
		case kind == unixPeer && len(value) >= 4:
			socket.Peer = uint64(order.Uint32(value))
		case kind == unixQueue && len(value) >= 4:
			queued = int(order.Uint32(value))
		case kind == unixShutdown && len(value) >= 1:
			shutDown = value[0] == 3
		}
		rest = rest[min(aligned(size), len(rest)):]
	}
	if socket.Path != "" {
		if t.addresses == nil {
			t.addresses = map[uint64]string{}
		}
		t.addresses[socket.Handle] = socket.Path
	}
	switch kind, state := body[1], body[2]; {
	case kind == linuxDatagram:
		socket.Kind = proc.Other
	case state == stateListen:
		socket.Link, socket.BriefClients = proc.Listening, queued
	case state != stateEstablished:
		socket.Link = proc.Unconnected
	case socket.Peer == 0 && shutDown: // a connection that waits to be accepted has no peer either
		socket.Link = proc.Broken
	default:
		socket.Link = proc.Connected
	}
	t.place(socket.Handle, socket)
}

// addTCP takes an inet_diag_msg.
func (t *socketTable) addTCP(body []byte) {
	if len(body) < tcpMessageSize {
		return
	}
	address := func(portAt, hostAt int) netip.AddrPort {
		host := netip.AddrFrom16([16]byte(body[hostAt:])).Unmap()
		if body[0] == linuxInet {
			host = netip.AddrFrom4([4]byte(body[hostAt:]))
		}
		return netip.AddrPortFrom(host, binary.BigEndian.Uint16(body[portAt:]))
	}
	socket := proc.Descriptor{Kind: proc.TCP, Writes: true, Link: proc.Broken, Local: address(4, 8), Remote: address(6, 24)}
	switch body[1] {
	case stateListen:
		socket.Link, socket.BriefClients = proc.Listening, int(binary.NativeEndian.Uint32(body[56:]))
	case stateEstablished:
		socket.Link = proc.Connected
	case stateSynReceived:
		t.visit(socket.Local.Port(), 0)
	case stateTimeWait:
		// It stays with the side that closed first, which on this machine may be either.
		ago := timeWaitLasts - time.Duration(binary.NativeEndian.Uint32(body[52:]))*time.Millisecond
		t.visit(socket.Local.Port(), ago)
		if host := socket.Remote.Addr(); host.IsLoopback() || host == socket.Local.Addr() {
			t.visit(socket.Remote.Port(), ago)
		}
	}
	t.place(uint64(binary.NativeEndian.Uint32(body[68:])), socket)
}

func (t *socketTable) visit(port uint16, ago time.Duration) {
	if t.visits == nil {
		t.visits = map[uint16][]time.Duration{}
	}
	t.visits[port] = append(t.visits[port], ago)
}

// finish adds what one socket's entry says about another.
func (t *socketTable) finish() {
	for _, file := range t.found {
		file.PeerPath = t.addresses[file.Peer]
		if file.Kind == proc.TCP && file.Link == proc.Listening {
			for _, ago := range t.visits[file.Local.Port()] {
				if ago <= t.ages[file] {
					file.BriefClients++
				}
			}
		}
	}
}
