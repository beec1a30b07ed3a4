package scan

import (
	"encoding/binary"
	"errors"
	"fmt"
	"time"

	"golang.org/x/sys/unix"

	"agentreaper/engine/proc"
)

// dumpSlack covers the time that a dump takes, and the grain of the kernel's timers.
const dumpSlack = 200 * time.Millisecond

// connections uses sock_diag, because /proc/net/unix goes on calling a socket connected after its peer has closed.
func (*procfs) connections(processes []*proc.Process) error {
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
	link, err := unix.Socket(unix.AF_NETLINK, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, unix.NETLINK_SOCK_DIAG)
	if err != nil {
		return fmt.Errorf("sock_diag: %w", err)
	}
	defer unix.Close(link)
	if err := dump(link, unixRequest(), table.addUnix); err != nil {
		return fmt.Errorf("sock_diag for Unix sockets: %w", err)
	}
	// Walking the kernel's TCP hash table costs milliseconds even when it is empty.
	if len(table.wanted) > 0 {
		for _, family := range []byte{unix.AF_INET, unix.AF_INET6} {
			if err := dump(link, tcpRequest(family), table.addTCP); err != nil {
				return fmt.Errorf("sock_diag for TCP: %w", err)
			}
		}
	}
	table.finish()
	for _, p := range processes {
		dismissOtherSockets(p)
	}
	return nil
}

func isUnplacedSocket(file *proc.Descriptor) bool {
	return file.Kind == proc.Unreadable && file.Handle != 0
}

// dismissOtherSockets settles the sockets that are in neither table. In our network they are UDP, netlink and the like.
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

// dump sends one request and visits the body of every answer.
func dump(link int, request []byte, visit func(body []byte)) error {
	order := binary.NativeEndian
	message := order.AppendUint32(nil, uint32(unix.SizeofNlMsghdr+len(request)))
	message = order.AppendUint16(message, unix.SOCK_DIAG_BY_FAMILY)
	message = order.AppendUint16(message, unix.NLM_F_REQUEST|unix.NLM_F_DUMP)
	message = append(order.AppendUint64(message, 0), request...)
	if _, err := unix.Write(link, message); err != nil {
		return err
	}
	buffer := make([]byte, 32<<10)
	for {
		n, err := unix.Read(link, buffer)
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

// tcpRequest is an inet_diag_req_v2 for every TCP socket of one family.
func tcpRequest(family byte) []byte {
	request := make([]byte, 56)
	request[0], request[1] = family, linuxTCP
	binary.NativeEndian.PutUint32(request[4:], allStates)
	return request
}
