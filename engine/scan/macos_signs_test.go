package scan

import (
	"syscall"
	"testing"
	"time"

	"agentreaper/engine/proc"
	"agentreaper/engine/scan/xnu"
)

// read takes a snapshot, and reads facts of each of processes in a call of its own.
func (r *macRig) read(facts proc.Fact, processes ...macProcess) *proc.Snapshot {
	r.t.Helper()
	snapshot, err := r.scanner.Snapshot(true)
	if err != nil {
		r.t.Fatal(err)
	}
	snapshot.UID = r.User
	for _, p := range processes {
		r.scanner.Read(snapshot, []proc.Need{{Process: snapshot.Find(p.ID()), Facts: facts}})
	}
	return snapshot
}

func (r *macRig) refuse(refused string) {
	r.Intercept = func(call string, _ int) error {
		if call == refused {
			return syscall.EPERM
		}
		return nil
	}
}

func TestCountersOnMacOS(t *testing.T) {
	r := newMacRig(t)
	job := r.Job(macNode)
	job.LogicalWrites, job.ChildElapsed, job.UnixCalls = 5<<32, 77, 1234
	snapshot := r.read(proc.Work, job)
	if got := snapshot.Find(job.ID()); !got.Knows(proc.Work) || got.Counters != (proc.Counters{Stored: 5 << 32, Collected: 77, SystemCalls: 1234}) {
		t.Errorf("got %+v", got)
	}
	if snapshot.DepartedFor != 30*time.Second {
		t.Errorf("departed clients are said to show for %v", snapshot.DepartedFor)
	}
	r.refuse("proc_pid_rusage")
	if got := r.read(proc.Work, job).Find(job.ID()); got.Failed != proc.Work {
		t.Errorf("with the call refused: %+v", got)
	}
}

func TestWindowsOnMacOS(t *testing.T) {
	const list = "CGWindowListCopyWindowInfo"
	r := newMacRig(t)
	editor, dialog, menuItem, server := r.Job(macPython), r.Job(macPython), r.Job(macPython), r.Job(macNode)
	r.Windows = []xnu.Window{{Owner: editor.PID}, {Owner: dialog.PID, Layer: 8}, {Owner: menuItem.PID, Layer: 25}}
	r.read(proc.Command, editor)
	if r.Calls()[list] != 0 {
		t.Error("windows were listed though no descriptors were asked for")
	}
	snapshot := r.read(proc.Descriptors, editor, dialog, menuItem, server)
	for p, want := range map[macProcess]proc.Window{editor: proc.HasWindow, dialog: proc.HasWindow, menuItem: proc.NoWindow, server: proc.NoWindow} {
		if got := snapshot.Find(p.ID()).Window; got != want {
			t.Errorf("process %d: got %d, want %d", p.PID, got, want)
		}
	}
	if calls := r.Calls()[list]; calls != 1 {
		t.Errorf("windows were listed %d times for one snapshot", calls)
	}
	r.refuse(list)
	if got := r.read(proc.Descriptors, editor).Find(editor.ID()); got.Window != proc.WindowUnknown || !got.Knows(proc.Descriptors) {
		t.Errorf("with no window server: %+v", got)
	}
}

func TestHolderOnMacOS(t *testing.T) {
	for _, address := range []string{"127.0.0.1:5173", "[::1]:5173", "/tmp/app.sock"} {
		r := newMacRig(t)
		server, client, bystander := r.Job(macNode), r.Job(macChrome), r.Job(macNode)
		client.Files[3], server.Files[4] = r.Connect(server.Hold(r.Listen(address)))
		bystander.Hold(r.Log("/Volumes/share/log"))
		// The bystander is newer, so the first search reads it too. The next starts with the client.
		for _, wantLists := range []int{2, 1} {
			snapshot := r.read(proc.Descriptors, server)
			r.Calls()
			for range 2 {
				if got := r.scanner.Holder(snapshot, snapshot.Find(server.ID()).File(4)); got == nil || got.ID != client.ID() {
					t.Errorf("%s: got %+v", address, got)
				}
			}
			if calls := r.Calls(); calls["proc_pidinfo"] != wantLists || calls["proc_pidfdinfo"] != 1 {
				t.Errorf("%s: %v", address, calls)
			}
		}
		snapshot := r.read(proc.Descriptors, server, client)
		r.Calls()
		if got := r.scanner.Holder(snapshot, snapshot.Find(server.ID()).File(4)); got == nil || got.ID != client.ID() || len(r.Calls()) > 0 {
			t.Errorf("%s: a client whose descriptors are known should be found at no cost: %+v", address, got)
		}
		client.UID = 0
		snapshot = r.read(proc.Descriptors, server)
		if got := r.scanner.Holder(snapshot, snapshot.Find(server.ID()).File(4)); got != nil {
			t.Errorf("%s: another user's client is named: %+v", address, got)
		}
	}
}

func TestADeletedFolderOnMacOS(t *testing.T) {
	r := newMacRig(t)
	job := r.Job(macNode)
	for _, deleted := range []bool{false, true} {
		job.Cwd, job.CwdDeleted = macShop, deleted
		if got := r.read(proc.Folder, job).Find(job.ID()); got.Cwd != macShop || got.CwdDeleted != deleted {
			t.Errorf("deleted %v: got %q, %v", deleted, got.Cwd, got.CwdDeleted)
		}
	}
	const ofApp = "/Users/dev/Library/Containers/com.docker.docker/Data"
	app := r.Job(macNode)
	app.Cwd, app.CwdDeleted = ofApp, true
	if got := r.read(proc.Folder, app).Find(app.ID()); got.Cwd != ofApp || got.CwdDeleted {
		t.Errorf("an app's container was looked into: %+v", got)
	}
	r.refuse("lstat")
	if got := r.read(proc.Folder, job).Find(job.ID()); !got.Knows(proc.Folder) || got.CwdDeleted {
		t.Errorf("a folder that may not be looked at: %+v", got)
	}
}
