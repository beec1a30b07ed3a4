package scan

import (
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"

	"agentreaper/engine/catalog"
	"agentreaper/engine/proc"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// readSelf reads facts of the test's own process from the running kernel.
func readSelf(t *testing.T, facts proc.Fact) (*Scanner, *proc.Snapshot, *proc.Process) {
	t.Helper()
	scanner := must(New("", catalog.BuiltIn()))
	snapshot := must(scanner.Snapshot(true))
	self := snapshot.ByPID(snapshot.Self)
	scanner.Read(snapshot, []proc.Need{{Process: self, Facts: facts}})
	if !self.Knows(facts) {
		t.Fatalf("got %+v", self)
	}
	return scanner, snapshot, self
}

// descriptorOf finds one of the test's sockets, and closes it when the test ends.
func descriptorOf(t *testing.T, socket io.Closer) (found proc.Descriptor) {
	t.Helper()
	t.Cleanup(func() { socket.Close() })
	_, _, self := readSelf(t, proc.Descriptors)
	if err := must(socket.(syscall.Conn).SyscallConn()).Control(func(fd uintptr) { found = self.File(int(fd)) }); err != nil {
		t.Fatal(err)
	}
	return found
}

// socketPath is short enough for a socket, which the test's own temporary folder may not be.
func socketPath(t *testing.T) string {
	folder := must(os.MkdirTemp("/tmp", "scan"))
	t.Cleanup(func() { _ = os.RemoveAll(folder) })
	return filepath.Join(folder, "socket")
}

func TestRealListenersShowWhereTheyAreBound(t *testing.T) {
	for _, host := range []string{"127.0.0.1:0", "0.0.0.0:0"} {
		tcp, udp := must(net.Listen("tcp4", host)), must(net.ListenPacket("udp4", host))
		if got := descriptorOf(t, tcp); got.Kind != proc.TCP || got.Link != proc.Listening || got.Local.String() != tcp.Addr().String() {
			t.Errorf("TCP on %v: %+v", tcp.Addr(), got)
		}
		if got := descriptorOf(t, udp); got.Kind != proc.Datagram || got.Link != proc.Listening || got.Local.String() != udp.LocalAddr().String() {
			t.Errorf("UDP on %v: %+v", udp.LocalAddr(), got)
		}
	}
}

func TestRealDatagramClientsAreConnected(t *testing.T) {
	for network, address := range map[string]string{"udp4": "127.0.0.1:0", "unixgram": socketPath(t)} {
		server := must(net.ListenPacket(network, address))
		address = server.LocalAddr().String()
		client := descriptorOf(t, must(net.Dial(network, address)))
		if client.Kind != proc.Datagram || client.Link != proc.Connected || client.PeerPath != address && client.Remote.String() != address {
			t.Errorf("%s client: %+v", network, client)
		}
		if got := descriptorOf(t, server); got.Kind != proc.Datagram || got.Link != proc.Listening {
			t.Errorf("%s server: %+v", network, got)
		}
	}
}

func TestARealClientIsTracedToItsProcess(t *testing.T) {
	for network, address := range map[string]string{"tcp4": "127.0.0.1:0", "unix": socketPath(t)} {
		listener := must(net.Listen(network, address))
		defer listener.Close()
		connection := must(net.Dial(network, listener.Addr().String()))
		accepted := must(listener.Accept())
		file := must(connection.(interface{ File() (*os.File, error) }).File())
		client := exec.Command("/bin/sleep", "60")
		client.Stdin = file
		if err := client.Start(); err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _, _ = client.Process.Kill(), client.Wait() })
		_, _ = file.Close(), connection.Close()

		near := descriptorOf(t, accepted)
		scanner, snapshot, _ := readSelf(t, proc.Usage)
		if got := scanner.Holder(snapshot, near); got == nil || got.PID != client.Process.Pid {
			t.Errorf("%s: got %+v, want process %d", network, got, client.Process.Pid)
		}
	}
}

func TestDetailsOfAnOldSnapshotFailRatherThanCrash(t *testing.T) {
	child := exec.Command("/bin/sleep", "60")
	if err := child.Start(); err != nil {
		t.Fatal(err)
	}
	scanner, old, _ := readSelf(t, proc.Usage)
	_, _ = child.Process.Kill(), child.Wait()
	must(scanner.Snapshot(true))
	p := old.ByPID(child.Process.Pid)
	scanner.Read(old, []proc.Need{{Process: p, Facts: proc.Usage | proc.Work}})
	if p.Failed != proc.Usage|proc.Work || !p.Gone {
		t.Errorf("got %+v", p)
	}
}

func TestARealJobsStdioLeadsToWhoCollectsIt(t *testing.T) {
	reader, writer, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	pair := must(syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM, 0))
	for near, far := range map[*os.File]*os.File{reader: writer, os.NewFile(uintptr(pair[0]), "near"): os.NewFile(uintptr(pair[1]), "far")} {
		job := exec.Command("/bin/sleep", "60")
		job.Stdout = far
		if err := job.Start(); err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _, _, _ = job.Process.Kill(), job.Wait(), far.Close() })

		held := descriptorOf(t, near)
		scanner, snapshot, _ := readSelf(t, proc.Usage)
		p := snapshot.ByPID(job.Process.Pid)
		scanner.ReadAll(snapshot, proc.Stdio, []*proc.Process{p})
		if len(p.Channels) != 1 || p.Channels[0].Kind != held.Kind || p.Channels[0].Handle != held.Peer {
			t.Errorf("%+v is not the far end of %+v", p.Channels, held)
		}
	}
}
