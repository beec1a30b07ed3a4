package xnu_test

import (
	"fmt"
	"net/netip"
	"syscall"
	"testing"

	"agentreaper/engine/proc"
	"agentreaper/engine/scan/xnu"
	"agentreaper/engine/scan/xnu/xnutest"
)

func files(t *testing.T, mac *xnutest.Mac, p *xnutest.Process) *proc.Process {
	t.Helper()
	return read(t, mac, p, func(reader *xnu.Reader, row *proc.Process) error {
		defer reader.AddDepartedClients([]*proc.Process{row})
		return reader.Descriptors(row)
	})
}

func expect(t *testing.T, what string, got proc.Descriptor, kind proc.FileKind, link proc.Link) {
	t.Helper()
	if got.Kind != kind || got.Link != link {
		t.Errorf("%s: got %+v, want kind %d and link %d", what, got, kind, link)
	}
}

func TestChannelsBreakWithTheirLastHolder(t *testing.T) {
	for kind, open := range map[proc.FileKind]func(*xnutest.Mac) (*xnutest.File, *xnutest.File){
		proc.Pipe: (*xnutest.Mac).Pipe, proc.Unix: (*xnutest.Mac).SocketPair,
	} {
		mac := xnutest.New(user)
		client := mac.Job(node)
		server := client.Start(node)
		server.Files[0], client.Files[3] = open(mac)
		near, far := files(t, mac, server).File(0), files(t, mac, client).File(3)
		if near.Handle == 0 || near.Handle != far.Peer || near.Peer != far.Handle || !far.Writes || near.Writes != (kind == proc.Unix) {
			t.Errorf("the ends do not match: %+v and %+v", near, far)
		}
		heir := client.Fork()
		client.Exit()
		expect(t, "held by an heir", files(t, mac, server).File(0), kind, proc.Connected)
		heir.Exit()
		expect(t, "held by nobody", files(t, mac, server).File(0), kind, proc.Broken)
	}
}

func TestTerminals(t *testing.T) {
	mac := xnutest.New(user)
	app := mac.Job("/Applications/Terminal")
	master, tty := mac.Pty()
	app.Hold(master)
	login := app.Start("/usr/bin/login").TakeTerminal(tty)
	agent := login.Start(node)
	agent.Hold(xnutest.Device("/dev/tty", 2<<24))
	detached := agent.Start(node).Setsid()

	row := files(t, mac, agent)
	expect(t, "open", row.File(0), proc.Terminal, proc.Connected)
	expect(t, "/dev/tty", row.File(3), proc.Terminal, proc.Connected)
	expect(t, "master", files(t, mac, app).File(3), proc.Other, proc.LinkUnknown)
	if row.TTY == 0 || row.File(0).Device != row.TTY || row.File(3).Device != 0 {
		t.Errorf("terminal %#x, files %+v", row.TTY, row.Files)
	}

	login.Exit()
	expect(t, "closed", files(t, mac, agent).File(0), proc.Terminal, proc.Broken)
	expect(t, "closed /dev/tty", files(t, mac, agent).File(3), proc.Terminal, proc.Broken)
	expect(t, "born after it closed", files(t, mac, agent.Fork()).File(1), proc.Terminal, proc.Broken)
	expect(t, "in a session that never had it", files(t, mac, detached).File(1), proc.Unreadable, proc.LinkUnknown)

	console := files(t, mac, mac.Job(node).TakeTerminal(xnutest.Device("/dev/console", 0)))
	expect(t, "console", console.File(0), proc.Terminal, proc.Connected)
	if console.TTY == 0 || console.File(0).Device != console.TTY {
		t.Errorf("console %#x, files %+v", console.TTY, console.Files)
	}
}

func TestOtherFiles(t *testing.T) {
	mac := xnutest.New(user)
	p := mac.Job(node)
	log := p.Hold(mac.Log("/Users/dev/build.log"))
	log.Size = 5 << 32
	p.Hold(mac.Log("/Volumes/stick/log")).Revoked = true
	p.Hold(mac.Node("/tmp/fifo", 0o010600))
	p.Hold(xnutest.Device("", 16<<24))
	p.Hold(mac.UnixSocket())
	for _, other := range []*xnutest.File{mac.Node("/tmp", 0o040755), xnutest.Kqueue(), xnutest.UDP("[::]:5353")} {
		p.Hold(other)
	}
	row := files(t, mac, p)
	if got := row.File(3); got.Kind != proc.Regular || got.Path != log.Path || got.Size != log.Size ||
		!got.Modified.Equal(log.Modified) || got.Inode == 0 || !got.Writes {
		t.Errorf("log: got %+v", got)
	}
	expect(t, "on a disk that was pulled out", row.File(4), proc.Unreadable, proc.LinkUnknown)
	expect(t, "named pipe", row.File(5), proc.Pipe, proc.LinkUnknown)
	expect(t, "nameless device", row.File(6), proc.Unreadable, proc.LinkUnknown)
	expect(t, "new socket", row.File(7), proc.Unix, proc.Unconnected)
	expect(t, "UDP", row.File(10), proc.Datagram, proc.Listening)
	for _, fd := range []int{0, 8, 9} {
		expect(t, "of no account", row.File(fd), proc.Other, proc.LinkUnknown)
	}
}

func TestEveryDescriptorIsListed(t *testing.T) {
	for _, count := range []int{0, 255, 256, 257, 3000} {
		mac := xnutest.New(user)
		p := mac.Job(node)
		clear(p.Files)
		for fd := range count {
			p.Files[fd] = xnutest.Kqueue()
		}
		if got := len(files(t, mac, p).Files); got != count {
			t.Errorf("got %d of %d", got, count)
		}
	}
}

func TestListenersAndClients(t *testing.T) {
	for address, kind := range map[string]proc.FileKind{"127.0.0.1:5173": proc.TCP, "[::1]:5173": proc.TCP, "/tmp/app.sock": proc.Unix} {
		mac := xnutest.New(user)
		server, client := mac.Job(node), mac.Job(node)
		listener := server.Hold(mac.Listen(address))
		listener.Queued = 2
		client.Files[3], server.Files[4] = mac.Connect(listener)
		row, outbound := files(t, mac, server), files(t, mac, client).File(3)
		expect(t, address, row.File(3), kind, proc.Listening)
		expect(t, address, row.File(4), kind, proc.Connected)
		names := []string{row.File(3).Path, row.File(4).Path, outbound.PeerPath}
		if kind == proc.TCP {
			names = []string{row.File(3).Local.String(), row.File(4).Local.String(), outbound.Remote.String()}
		}
		if [3]string(names) != [3]string{address, address, address} || row.File(3).BriefClients != 2 || outbound.Local != row.File(4).Remote {
			t.Errorf("%s: got %+v and %+v", address, row.Files, outbound)
		}
		client.Exit()
		expect(t, address, files(t, mac, server).File(4), kind, proc.Broken)
	}
}

func TestClientsThatJustLeft(t *testing.T) {
	const list = "net.inet.tcp.pcblist_n"
	mac := xnutest.New(user)
	p := mac.Job(node)
	files(t, mac, p)
	if mac.Calls()[list] != 0 {
		t.Error("the list was read for no listener")
	}
	p.Hold(mac.Listen("0.0.0.0:3000"))
	for _, ends := range [][2]string{
		{"10.0.0.2:3000", "10.0.0.9:50001"},
		{"127.0.0.1:50002", "127.0.0.1:3000"},
		{"[::1]:50003", "[::1]:3000"},
		{"10.0.0.2:50004", "10.0.0.9:3000"}, // another machine's server
	} {
		mac.Departed = append(mac.Departed, [2]netip.AddrPort{netip.MustParseAddrPort(ends[0]), netip.MustParseAddrPort(ends[1])})
	}
	if got := files(t, mac, p).File(3).BriefClients; got != 3 {
		t.Errorf("got %d brief clients, want 3", got)
	}
	mac.Intercept = refuse(list, syscall.EPERM)
	expect(t, "with the list refused", files(t, mac, p).File(3), proc.TCP, proc.Listening)
}

func TestATCPSocketIsBrokenOnlyOnceNothingCanArrive(t *testing.T) {
	const synSent, closeWait, finWait1, lastAck, finWait2 = 2, 5, 6, 8, 9
	for state, want := range map[int]proc.Link{
		synSent: proc.Connected, finWait1: proc.Connected, finWait2: proc.Connected, closeWait: proc.Broken, lastAck: proc.Broken,
	} {
		mac := xnutest.New(user)
		p := mac.Job(node)
		p.Files[3], _ = mac.Connect(mac.Listen("192.0.2.1:443"))
		p.Files[3].TCPState = state
		expect(t, fmt.Sprint("state ", state), files(t, mac, p).File(3), proc.TCP, want)
	}
}

func TestDatagramSockets(t *testing.T) {
	for _, address := range []string{"127.0.0.1:8125", "/tmp/metrics.sock"} {
		mac := xnutest.New(user)
		p := mac.Job(node)
		client, far := mac.Connect(p.Hold(mac.Listen(address).AsDatagram()))
		p.Files[4], p.Files[5], p.Files[6] = client.AsDatagram(), mac.UnixSocket().AsDatagram(), far
		row := files(t, mac, p)
		expect(t, address, row.File(3), proc.Datagram, proc.Listening)
		expect(t, address, row.File(4), proc.Datagram, proc.Connected)
		expect(t, "unused", row.File(5), proc.Datagram, proc.Unconnected)
		if bound := row.File(3); bound.Path != address && bound.Local.String() != address {
			t.Errorf("%s: got %+v", address, bound)
		}
	}
}
