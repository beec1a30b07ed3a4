package store

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"agentreaper/engine/report"
)

const counter Key[int] = "counter"

func wantCounter(t *testing.T, s *Store, want int) {
	t.Helper()
	if got, err := Get(s, counter); got != want || err != nil {
		t.Fatalf("the counter is %d (%v), want %d", got, err, want)
	}
}

func contents(t testing.TB, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	must(t, err)
	return data
}

func TestFilesArePrivateInAnyFolder(t *testing.T) {
	for _, name := range []string{"Application Support", "what?mode=ro", "a#b", "100%25", "naïve\n'\""} {
		parent := t.TempDir()
		folder := filepath.Join(parent, name)
		must(t, os.Mkdir(folder, 0o755))
		s := open(t, folder)
		must(t, Put(s, counter, 1))
		unlock, err := s.Lock()
		must(t, err)
		unlock()
		var found []string
		must(t, filepath.Walk(folder, func(path string, info fs.FileInfo, err error) error {
			found = append(found, info.Name())
			if info.Mode()&0o077 != 0 {
				t.Errorf("%q has mode %v", path, info.Mode())
			}
			return err
		}))
		if got := strings.Join(found[1:], " "); got != "state.db state.db-shm state.db-wal sweep.lock" {
			t.Errorf("%q holds %s", name, got)
		}
	}
}

func TestOnlyRealChangesAreWritten(t *testing.T) {
	folder := t.TempDir()
	writer, watcher := open(t, folder), open(t, folder)
	refusal := errors.New("no")
	if !watcher.Changed() {
		t.Error("the first call must report a change")
	}
	for _, step := range []struct {
		name    string
		act     func() error
		err     error
		changed bool
	}{
		{"reading", func() error { wantCounter(t, writer, 0); return nil }, nil, false},
		{"a new value", func() error { return Put(writer, counter, 1) }, nil, true},
		{"the same value", func() error { return Put(writer, counter, 1) }, nil, false},
		{"an idle update", func() error { return Update(writer, counter, func(*int) error { return nil }) }, nil, false},
		{"a failed update", func() error { return Update(writer, counter, func(n *int) error { *n = 9; return refusal }) }, refusal, false},
		{"an update", func() error { return Update(writer, counter, func(n *int) error { *n++; return nil }) }, nil, true},
		{"its own write", func() error { return Put(watcher, Key[string]("other"), "x") }, nil, false},
	} {
		if err := step.act(); !errors.Is(err, step.err) {
			t.Fatalf("%s: %v", step.name, err)
		}
		if got := watcher.Changed(); got != step.changed {
			t.Errorf("after %s, Changed is %v", step.name, got)
		}
	}
	wantCounter(t, watcher, 2)
}

func TestANewerDatabaseIsLeftAlone(t *testing.T) {
	folder := t.TempDir()
	running, newer := open(t, folder), open(t, folder)
	must(t, newer.conn.exec("PRAGMA user_version = 99"))
	if err := Put(running, counter, 1); !errors.Is(err, ErrNewer) {
		t.Errorf("a write after an upgrade gave %v", err)
	}
	must(t, errors.Join(newer.Close(), running.Close()))
	before := contents(t, running.Path())
	if _, err := Get(At(folder), counter); !errors.Is(err, ErrNewer) || !strings.Contains(err.Error(), running.Path()) {
		t.Errorf("the first use gave %v", err)
	}
	if !bytes.Equal(before, contents(t, running.Path())) || running.SetAside() != nil {
		t.Error("the database was touched")
	}
}

func TestARunningProgramFollowsTheFile(t *testing.T) {
	for name, c := range map[string]struct {
		meddle func(t *testing.T, path string)
		want   int
	}{
		"removed":            {func(t *testing.T, path string) { must(t, os.Remove(path)) }, 0},
		"its folder removed": {func(t *testing.T, path string) { must(t, os.RemoveAll(filepath.Dir(path))) }, 0},
		"emptied":            {func(t *testing.T, path string) { must(t, os.Truncate(path, 0)) }, 0},
		"emptied and begun again": {func(t *testing.T, path string) {
			must(t, os.Truncate(path, 0))
			must(t, Put(open(t, filepath.Dir(path)), counter, 2))
		}, 2},
		"removed and begun again": {func(t *testing.T, path string) {
			must(t, os.Remove(path))
			must(t, Put(open(t, filepath.Dir(path)), counter, 2))
		}, 2},
		"restored from a copy": {func(t *testing.T, path string) {
			backup := open(t, t.TempDir())
			must(t, errors.Join(Put(backup, counter, 3), backup.Close(), os.Rename(backup.Path(), path)))
		}, 3},
	} {
		t.Run(name, func(t *testing.T) {
			folder := t.TempDir()
			app := open(t, folder)
			must(t, Put(app, counter, 1))
			app.Changed()
			c.meddle(t, app.Path())
			if !app.Changed() {
				t.Error("no change was reported")
			}
			wantCounter(t, app, c.want)
			must(t, Put(app, counter, 7))
			wantCounter(t, open(t, folder), 7)
			must(t, app.Check())
		})
	}
}

func TestAClosedStoreStaysClosed(t *testing.T) {
	s := open(t, t.TempDir())
	must(t, s.Close())
	if err := Put(s, counter, 1); !errors.Is(err, os.ErrClosed) {
		t.Errorf("got %v", err)
	}
}

// BenchmarkOpenAndGet is what every command pays, after a year of 100 trees a day.
func BenchmarkOpenAndGet(b *testing.B) {
	folder := b.TempDir()
	s := open(b, folder)
	for day := range 365 {
		records := make([]report.Record, 100)
		for i := range records {
			records[i] = tree("vite", noon.Add(time.Duration(day)*24*time.Hour), day*100+i, 2, 3)
			records[i].Reason = strings.Repeat("x", 1500)
		}
		reap(b, s, records...)
	}
	must(b, errors.Join(Put(s, counter, 1), s.Close()))
	for b.Loop() {
		s := At(folder)
		_, err := Get(s, counter)
		must(b, errors.Join(err, s.Close()))
	}
}

func TestAReaderDecodesOnlyWhatHasChanged(t *testing.T) {
	folder := t.TempDir()
	s, other, reader := open(t, folder), open(t, folder), Reader[*int]{Key: "counter"}
	get := func() *int {
		value, err := reader.Get(s)
		must(t, err)
		return value
	}
	if get() != nil {
		t.Error("it found a document that was never stored")
	}
	for want := range 2 {
		must(t, Put(other, counter, want))
		if first := get(); *first != want || get() != first {
			t.Errorf("it read %d for %d, or decoded it twice", *first, want)
		}
	}
	must(t, os.RemoveAll(folder))
	if get() != nil {
		t.Error("it kept a document of a store that has been deleted")
	}
}
