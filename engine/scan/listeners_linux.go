package scan

import (
	"encoding/binary"
	"fmt"

	"golang.org/x/sys/unix"

	"agentreaper/engine/proc"
)

// inetUID is the offset of the socket's user in struct inet_diag_msg.
const inetUID = 64

func (*procfs) tcp([]*proc.Process) (sockets []tcpSocket, err error) {
	link, err := openSockDiag()
	if err != nil {
		return nil, fmt.Errorf("sock_diag: %w", err)
	}
	defer unix.Close(link)
	add := func(body []byte) {
		if len(body) < inetMessageSize {
			return
		}
		inode, file := inetSocket(body)
		socket := tcpSocket{local: file.Local, remote: file.Remote, listens: body[1] == stateListen}
		if int(binary.NativeEndian.Uint32(body[inetUID:])) == ownUID() {
			socket.handle = inode
		}
		sockets = append(sockets, socket)
	}
	for _, family := range []byte{linuxInet, linuxInet6} {
		request := inetRequest(family, linuxTCP, 1<<stateListen|1<<stateEstablished)
		request[2] = 0 // no counters
		if err := ask(link, unix.NLM_F_DUMP, request, add); err != nil {
			return nil, fmt.Errorf("sock_diag for TCP: %w", err)
		}
	}
	return sockets, nil
}
