package scan

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io/fs"
	"net/netip"
	"os"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"agentreaper/engine/proc"
)

// dumpSlack covers the time that a dump takes, and the grain of the kernel's timers.
const dumpSlack = 200 * time.Millisecond

// connections uses sock_diag, because /proc/net/unix goes on calling a socket connected after its peer has closed.
func (f *procfs) connections(processes []*proc.Process) error {
	table := socketTable{wanted: map[uint64][]*proc.Descriptor{}, ages: map[*proc.Descriptor]time.Duration{}}
	for _, p := range processes {
		for i := range p.Files {
			if file := &p.Files[i]; isUnplacedSocket(file) {
				table.wanted[file.Handle] = append(table.wanted[file.Handle], file)
				table.ages[file] = time.Since(p.Started) + dumpSlack
			}
		}
	}
	if len(table.wanted) == 0 {
		return nil
	}
	link, err := openSockDiag()
	if err != nil {
		return fmt.Errorf("sock_diag: %w", err)
	}
	defer unix.Close(link)
	if err := listStreams(link, &table); err != nil {
		return err
	}
	// Many kernels are built without udp_diag.
	if len(table.wanted) > 0 && listInet(link, linuxUDP, allStates, table.addUDP) != nil {
		if err := listUDPFromProc(&table); err != nil {
			return err
		}
	}
	table.finish()
	for _, p := range processes {
		dismissOtherSockets(p)
		f.keepDeadSockets(p)
	}
	return nil
}

func (*procfs) departedFor() time.Duration { return timeWaitLasts }

// listStreams finds the Unix and TCP sockets. A machine may have tens of thousands, so it lists only the kinds that can
// still be wanted, beginning with the listeners, of which there are few.
func listStreams(link int, table *socketTable) error {
	if err := listInet(link, linuxTCP, 1<<stateListen, table.addTCP); err != nil {
		return fmt.Errorf("sock_diag for TCP: %w", err)
	}
	listens := len(table.found) > 0
	if len(table.wanted) > 0 {
		if err := ask(link, unix.NLM_F_DUMP, unixRequest(), table.addUnix); err != nil {
			return fmt.Errorf("sock_diag for Unix sockets: %w", err)
		}
	}
	// The rest is one listing, so that a connection that closes meanwhile is seen in one state or the other.
	var states uint32
	switch {
	case len(table.wanted) > 0:
		states = allStates
	case listens:
		states = 1<<stateSynReceived | 1<<stateTimeWait
	default:
		return nil
	}
	if err := listInet(link, linuxTCP, states, table.addTCP); err != nil {
		return fmt.Errorf("sock_diag for TCP: %w", err)
	}
	return nil
}

func listInet(link int, protocol byte, states uint32, visit func(body []byte)) error {
	if err := ask(link, unix.NLM_F_DUMP, inetRequest(linuxInet, protocol, states), visit); err != nil {
		return err
	}
	return ask(link, unix.NLM_F_DUMP, inetRequest(linuxInet6, protocol, states), visit)
}

func listUDPFromProc(table *socketTable) error {
	udp, err := os.ReadFile("/proc/net/udp")
	udp6, err6 := os.ReadFile("/proc/net/udp6")
	if errors.Is(err6, fs.ErrNotExist) { // IPv6 is switched off
		err6 = nil
	}
	table.addUDPListing(string(udp) + string(udp6))
	return errors.Join(err, err6)
}

func isUnplacedSocket(file *proc.Descriptor) bool {
	return file.Kind == proc.Unreadable && file.Handle != 0
}

// dismissOtherSockets settles the sockets that are in no table. In our network they are netlink, unused and the like.
// In another network they may be anything, and so may one on stdio, which can have come from elsewhere.
func dismissOtherSockets(p *proc.Process) {
	network := ""
	for i := range p.Files {
		file := &p.Files[i]
		if !isUnplacedSocket(file) || file.FD <= 2 {
			continue
		}
		if network == "" {
			network, _ = linkIn(p.PID, "ns/net")
		}
		if _, ours := ownNamespaces(); network == ours {
			file.Kind = proc.Other
		}
	}
}

func openSockDiag() (int, error) {
	return unix.Socket(unix.AF_NETLINK, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, unix.NETLINK_SOCK_DIAG)
}

var answers = sync.Pool{New: func() any { return new([32 << 10]byte) }}

// ask sends one request and visits the body of every answer. Without the flag NLM_F_DUMP there is only one.
func ask(link int, flags uint16, request []byte, visit func(body []byte)) error {
	order := binary.NativeEndian
	message := order.AppendUint32(nil, uint32(unix.SizeofNlMsghdr+len(request)))
	message = order.AppendUint16(message, unix.SOCK_DIAG_BY_FAMILY)
	message = order.AppendUint16(message, unix.NLM_F_REQUEST|flags)
	message = append(order.AppendUint64(message, 0), request...)
	if _, err := unix.Write(link, message); err != nil {
		return err
	}
	buffer := answers.Get().(*[32 << 10]byte)
	defer answers.Put(buffer)
	for {
		n, err := unix.Read(link, buffer[:])
		if errors.Is(err, unix.EINTR) {
			continue
		}
		if err != nil {
			return err
		}
		for rest := buffer[:n]; len(rest) >= unix.SizeofNlMsghdr; {
			size, kind := int(order.Uint32(rest)), order.Uint16(rest[4:])
			body := rest[unix.SizeofNlMsghdr:size]
			if kind == unix.NLMSG_DONE || kind == unix.NLMSG_ERROR {
				if code := int32(order.Uint32(body)); code < 0 {
					return unix.Errno(-code)
				}
				return nil
			}
			visit(body)
			if flags&unix.NLM_F_DUMP == 0 {
				return nil
			}
			rest = rest[min(aligned(size), len(rest)):]
		}
	}
}

// unixRequest is a unix_diag_req for every socket.
func unixRequest() []byte {
	request := make([]byte, 24)
	request[0] = linuxUnix
	binary.NativeEndian.PutUint32(request[4:], allStates)
	binary.NativeEndian.PutUint32(request[12:], showName|showPeer|showQueue)
	return request
}

// inetRequest is an inet_diag_req_v2 for the sockets of one family and protocol that are in a set of states.
func inetRequest(family, protocol byte, states uint32) []byte {
	request := make([]byte, 56)
	request[0], request[1], request[2] = family, protocol, 1<<(inetInfo-1)
	binary.NativeEndian.PutUint32(request[4:], states)
	return request
}

// oneTCPRequest is an inet_diag_req_v2 for the TCP socket with these addresses.
func oneTCPRequest(local, remote netip.AddrPort) []byte {
	request := inetRequest(linuxInet6, linuxTCP, allStates)
	if local.Addr().Is4() {
		request[0] = linuxInet
	}
	binary.BigEndian.PutUint16(request[8:], local.Port())
	binary.BigEndian.PutUint16(request[10:], remote.Port())
	copy(request[12:], local.Addr().AsSlice())
	copy(request[28:], remote.Addr().AsSlice())
	binary.NativeEndian.PutUint64(request[48:], 1<<64-1) // INET_DIAG_NOCOOKIE
	return request
}
