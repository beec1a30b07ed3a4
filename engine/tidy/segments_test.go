package tidy

import (
	"bytes"
	"encoding/binary"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"agentreaper/engine/proc"
)

func TestSharedMemoryGoesOnlyWhenNobodyUsesIt(t *testing.T) {
	id, err := unix.SysvShmGet(unix.IPC_PRIVATE, 1<<20, unix.IPC_CREAT|0o600)
	must(t, err)
	t.Cleanup(func() { _, _ = unix.SysvShmCtl(id, unix.IPC_RMID, nil) })
	exists := func() bool { return slices.ContainsFunc(listSegments(), func(s segment) bool { return s.id == id }) }

	// The test plays the creator, and leaves itself out of the snapshot to be dead.
	creator := member()
	creator.PID, creator.Started = os.Getpid(), time.Now().Add(time.Hour)
	if items := NewPlanner().Plan([]*proc.Process{creator}); len(items) > 0 {
		t.Errorf("a later process with the creator's PID owns %v", items)
	}
	creator.Started = time.Now().Add(-time.Hour)
	items := slices.DeleteFunc(NewPlanner().Plan([]*proc.Process{creator}), func(i Item) bool { return i.segment.id != id })
	if len(items) != 1 {
		t.Fatalf("planned %v", items)
	}

	memory, err := unix.SysvShmAttach(id, 0, 0)
	must(t, err)
	if removed := Remove(items, living()); len(removed) > 0 {
		t.Errorf("removed %v while it was attached", removed)
	}
	must(t, unix.SysvShmDetach(memory))
	if removed := Remove(items, stranger(proc.Process{ID: proc.ID{PID: os.Getpid(), Start: 2}})); len(removed) > 0 || !exists() {
		t.Errorf("removed %v although its last user lives", removed)
	}
	if removed := Remove(items, living()); len(removed) != 1 || exists() {
		t.Errorf("removed %v, and it exists: %v", removed, exists())
	}
}

const linuxTable = `       key      shmid perms                  size  cpid  lpid nattch   uid   gid  cuid  cgid      atime      dtime      ctime                   rss                  swap
-559038737      32769  1600                524288   412   415      2  1001   100  1000   100 1767225601 1767225602 1767225600                  4096                     0
`

func TestLinuxSegments(t *testing.T) {
	want := []segment{{id: 32769, size: 524288, creator: 412, creatorUID: 1000, lastUser: 415, attached: 2, changed: 1767225600, doomed: true}}
	if got := parseLinuxSegments(linuxTable); !slices.Equal(got, want) {
		t.Errorf("got %+v", got)
	}
}

func FuzzLinuxSegments(f *testing.F) {
	f.Add(linuxTable)
	f.Fuzz(func(t *testing.T, table string) {
		if got := parseLinuxSegments(table); len(got) > len(table)/len("0 0 0 0 0 0 0 0 0 0 0 0 0 0") {
			t.Errorf("%d segments from %q", len(got), table)
		}
	})
}

func TestDarwinSegment(t *testing.T) {
	// The fields of struct user_shmid_ds, in the order of xnu's header.
	fields := struct {
		UID, GID, CUID, CGID          uint32
		Mode, Seq                     uint16
		Key                           int32
		Size                          uint64
		LPID, CPID                    int32
		Attached, _                   int16
		Atime, Dtime, Ctime, Internal int64
	}{UID: 502, CUID: 501, Mode: 0x800 | 0o600, Seq: 3, Key: -5, Size: 1 << 33, LPID: 415, CPID: 412, Attached: 2, Atime: 1, Dtime: 2, Ctime: 1767225600}
	var encoded bytes.Buffer
	must(t, binary.Write(&encoded, binary.LittleEndian, fields))
	var record darwinSegment
	copy(record[:], encoded.Bytes())
	if encoded.Len() != len(record) {
		t.Fatalf("the structure has %d bytes", encoded.Len())
	}
	want := segment{id: 3<<16 | 7, size: 1 << 33, creator: 412, creatorUID: 501, lastUser: 415, attached: 2, changed: 1767225600}
	if got := record.decode(7); got != want {
		t.Errorf("got %+v", got)
	}
	if got := (Item{kind: sharedMemory, segment: want}).String(); !strings.HasPrefix(got, "shared memory segment 196615 (") {
		t.Errorf("phrase = %q", got)
	}
}
