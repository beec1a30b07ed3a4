package xnutest

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"net/netip"
	"time"
)

// File is an open file, pipe or socket. Processes that inherit it share it.
type File struct {
	Path     string
	Size     int64
	Modified time.Time
	// Revoked makes the kernel refuse to describe it, as for a closed terminal or a disk that was pulled out.
	Revoked bool
	// Queued is the number of clients that a listener has yet to accept.
	Queued int
	// TCPState, unless it is zero, replaces the state that follows from who holds the far end.
	TCPState int

	fdType, mode, socketType, device int
	handle                           int
	readOnly, listens                bool
	peer                             *File
	local, remote                    netip.AddrPort
}

// Device is a character device.
func Device(path string, number int) *File {
	return &File{fdType: 1, mode: 0o020620, Path: path, device: number}
}

// Node is a file of any type, which mode tells as stat does.
func (m *Mac) Node(path string, mode int) *File {
	return &File{fdType: 1, mode: mode, Path: path, handle: m.next(), Modified: m.Now}
}

// Log is a regular file that is open for writing.
func (m *Mac) Log(path string) *File { return m.Node(path, 0o100644) }

// Kqueue is a descriptor of a type that no verdict rests on.
func Kqueue() *File { return &File{fdType: 5} }

// UDP is a datagram socket.
func UDP(local string) *File {
	return &File{fdType: 2, socketType: 2, local: netip.MustParseAddrPort(local)}
}

// AsDatagram makes a datagram socket of a stream socket.
func (f *File) AsDatagram() *File {
	f.socketType, f.listens = 2, false
	return f
}

// Pty returns the two sides of a new terminal.
func (m *Mac) Pty() (master, tty *File) {
	minor := m.next() % 1000
	return Device("/dev/ptmx", 15<<24|minor), Device(fmt.Sprintf("/dev/ttys%03d", minor), 16<<24|minor)
}

func (m *Mac) join(a, b *File) (*File, *File) {
	a.handle, b.handle, a.peer, b.peer = m.next(), m.next(), b, a
	return a, b
}

// Pipe returns the two ends of a new pipe.
func (m *Mac) Pipe() (read, write *File) {
	return m.join(&File{fdType: 6, readOnly: true}, &File{fdType: 6})
}

// UnixSocket is a stream socket that has had no peer.
func (m *Mac) UnixSocket() *File { return &File{fdType: 2, socketType: 1, handle: m.next()} }

// SocketPair returns two connected Unix sockets, as Node gives its children for stdio.
func (m *Mac) SocketPair() (*File, *File) { return m.join(m.UnixSocket(), m.UnixSocket()) }

// Listen returns a listener on a TCP address or a path.
func (m *Mac) Listen(address string) *File {
	listener := m.UnixSocket()
	listener.listens = true
	if local, err := netip.ParseAddrPort(address); err == nil {
		listener.local = local
	} else {
		listener.Path = address
	}
	return listener
}

// Connect returns the two ends of a new connection to a listener.
func (m *Mac) Connect(listener *File) (client, accepted *File) {
	client, accepted = m.SocketPair()
	accepted.Path = listener.Path
	if listener.local.IsValid() {
		from := netip.AddrPortFrom(listener.local.Addr(), uint16(49152+m.next()%16000))
		client.local, client.remote, accepted.local, accepted.remote = from, listener.local, listener.local, from
	}
	return client, accepted
}

// Hold gives p a file on its lowest free descriptor after stdio.
func (p *Process) Hold(file *File) *File {
	fd := 3
	for p.Files[fd] != nil {
		fd++
	}
	p.Files[fd] = file
	return file
}

// livePeer returns the far end while any process holds it.
func (m *Mac) livePeer(f *File) *File {
	for _, p := range m.processes {
		for _, held := range p.Files {
			if held == f.peer && !p.Zombie {
				return held
			}
		}
	}
	return nil
}

// record is a C structure under construction.
type record []byte

func (r record) put16(at, value int) { binary.LittleEndian.PutUint16(r[at:], uint16(value)) }
func (r record) put32(at, value int) { binary.LittleEndian.PutUint32(r[at:], uint32(value)) }
func (r record) put64(at, value int) { binary.LittleEndian.PutUint64(r[at:], uint64(value)) }

// putAddress returns the address's bit of insi_vflag.
func (r record) putAddress(hostAt, portAt int, address netip.AddrPort) byte {
	host := address.Addr().AsSlice()
	copy(r[hostAt+16-len(host):], host)
	binary.BigEndian.PutUint16(r[portAt:], address.Port())
	if address.Addr().Is6() {
		return 2
	}
	return 1
}

// describe returns the record for f, and the flavor that asks for it.
func (m *Mac) describe(f *File) (r record, flavor int) {
	switch f.fdType {
	case 1:
		r, flavor = make(record, 1200), 2
		r.put16(28, f.mode)
		r.put64(32, f.handle)
		r.put64(64, int(f.Modified.Unix()))
		r.put64(72, f.Modified.Nanosecond())
		r.put64(112, int(f.Size))
		r.put32(140, f.device)
		copy(r[176:], f.Path)
	case 2:
		r, flavor = m.describeSocket(f), 3
	case 6:
		r, flavor = make(record, 184), 6
		r.put64(160, f.handle)
		if peer := m.livePeer(f); peer != nil {
			r.put64(168, peer.handle)
		} else {
			r.put32(176, 0x80)
		}
	default:
		return nil, 0
	}
	r.put32(0, 3)
	if f.readOnly {
		r.put32(0, 1)
	}
	return r, flavor
}

func (m *Mac) describeSocket(f *File) record {
	r, peer, tcpState := make(record, 792), m.livePeer(f), 0
	r.put64(160, f.handle)
	r.put32(176, f.socketType)
	r.put16(194, f.Queued)
	switch {
	case f.listens:
		r.put16(188, 0x2)
		tcpState = 1
	case peer != nil:
		r.put16(192, 0x2)
		tcpState = 4
	case f.peer != nil:
		r.put16(192, 0x2030)
		tcpState = 5
	}
	if f.local.IsValid() {
		r.putAddress(296, 264, f.remote)
		r[288] = r.putAddress(312, 268, f.local)
		r.put32(184, map[byte]int{1: 2, 2: 30}[r[288]])
		r.put32(256, map[int]int{1: 2, 2: 1}[f.socketType])
		r.put32(344, cmp.Or(f.TCPState, tcpState))
		return r
	}
	r.put32(184, 1)
	r.put32(256, 3)
	copy(r[282:], f.Path)
	if peer != nil {
		r.put64(264, peer.handle)
		copy(r[537:], peer.Path)
	}
	return r
}
