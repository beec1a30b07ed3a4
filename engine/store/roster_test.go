package store

import (
	"errors"
	"os"
	"reflect"
	"slices"
	"testing"
	"time"

	"agentreaper/engine/monitor"
)

func twoPrograms(t *testing.T) (app, command *Store) {
	folder := t.TempDir()
	app, command = At(folder), At(folder)
	t.Cleanup(func() { _, _ = app.Close(), command.Close() })
	return app, command
}

func mustChange(t *testing.T, s *Store, change func(*monitor.Roster)) {
	t.Helper()
	if err := s.UpdateRoster(func(r *monitor.Roster) error { change(r); return nil }); err != nil {
		t.Fatal(err)
	}
}

func wantRoster(t *testing.T, s *Store, want monitor.Roster) {
	t.Helper()
	if got, err := s.Roster(); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("the roster is %+v, %v; want %+v", got, err, want)
	}
}

func TestARosterInOneDocumentKeepsItsIDsAndNotes(t *testing.T) {
	app, command := twoPrograms(t)
	want := monitor.Roster{Last: 40, Entries: []monitor.Entry{
		{ID: 2, Name: "login", Summary: "the redirect", Todos: []monitor.Todo{{Text: "ship it"}}}, {ID: 9}, {ID: 10},
	}}
	if err := Put(command, rosterKey, want); err != nil {
		t.Fatal(err)
	}
	wantRoster(t, app, want)

	mustChange(t, app, func(r *monitor.Roster) { r.Entries[1].State = monitor.Done })
	want.Entries[1].State = monitor.Done
	wantRoster(t, command, want)

	mustChange(t, command, func(r *monitor.Roster) { r.Entries = slices.Delete(r.Entries, 2, 3) })
	want.Entries = want.Entries[:2]
	wantRoster(t, app, want)
}

func TestARosterChangesOnlyByAnUpdateThatSucceeds(t *testing.T) {
	app, _ := twoPrograms(t)
	want := monitor.Roster{Last: 1, Entries: []monitor.Entry{{ID: 1, Todos: []monitor.Todo{{Text: "ship it"}}}}}
	var lent *monitor.Roster
	mustChange(t, app, func(r *monitor.Roster) { *r, lent = want.Clone(), r })
	read, err := app.Roster()
	if err != nil {
		t.Fatal(err)
	}
	lent.Entries[0].Name, read.Entries[0].Todos[0].Done = "changed", true
	refusal := errors.New("no")
	if err := app.UpdateRoster(func(r *monitor.Roster) error { r.Entries[0].Name = "refused"; return refusal }); !errors.Is(err, refusal) {
		t.Errorf("the error is %v", err)
	}
	wantRoster(t, app, want)
}

func TestAChangeOfOneAgentWritesNoOther(t *testing.T) {
	written := func(agents int) int64 {
		app, _ := twoPrograms(t)
		mustChange(t, app, func(r *monitor.Roster) {
			for range agents {
				_, _ = r.Add(monitor.Entry{State: monitor.Done}, time.Now()) // only unfinished ones are limited
			}
		})
		if err := app.conn.exec("PRAGMA wal_checkpoint(TRUNCATE)"); err != nil {
			t.Fatal(err)
		}
		mustChange(t, app, func(r *monitor.Roster) { r.Entries[0].State = monitor.Idle })
		log, err := os.Stat(app.Path() + logSuffix)
		if err != nil {
			t.Fatal(err)
		}
		return log.Size()
	}
	if alone, among := written(1), written(500); alone == 0 || among != alone {
		t.Errorf("%d bytes were written among 500 agents, and %d for one alone", among, alone)
	}
}
