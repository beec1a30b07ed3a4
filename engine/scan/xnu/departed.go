package xnu

import (
	"time"

	"agentreaper/engine/proc"
)

// TimeWaitLasts is how long the kernel remembers a TCP connection that has closed.
const TimeWaitLasts = 30 * time.Second

// The items of net.inet.tcp.pcblist_n, which netstat reads. Each starts with its size and kind, and is padded to 8
// bytes. They are declared in netinet/in_pcb.h and netinet/tcp_var.h, packed to 4 bytes.
const (
	itemHeaderSize, itemKind = 8, 4

	endpointsKind, endpointsSize                                 = 0x10, 80 // struct xinpcb_n, as far as it is used
	endpointsRemotePort, endpointsLocalPort                      = 16, 18
	endpointsVersions, endpointsRemote, endpointsLocal           = 44, 48, 64
	progressKind, progressSize, progressState, tcpWaitAfterClose = 0x20, 40, 36, 10 // struct xtcpcb_n, and TIME_WAIT
)

// AddDepartedClients adds to each TCP listener of processes the clients that have just left it. It makes one call, and none if
// there is no listener. The list is private to Apple and can only add reasons to spare, so doing without it is no error.
func (r *Reader) AddDepartedClients(processes []*proc.Process) {
	var listeners []*proc.Descriptor
	for _, p := range processes {
		for i := range p.Files {
			if file := &p.Files[i]; file.Kind == proc.TCP && file.Link == proc.Listening {
				listeners = append(listeners, file)
			}
		}
	}
	if len(listeners) == 0 {
		return
	}
	list, err := r.sockets.fill(func(into []byte) (int, error) { return r.kernel.SysctlByName("net.inet.tcp.pcblist_n", into) })
	if err != nil {
		return
	}
	left := decodeDepartures(list)
	for _, listener := range listeners {
		listener.BriefClients += left[listener.Local.Port()]
	}
}

// decodeDepartures counts connections in TIME_WAIT by each port of this machine that they used.
func decodeDepartures(list record) map[uint16]int {
	left := map[uint16]int{}
	var endpoints record
	// The list starts and ends with a summary, which has a count where the items have their kind. It is too short
	// to be taken for either item.
	for len(list) >= itemHeaderSize {
		size := list.i32(0)
		if size < itemHeaderSize || size > len(list) {
			break
		}
		kind := list.u32(itemKind)
		switch {
		case kind == endpointsKind && size >= endpointsSize:
			endpoints = list
		case kind == progressKind && size >= progressSize && endpoints != nil && list.i32(progressState) == tcpWaitAfterClose:
			local := endpoints.address(endpoints[endpointsVersions], endpointsLocal, endpointsLocalPort)
			remote := endpoints.address(endpoints[endpointsVersions], endpointsRemote, endpointsRemotePort)
			// It stays with the side that closed first, which on this machine may be either.
			left[local.Port()]++
			if (proc.Descriptor{Local: local, Remote: remote}).StaysOnMachine() {
				left[remote.Port()]++
			}
		}
		list = list[min(padded(size), len(list)):]
	}
	return left
}
