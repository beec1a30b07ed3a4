package store

import (
	"bytes"
	"errors"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"agentreaper/engine/report"
)

// sample is the file of a database with a document and some history.
func sample(t *testing.T) []byte {
	s := open(t, t.TempDir())
	must(t, Put(s, counter, 1))
	for i := range 60 {
		reap(t, s, tree("vite", noon, i, i+100))
	}
	must(t, s.Close())
	return contents(t, s.Path())
}

func folderWith(t *testing.T, database []byte) string {
	folder := t.TempDir()
	must(t, os.WriteFile(filepath.Join(folder, databaseName), database, 0o600))
	return folder
}

func TestDamageIsSetAside(t *testing.T) {
	good := sample(t)
	for name, damaged := range map[string][]byte{
		"not a database":    bytes.Repeat([]byte("text\n"), 999),
		"cut short":         good[:len(good)/2],
		"overwritten pages": slices.Concat(good[:8192], bytes.Repeat([]byte{0xff}, len(good)-8192)),
		"a renamed column":  bytes.Replace(good, []byte("record   TEXT"), []byte("recxrd   TEXT"), 1),
	} {
		t.Run(name, func(t *testing.T) {
			s := open(t, folderWith(t, damaged))
			if got := names(s.Recent(99)); got != "" {
				t.Errorf("Recent gave %q", got)
			}
			reap(t, s, tree("new", noon, 1))
			if got := names(s.Recent(99)); got != "new" {
				t.Errorf("Recent then gave %q", got)
			}
			aside := s.SetAside()
			if len(aside) != 1 || !bytes.Equal(contents(t, aside[0]), damaged) {
				t.Errorf("the damaged file was not kept as it was: %q", aside)
			}
		})
	}
}

func TestWhatIsNotDamageCostsNoHistory(t *testing.T) {
	good := sample(t)
	for name, c := range map[string]struct {
		statement        string
		counter, records int
	}{
		"a document of the wrong shape": {`UPDATE documents SET value = '{"a": 1}'`, 0, 60},
		"a document that is not JSON":   {`UPDATE documents SET value = '{'`, 0, 60},
		"a garbled record":              {`UPDATE history SET record = '[', time = 'x' WHERE id = 60`, 1, 59},
		"a garbled total":               {`INSERT INTO totals VALUES ('2026-03-02', '', '', '', 'x', 'y', 'z')`, 1, 60},
		"a missing table":               {`DROP TABLE mentions; DROP TABLE documents`, 0, 60},
	} {
		t.Run(name, func(t *testing.T) {
			const other Key[string] = "other"
			s := open(t, folderWith(t, good))
			must(t, s.conn.exec(c.statement))
			must(t, Put(s, other, "kept"))
			wantCounter(t, s, c.counter)
			must(t, Update(s, counter, func(n *int) error { *n++; return nil }))
			wantCounter(t, s, c.counter+1)
			reap(t, s, tree("new", noon, 1))
			wantTally(t, s, report.Tally{Trees: 61, Processes: 121, Memory: 12100})
			records, recentErr := s.Recent(99)
			all, lifetimeErr := s.Sum(time.Time{})
			kept, getErr := Get(s, other)
			must(t, errors.Join(recentErr, lifetimeErr, getErr))
			if len(records) != c.records+1 || all.Trees != 61 || kept != "kept" || s.SetAside() != nil {
				t.Errorf("%d records, %d trees and %q are left, and %q was set aside", len(records), all.Trees, kept, s.SetAside())
			}
		})
	}
}

func TestAFailingStatementIsOnlyAnError(t *testing.T) {
	s := open(t, folderWith(t, sample(t)))
	must(t, s.conn.exec("CREATE TRIGGER broken BEFORE UPDATE ON documents BEGIN SELECT json('{'); END"))
	if err := Put(s, counter, 2); err == nil || s.SetAside() != nil {
		t.Errorf("Put gave %v, and set aside %q", err, s.SetAside())
	}
	wantCounter(t, s, 1)
}

func TestCheckFindsWhatQueriesWouldNot(t *testing.T) {
	good := sample(t)
	must(t, open(t, folderWith(t, good)).Check())
	s := open(t, folderWith(t, slices.Concat(good[:len(good)-4096], make([]byte, 4096))))
	wantCounter(t, s, 1)
	if err := s.Check(); err == nil || len(s.SetAside()) != 1 {
		t.Errorf("Check gave %v, and set aside %q", err, s.SetAside())
	}
	must(t, s.Check())
}

func TestAStopOutlivesItsDatabase(t *testing.T) {
	folder := t.TempDir()
	app, command := open(t, folder), open(t, folder)
	records := []report.Record{tree("begun before", noon, 1)}
	must(t, app.Begin(records))
	must(t, command.conn.exec("PRAGMA user_version = -1"))
	wantCounter(t, command, 0)
	reap(t, command, tree("takes its ID", noon.Add(time.Second), 2))
	must(t, app.Finish(records))

	if got := names(command.Recent(9)); got != "begun before takes its ID" {
		t.Errorf("history is %q", got)
	}
	wantTally(t, command, report.Tally{Trees: 2, Processes: 2, Memory: 200})
	aside := app.SetAside()
	if len(aside) != 1 || !bytes.Contains(contents(t, aside[0]+logSuffix), []byte("begun before")) {
		t.Errorf("the log was not kept with %q", aside)
	}
}

func TestNoDamageLeavesTheStoreStuck(t *testing.T) {
	good, random := sample(t), rand.New(rand.NewPCG(1, 2))
	for round := range 60 {
		damaged := slices.Clone(good)
		for range 1 + random.IntN(40) {
			// The header is spared: there, damage can look like a later format, which must be left alone.
			damaged[100+random.IntN(len(damaged)-100)] = byte(random.Uint32())
		}
		s := open(t, folderWith(t, damaged))
		records := []report.Record{tree("new", noon, 1)}
		_, totalsErr := s.Totals(noon)
		_, recentErr := s.Recent(99)
		_, getErr := Get(s, counter)
		if err := errors.Join(totalsErr, recentErr, getErr, s.Begin(records), s.Finish(records), s.Close()); err != nil {
			t.Errorf("round %d: %v", round, err)
		}
	}
}
