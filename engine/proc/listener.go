package proc

import "net/netip"

// Listener is a TCP socket that accepts connections.
type Listener struct {
	Address netip.AddrPort
	// Holder is the user's process that holds it, or nil if another user's does, or one that cannot be looked into.
	// Where workers share their parent's socket, it is the parent.
	Holder  *Process
	Clients []Client
}

// Client is the far end of one open connection to a listener.
type Client struct {
	Address netip.AddrPort
	Process *Process // nil if it is on another machine, or is not the user's
}
