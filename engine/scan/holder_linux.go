package scan

import (
	"encoding/binary"
	"iter"
	"strconv"

	"golang.org/x/sys/unix"

	"agentreaper/engine/proc"
)

func (*procfs) sockets(pid int) iter.Seq[socketName] {
	return func(yield func(socketName) bool) {
		folder, err := openIn(pid, "fd")
		if err != nil {
			return
		}
		defer unix.Close(folder)
		_ = eachNumbered(folder, func(fd int, _ uint64) bool { // a list that is cut short only leaves a client unnamed
			target, _ := readLink(folder, strconv.Itoa(fd))
			inode, isSocket := inodeOf(target, "socket:[")
			return !isSocket || yield(socketName{handle: inode})
		})
	}
}

// farEnd asks the kernel for a TCP socket by its addresses, which is far cheaper than listing them all.
func (*procfs) farEnd(connection proc.Descriptor) (far socketName, ok bool) {
	if connection.Kind == proc.Unix {
		return socketName{handle: connection.Peer}, connection.Peer != 0
	}
	link, err := openSockDiag()
	if err != nil {
		return far, false
	}
	defer unix.Close(link)
	err = ask(link, 0, oneTCPRequest(connection.Remote, connection.Local), func(body []byte) {
		// With no such connection, the kernel answers with whatever listens on the port.
		if len(body) >= inetMessageSize && inetAddress(body, inetRemotePort, inetRemoteHost) == connection.Local {
			far.handle = uint64(binary.NativeEndian.Uint32(body[inetInode:]))
		}
	})
	return far, err == nil && far.handle != 0
}
