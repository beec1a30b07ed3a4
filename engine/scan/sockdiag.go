package scan

import (
	"encoding/binary"
	"encoding/hex"
	"net/netip"
	"slices"
	"strconv"
	"strings"
	"time"

	"agentreaper/engine/proc"
)

// Linux's numbers, from linux/unix_diag.h, linux/inet_diag.h and net/tcp_states.h.
const (
	linuxUnix, linuxInet, linuxInet6 = 1, 2, 10
	linuxTCP, linuxUDP               = 6, 17
	linuxDatagram                    = 2

	stateEstablished, stateSynSent, stateSynReceived         = 1, 2, 3
	stateFinWait1, stateFinWait2, stateTimeWait, stateListen = 4, 5, 6, 10
	allStates                                                = 1<<12 - 1

	showName, showPeer, showQueue = 0x1, 0x4, 0x10
	unixName, unixPeer, unixQueue = 0, 2, 4
	unixShutdown                  = 6

	unixHeaderSize = 16

	// Offsets in struct inet_diag_msg, and in the struct tcp_info of its attribute inetInfo.
	inetLocalPort, inetRemotePort, inetLocalHost, inetRemoteHost = 4, 6, 8, 24
	inetTimer, inetQueue, inetInode, inetMessageSize             = 52, 56, 68, 72
	inetInfo, infoAcked, infoReceived                            = 2, 120, 128

	timeWaitLasts = time.Minute
)

func aligned(size int) int { return (size + 3) &^ 3 }

// socketTable fills in descriptors from the answers of sock_diag.
type socketTable struct {
	wanted    map[uint64][]*proc.Descriptor // by inode; an entry leaves once it is found
	found     []*proc.Descriptor
	addresses map[uint64]string // of Unix sockets, by inode
	// briefClients holds, by port, how long ago each client without a connection was there.
	briefClients map[uint16][]time.Duration
	// ages holds the age of each descriptor's process. A client from before that came to an earlier owner of the port.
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

// eachAttribute visits netlink attributes, and reports whether they were well formed.
func eachAttribute(rest []byte, visit func(kind uint16, value []byte)) bool {
	for len(rest) >= 4 {
		size := int(binary.NativeEndian.Uint16(rest))
		if size < 4 || size > len(rest) {
			return false
		}
		visit(binary.NativeEndian.Uint16(rest[2:]), rest[4:size])
		rest = rest[min(aligned(size), len(rest)):]
	}
	return true
}

// addUnix takes a unix_diag_msg and its attributes.
func (t *socketTable) addUnix(body []byte) {
	if len(body) < unixHeaderSize {
		return
	}
	order := binary.NativeEndian
	socket := proc.Descriptor{Kind: proc.Unix, Writes: true, Handle: uint64(order.Uint32(body[4:]))}
	queued, shutDown := 0, false
	whole := eachAttribute(body[unixHeaderSize:], func(kind uint16, value []byte) {
		switch {
		case kind == unixName:
			socket.Path = strings.ReplaceAll(strings.TrimRight(string(value), "\x00"), "\x00", "@")
		case kind == unixPeer && len(value) >= 4:
			socket.Peer = uint64(order.Uint32(value))
		case kind == unixQueue && len(value) >= 4:
			queued = int(order.Uint32(value))
		case kind == unixShutdown && len(value) >= 1:
			shutDown = value[0] == 3
		}
	})
	if !whole {
		return
	}
	if socket.Path != "" {
		if t.addresses == nil {
			t.addresses = map[uint64]string{}
		}
		t.addresses[socket.Handle] = socket.Path
	}
	kind, state := body[1], body[2]
	switch {
	case kind == linuxDatagram:
		socket = socket.AsDatagram()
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

func inetAddress(body []byte, portAt, hostAt int) netip.AddrPort {
	host := netip.AddrFrom16([16]byte(body[hostAt:])).Unmap()
	if body[0] == linuxInet {
		host = netip.AddrFrom4([4]byte(body[hostAt:]))
	}
	return netip.AddrPortFrom(host, binary.BigEndian.Uint16(body[portAt:]))
}

func inetSocket(body []byte) (inode uint64, socket proc.Descriptor) {
	return uint64(binary.NativeEndian.Uint32(body[inetInode:])), proc.Descriptor{
		Writes: true, Local: inetAddress(body, inetLocalPort, inetLocalHost), Remote: inetAddress(body, inetRemotePort, inetRemoteHost),
	}
}

// addTCP takes an inet_diag_msg and its attributes.
func (t *socketTable) addTCP(body []byte) {
	if len(body) < inetMessageSize {
		return
	}
	order := binary.NativeEndian
	inode, socket := inetSocket(body)
	socket.Kind, socket.Link = proc.TCP, proc.Broken
	switch body[1] {
	case stateListen:
		socket.Link, socket.BriefClients = proc.Listening, int(order.Uint32(body[inetQueue:]))
	case stateEstablished, stateSynSent, stateFinWait1, stateFinWait2: // in FIN_WAIT only this side has finished sending
		socket.Link = proc.Connected
	case stateSynReceived:
		socket.Link = proc.Connected
		t.addBriefClient(socket.Local.Port(), 0)
	case stateTimeWait:
		// It stays with the side that closed first, which on this machine may be either.
		ago := timeWaitLasts - time.Duration(order.Uint32(body[inetTimer:]))*time.Millisecond
		t.addBriefClient(socket.Local.Port(), ago)
		if socket.StaysOnMachine() {
			t.addBriefClient(socket.Remote.Port(), ago)
		}
	}
	eachAttribute(body[inetMessageSize:], func(kind uint16, info []byte) {
		if kind == inetInfo && len(info) >= infoReceived+8 && socket.Link != proc.Listening {
			socket.Moved, socket.Counted = order.Uint64(info[infoAcked:])+order.Uint64(info[infoReceived:]), true
		}
	})
	t.place(inode, socket)
}

// addUDP takes an inet_diag_msg.
func (t *socketTable) addUDP(body []byte) {
	if len(body) >= inetMessageSize {
		inode, socket := inetSocket(body)
		t.place(inode, socket.AsDatagram())
	}
}

// addUDPListing takes the text of /proc/net/udp or udp6.
func (t *socketTable) addUDPListing(text string) {
	const local, remote, inode = 1, 2, 9
	for line := range strings.Lines(text) {
		fields := strings.Fields(line)
		if len(fields) <= inode {
			continue
		}
		if number, err := strconv.ParseUint(fields[inode], 10, 64); err == nil { // the heading has none
			socket := proc.Descriptor{Writes: true, Local: listedAddress(fields[local]), Remote: listedAddress(fields[remote])}
			t.place(number, socket.AsDatagram())
		}
	}
}

// listedAddress reads "0100007F:14E9". The kernel prints each four bytes of the host as a number in its own byte order.
func listedAddress(text string) netip.AddrPort {
	hostText, portText, _ := strings.Cut(text, ":")
	port, _ := strconv.ParseUint(portText, 16, 16)
	host, _ := hex.DecodeString(hostText)
	for word := range slices.Chunk(host[:len(host)&^3], 4) {
		binary.NativeEndian.PutUint32(word, binary.BigEndian.Uint32(word))
	}
	address, _ := netip.AddrFromSlice(host)
	return netip.AddrPortFrom(address.Unmap(), uint16(port))
}

func (t *socketTable) addBriefClient(port uint16, ago time.Duration) {
	if t.briefClients == nil {
		t.briefClients = map[uint16][]time.Duration{}
	}
	t.briefClients[port] = append(t.briefClients[port], ago)
}

// finish adds what one socket's entry says about another.
func (t *socketTable) finish() {
	for _, file := range t.found {
		file.PeerPath = t.addresses[file.Peer]
		if file.Kind == proc.TCP && file.Link == proc.Listening {
			for _, ago := range t.briefClients[file.Local.Port()] {
				if ago <= t.ages[file] {
					file.BriefClients++
				}
			}
		}
	}
}
