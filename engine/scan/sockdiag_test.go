package scan

import (
	"encoding/binary"
	"net/netip"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"agentreaper/engine/proc"
)

const wantedInode, streamSocket = 77, 1

func word(n uint32) []byte { return binary.NativeEndian.AppendUint32(nil, n) }

func attribute(kind uint16, value []byte) []byte {
	header := binary.NativeEndian.AppendUint16(binary.NativeEndian.AppendUint16(nil, uint16(4+len(value))), kind)
	return slices.Concat(header, value, make([]byte, -len(value)&3))
}

func unixMessage(kind, state byte, inode uint32, attributes ...[]byte) []byte {
	return slices.Concat([]byte{linuxUnix, kind, state, 0}, word(inode), make([]byte, 8), slices.Concat(attributes...))
}

func tcpMessage(state byte, inode uint32, local, remote string, queued uint32) []byte {
	body := slices.Concat([]byte{linuxInet6, state}, make([]byte, 50), word(55_000), word(queued), make([]byte, 8), word(inode))
	for i, text := range []string{local, remote} {
		address := netip.MustParseAddrPort(text)
		if address.Addr().Is4() {
			body[0] = linuxInet
		}
		binary.BigEndian.PutUint16(body[4+2*i:], address.Port())
		copy(body[8+16*i:], address.Addr().AsSlice())
	}
	return body
}

// placed is what some answers make of a descriptor that leads to wantedInode.
func placed(add func(*socketTable, []byte), answers ...[]byte) proc.Descriptor {
	file := proc.Descriptor{FD: 5, Kind: proc.Unreadable}
	table := socketTable{wanted: map[uint64][]*proc.Descriptor{wantedInode: {&file}}, ages: map[*proc.Descriptor]time.Duration{&file: 30 * time.Second}}
	for _, answer := range answers {
		add(&table, answer)
	}
	table.finish()
	return file
}

func TestAUnixSocketIsBrokenOnlyWithNoPeerAndShutDown(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		const stateClose = 7
		state := rapid.SampledFrom([]byte{stateEstablished, stateListen, stateClose}).Draw(t, "state")
		peer, shutdown := rapid.Uint32Range(0, 1).Draw(t, "peer"), rapid.ByteRange(0, 3).Draw(t, "shutdown")
		attributes := rapid.Permutation([][]byte{
			attribute(unixName, []byte("\x00hub\x00")), attribute(unixPeer, word(peer)), attribute(unixShutdown, []byte{shutdown}),
			attribute(unixQueue, append(word(2), word(128)...)), attribute(99, rapid.SliceOfN(rapid.Byte(), 0, 9).Draw(t, "unknown")),
		}).Draw(t, "attributes")
		want := proc.Descriptor{FD: 5, Kind: proc.Unix, Link: proc.Connected, Writes: true, Path: "@hub", Handle: wantedInode, Peer: uint64(peer)}
		if peer != 0 {
			want.PeerPath = "/run/far"
		}
		switch {
		case state == stateListen:
			want.Link, want.BriefClients = proc.Listening, 2
		case state == stateClose:
			want.Link = proc.Unconnected
		case peer == 0 && shutdown == 3:
			want.Link = proc.Broken
		}
		far := unixMessage(streamSocket, stateEstablished, 1, attribute(unixName, []byte("/run/far\x00")))
		if got := placed((*socketTable).addUnix, unixMessage(streamSocket, state, wantedInode, attributes...), far); got != want {
			t.Fatalf("got %+v, want %+v", got, want)
		}
	})
}

// withTimer sets the milliseconds that are left of a socket's TIME_WAIT.
func withTimer(body []byte, left uint32) []byte {
	copy(body[52:], word(left))
	return body
}

func TestAListenersBriefClients(t *testing.T) {
	listener := tcpMessage(stateListen, wantedInode, "[::ffff:127.0.0.1]:5173", "[::]:0", 2)
	for name, test := range map[string]struct {
		other []byte
		want  int
	}{
		"a handshake":                    {tcpMessage(stateSynReceived, 0, "127.0.0.1:5173", "127.0.0.1:40000", 0), 3},
		"the server closed first":        {tcpMessage(stateTimeWait, 0, "[::1]:5173", "[::1]:40000", 0), 3},
		"the client closed first":        {tcpMessage(stateTimeWait, 0, "192.0.2.1:40000", "192.0.2.1:5173", 0), 3},
		"the same port on another host":  {tcpMessage(stateTimeWait, 0, "192.0.2.1:40000", "192.0.2.2:5173", 0), 2},
		"before the listener started":    {withTimer(tcpMessage(stateTimeWait, 0, "[::1]:5173", "[::1]:40000", 0), 20_000), 2},
		"another port":                   {tcpMessage(stateTimeWait, 0, "127.0.0.1:5174", "127.0.0.1:40000", 0), 2},
		"an answer that is a byte short": {tcpMessage(stateSynReceived, 0, "127.0.0.1:5173", "127.0.0.1:40000", 0)[:inetMessageSize-1], 2},
	} {
		got := placed((*socketTable).addTCP, listener, test.other)
		if got.Link != proc.Listening || got.Local.String() != "127.0.0.1:5173" || got.BriefClients != test.want {
			t.Errorf("%s: %+v", name, got)
		}
	}
}

// Whatever the answer, only a socket that was connected and has no peer may come out as dead.
func FuzzSocketAnswers(f *testing.F) {
	f.Add(unixMessage(streamSocket, stateEstablished, wantedInode, attribute(unixPeer, word(9)), attribute(unixShutdown, []byte{3})))
	f.Add(unixMessage(linuxDatagram, stateEstablished, wantedInode, attribute(unixName, []byte("/a")), []byte{255, 255, 0, 0}))
	f.Add(tcpMessage(stateEstablished, wantedInode, "127.0.0.1:1", "127.0.0.1:2", 0))
	f.Fuzz(func(t *testing.T, answer []byte) {
		for _, add := range []func(*socketTable, []byte){(*socketTable).addUnix, (*socketTable).addTCP} {
			file := placed(add, answer)
			if file.FD != 5 || file.IsDead() && (file.Peer != 0 || answer[2] != stateEstablished) {
				t.Fatalf("%+v", file)
			}
		}
	})
}

func TestATCPSocketIsBrokenOnlyOnceNothingCanArrive(t *testing.T) {
	const closeWait, lastAck = 8, 9
	info := binary.NativeEndian.AppendUint64(binary.NativeEndian.AppendUint64(make([]byte, 120), 5<<32), 7)
	for state, want := range map[byte]proc.Link{
		stateSynSent: proc.Connected, stateFinWait1: proc.Connected, stateFinWait2: proc.Connected, closeWait: proc.Broken, lastAck: proc.Broken,
	} {
		message := tcpMessage(state, wantedInode, "192.0.2.1:40000", "192.0.2.2:443", 0)
		if got := placed((*socketTable).addTCP, append(message, attribute(inetInfo, info)...)); got.Link != want || !got.Counted || got.Moved != 5<<32+7 {
			t.Errorf("state %d: %+v", state, got)
		}
		if got := placed((*socketTable).addTCP, append(message, attribute(inetInfo, info[:104])...)); got.Counted {
			t.Errorf("a tcp_info without the totals is counted: %+v", got)
		}
	}
}

func TestUDPFromEitherSource(t *testing.T) {
	addListing := func(table *socketTable, text []byte) { table.addUDPListing(string(text)) }
	for _, test := range []struct {
		local, remote, listed string
		want                  proc.Link
	}{
		{"127.0.0.1:5353", "0.0.0.0:0", "0100007F:14E9 00000000:0000", proc.Listening},
		{"[::1]:5353", "[2001:db8::2]:53", "00000000000000000000000001000000:14E9 B80D0120000000000000000002000000:0035", proc.Connected},
	} {
		listing := "  sl  local_address rem_address   st tx_queue rx_queue tr tm->when retrnsmt   uid  timeout inode ref pointer drops\n" +
			"  12: " + test.listed + " 07 00000000:00000000 00:00000000 00000000  1000        0 77 2 0000000000000000 0\n"
		want := proc.Descriptor{
			FD: 5, Kind: proc.Datagram, Link: test.want, Writes: true,
			Local: netip.MustParseAddrPort(test.local), Remote: netip.MustParseAddrPort(test.remote),
		}
		fromDiag, fromProc := placed((*socketTable).addUDP, tcpMessage(7, wantedInode, test.local, test.remote, 0)), placed(addListing, []byte(listing))
		if fromDiag != want || fromProc != want {
			t.Errorf("got %+v and %+v, want %+v", fromDiag, fromProc, want)
		}
	}
}
