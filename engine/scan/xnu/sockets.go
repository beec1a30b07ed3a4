package xnu

import (
	"encoding/binary"
	"net/netip"

	"agentreaper/engine/proc"
)

// struct socket_fdinfo.
const (
	socketFlavor, socketSize = 3, 792

	socketHandle, socketType, socketFamily, socketOptions, socketState, socketQueue, socketKind = 160, 176, 184, 188, 192, 194, 256

	unixPeer, unixPath, unixPeerPath, unixPathSize = 264, 282, 537, 253

	inetRemotePort, inetLocalPort, inetVersions, inetRemote, inetLocal, tcpState = 264, 268, 288, 296, 312, 344
)

// The values of those fields.
const (
	stream, datagram                         = 1, 2
	familyUnix, familyInet, familyInet6      = 1, 2, 30
	kindInet, kindTCP, kindUnix              = 1, 2, 3
	acceptsConnections                       = 0x2         // SO_ACCEPTCONN
	isConnected, isDisconnected              = 0x2, 0x2000 // SOI_S_ISCONNECTED, SOI_S_ISDISCONNECTED
	version6                                 = 0x2         // INI_IPV6
	tcpListen, tcpSynSent, tcpSynReceived    = 1, 2, 3
	tcpEstablished, tcpFinWait1, tcpFinWait2 = 4, 6, 9
)

func decodeSocket(info record) proc.Descriptor {
	family, kind := info.i32(socketFamily), info.i32(socketKind)
	isDatagram := info.i32(socketType) == datagram
	switch {
	case isDatagram && kind == kindUnix:
		return decodeUnix(info).AsDatagram()
	case isDatagram && kind == kindInet:
		return decodeAddresses(info).AsDatagram()
	case info.i32(socketType) != stream:
		return proc.Descriptor{Kind: proc.Other}
	case kind == kindUnix:
		return decodeUnix(info)
	case kind == kindTCP:
		return decodeTCP(info)
	case family == familyUnix, family == familyInet, family == familyInet6:
		return proc.Descriptor{Kind: proc.Unreadable}
	}
	return proc.Descriptor{Kind: proc.Other}
}

func decodeUnix(info record) proc.Descriptor {
	socket := proc.Descriptor{
		Kind: proc.Unix, Handle: info.u64(socketHandle), Peer: info.u64(unixPeer),
		Path: info.text(unixPath, unixPathSize), PeerPath: info.text(unixPeerPath, unixPathSize),
	}
	state := info.u16(socketState)
	switch {
	case info.u16(socketOptions)&acceptsConnections != 0:
		socket.Link, socket.BriefClients = proc.Listening, int(info.u16(socketQueue))
	case socket.Peer != 0 || state&isConnected != 0:
		socket.Link = proc.Connected
	case state&isDisconnected != 0:
		socket.Link = proc.Broken
	default:
		socket.Link = proc.Unconnected
	}
	return socket
}

func decodeAddresses(info record) proc.Descriptor {
	versions := info[inetVersions]
	return proc.Descriptor{Local: info.address(versions, inetLocal, inetLocalPort), Remote: info.address(versions, inetRemote, inetRemotePort)}
}

func decodeTCP(info record) proc.Descriptor {
	socket := decodeAddresses(info)
	socket.Kind, socket.Link = proc.TCP, proc.Broken
	switch info.i32(tcpState) {
	case tcpListen:
		socket.Link, socket.BriefClients = proc.Listening, int(info.u16(socketQueue))
	case tcpEstablished, tcpSynSent, tcpSynReceived, tcpFinWait1, tcpFinWait2: // in FIN_WAIT only this side has finished sending
		socket.Link = proc.Connected
	}
	return socket
}

// address reads 16 bytes, of which an IPv4 address is the last four, and a port in network order.
func (r record) address(versions byte, hostAt, portAt int) netip.AddrPort {
	host := netip.AddrFrom4([4]byte(r[hostAt+12:]))
	if versions&version6 != 0 {
		host = netip.AddrFrom16([16]byte(r[hostAt:])).Unmap()
	}
	return netip.AddrPortFrom(host, binary.BigEndian.Uint16(r[portAt:]))
}
