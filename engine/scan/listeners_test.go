package scan

import (
	"net"
	"net/netip"
	"os"
	"os/exec"
	"slices"
	"testing"

	"agentreaper/engine/catalog"
	"agentreaper/engine/proc"
)

func TestListenersOnMacOS(t *testing.T) {
	for _, address := range []string{"127.0.0.1:5173", "[::1]:5173"} {
		r := newMacRig(t)
		server, browser := r.Job(macNode), r.Job("/usr/bin/curl")
		listener := server.Hold(r.Listen(address))
		server.Hold(r.Listen("/tmp/control.sock"))
		worker := server.Fork()
		worker.Hold(listener)
		client, accepted := r.Connect(listener)
		worker.Hold(accepted)
		browser.Hold(client)

		got, err := r.scanner.Listeners(r.read(proc.Command, server))
		if err != nil || len(got) != 1 || got[0].Address.String() != address || got[0].Holder.ID != server.ID() ||
			len(got[0].Clients) != 1 || got[0].Clients[0].Process.ID != browser.ID() {
			t.Errorf("%s: %+v, %v", address, got, err)
		}
	}
}

func TestASharedListenerIsTheParents(t *testing.T) {
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	check(err)
	defer func() { check(listener.Close()) }()
	client, err := net.Dial("tcp", listener.Addr().String())
	check(err)
	defer client.Close()
	accepted, err := listener.Accept()
	check(err)
	defer accepted.Close()
	shared, err := listener.File()
	check(err)
	defer shared.Close()
	worker := exec.Command("cat")
	worker.ExtraFiles = []*os.File{shared}
	input, err := worker.StdinPipe()
	check(err)
	check(worker.Start())
	defer func() { input.Close(); check(worker.Wait()) }()

	programs, err := catalog.New(nil)
	check(err)
	scanner, err := New(t.TempDir(), programs)
	check(err)
	snapshot, err := scanner.Snapshot(true)
	check(err)
	scanner.listened = map[proc.ID]bool{snapshot.ByPID(worker.Process.Pid).ID: true} // so that the worker is searched first
	all, err := scanner.Listeners(snapshot)
	check(err)
	self := snapshot.ByPID(os.Getpid())
	i := slices.IndexFunc(all, func(l proc.Listener) bool { return l.Address.String() == listener.Addr().String() })
	want := []proc.Client{{Address: netip.MustParseAddrPort(client.LocalAddr().String()), Process: self}}
	if i < 0 || all[i].Holder != self || !slices.Equal(all[i].Clients, want) {
		t.Errorf("the listener is entry %d of %+v", i, all)
	}
	scanner.ReadAll(snapshot, proc.Usage, []*proc.Process{self})
	if share, err := scanner.system.memoryShare(self); err != nil || share < 1<<20 {
		t.Errorf("this test's share of memory is %d bytes: %v", share, err)
	}
}
