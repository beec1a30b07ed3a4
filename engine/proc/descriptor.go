package proc

import (
	"net/netip"
	"time"
)

// FileKind is what a descriptor leads to.
type FileKind uint8

// The kinds of descriptor.
const (
	Other      FileKind = iota // /dev/null, a folder, a pty master: nothing that a verdict rests on
	Closed                     // not open
	Unreadable                 // open, but the system would not say to what
	Regular
	Terminal // the side that programs read and write, never the master
	Pipe
	Unix // a Unix stream socket
	TCP
	Datagram // a UDP or Unix datagram socket: Connected if it has one peer, and otherwise Listening if it has an address
)

// Link is the state of the far end of a pipe, socket or terminal.
type Link uint8

// The states of a far end.
const (
	LinkUnknown Link = iota
	Connected        // someone holds it open; for TCP, data can still arrive, or the connection is being made
	Broken           // there was one, and it has gone for good
	Listening
	Unconnected // a socket that has had no peer yet
)

// Descriptor is one open file of a process.
type Descriptor struct {
	FD     int
	Kind   FileKind
	Link   Link
	Writes bool
	// Master says that it is the side of a pseudo-terminal that a terminal program holds. Its kind is Other.
	Master bool

	// Path is a regular file's or named pipe's path, or a Unix socket's own address. A connection that was accepted
	// has its listener's address.
	Path string
	// PeerPath is the address of a Unix socket's far end.
	PeerPath string
	// Handle names this end of a pipe or Unix socket, and Peer the far end: whoever holds that sees it as Handle.
	Handle, Peer uint64

	// Inode, Size and Modified describe a regular file.
	Inode    uint64
	Size     int64
	Modified time.Time

	// Device is a terminal's number. It is zero for /dev/tty, which is the process's controlling terminal.
	Device Device

	Local, Remote netip.AddrPort
	// Moved is the bytes that a TCP connection has carried in both directions, if the system has Counted them.
	Moved   uint64
	Counted bool
	// BriefClients counts a listener's clients that hold no accepted connection: those in its queue, and those that have
	// just left (TIME_WAIT), where the system shows them.
	BriefClients int
}

// IsChannel reports whether the descriptor is of a kind that a parent talks to its child through.
func (d Descriptor) IsChannel() bool { return d.Kind == Pipe || d.Kind == Unix }

// IsDead reports whether the descriptor is a pipe, socket or terminal that nobody can ever use again.
func (d Descriptor) IsDead() bool { return d.Link == Broken && (d.IsChannel() || d.Kind == Terminal) }

// AsDatagram returns a socket with the kind Datagram, and the link that its addresses show.
func (d Descriptor) AsDatagram() Descriptor {
	d.Kind, d.Link = Datagram, Unconnected
	switch {
	case d.Peer != 0 || d.Remote.Port() != 0:
		d.Link = Connected
	case d.Path != "" || d.Local.Port() != 0:
		d.Link = Listening
	}
	return d
}

// StaysOnMachine reports whether the far end of a TCP or UDP socket is on this machine.
func (d Descriptor) StaysOnMachine() bool {
	return d.Remote.Addr().IsLoopback() || d.Remote.Addr() == d.Local.Addr()
}

// LastChannelFD is the highest descriptor whose pipe must have a known Link: stdio, and a browser's debugging pipe on 3 and 4.
const LastChannelFD = 4
