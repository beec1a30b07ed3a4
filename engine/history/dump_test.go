package history

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"agentreaper/engine/proc"
	"agentreaper/engine/report"
	"agentreaper/engine/settings"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func filesIn(folder string) []string {
	entries, _ := os.ReadDir(folder)
	var names []string
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return names
}

func TestEveryTreeGetsADumpBeforeAnyGetsTwo(t *testing.T) {
	records := make([]report.Record, 2)
	for _, pid := range []int{1, 2, 3, 4, 5, 11, 12} {
		r := &records[pid/10]
		r.Processes = append(r.Processes, report.Process{ID: proc.ID{PID: pid}, Memory: uint64(pid)})
	}
	for mode, want := range map[settings.Forensics][]int{settings.StackDump: {5, 12, 4, 11, 3, 2}, settings.CoreDump: {5, 12}} {
		var got []int
		for _, j := range (dumper{mode: mode}).plan(records) {
			got = append(got, j.id.PID)
		}
		if !slices.Equal(got, want) {
			t.Errorf("%s: got %v, want %v", mode, got, want)
		}
	}
}

func TestAReusedPIDIsNotDumped(t *testing.T) {
	for mode, notes := range map[settings.Forensics]int{settings.NoDump: 0, settings.StackDump: 1, settings.CoreDump: 1} {
		folder := t.TempDir()
		records := []report.Record{{Processes: []report.Process{{ID: proc.ID{PID: os.Getpid(), Start: 1}}}}}
		Dump(mode, folder, records)
		if r := records[0]; r.Dumps != nil || len(r.DumpNotes) != notes || filesIn(folder) != nil {
			t.Errorf("%s: %+v, and the files %q", mode, r, filesIn(folder))
		}
	}
}

func TestTheOldestDumpsArePruned(t *testing.T) {
	folder := t.TempDir()
	for i, name := range []string{"notes.txt", "d.core", "c.stack", "b.core", "a.stack"} {
		path, at := filepath.Join(folder, name), time.Unix(int64(1e9+i), 0)
		must(t, os.WriteFile(path, make([]byte, 10), 0o600))
		must(t, os.Chtimes(path, at, at))
	}
	prune(folder, 35, 9)
	if got := filesIn(folder); !slices.Equal(got, []string{"a.stack", "b.core", "c.stack", "notes.txt"}) {
		t.Errorf("by size: %q", got)
	}
	prune(folder, 35, 1)
	if got := filesIn(folder); !slices.Equal(got, []string{"a.stack", "notes.txt"}) {
		t.Errorf("by number: %q", got)
	}
}
