package store

import (
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"agentreaper/engine/proc"
	"agentreaper/engine/report"
)

var noon = time.Date(2026, 3, 2, 12, 0, 0, 0, time.Local)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t testing.TB, folder string) *Store {
	t.Helper()
	s := At(folder)
	_, err := Get(s, counter) // the first use opens it
	must(t, err)
	t.Cleanup(func() { _ = s.Close() })
	return s
}

// tree is a record in which each process uses 100 bytes.
func tree(name string, at time.Time, pids ...int) report.Record {
	r := report.Record{Time: at, Name: name, Agent: "claude", Project: "/code/shop", Memory: 100 * uint64(len(pids))}
	for _, pid := range pids {
		r.Processes = append(r.Processes, report.Process{ID: proc.ID{PID: pid, Start: 7}, Memory: 100})
	}
	return r
}

func reap(t testing.TB, s *Store, records ...report.Record) {
	t.Helper()
	must(t, s.Begin(records))
	must(t, s.Finish(records))
}

// names takes a query's results, and gives the names of its records or its error.
func names(records []report.Record, err error) string {
	if err != nil {
		return err.Error()
	}
	var all []string
	for _, r := range records {
		all = append(all, r.Name)
	}
	return strings.Join(all, " ")
}

func wantTally(t *testing.T, s *Store, want report.Tally) {
	t.Helper()
	totals, err := s.Totals(time.Time{})
	must(t, err)
	if totals.Tally != want {
		t.Errorf("totals are %+v, want %+v", totals.Tally, want)
	}
}

func TestRecordsAreFoundNewestFirst(t *testing.T) {
	s := open(t, t.TempDir())
	records := []report.Record{tree("a", noon, 10, 11), tree("b", noon, 20), tree("c", noon, 11)}
	records[1].Ports = []int{11, 5174}
	must(t, s.Begin(records))
	records[1].Processes = append(records[1].Processes, report.Process{ID: proc.ID{PID: 21}})
	must(t, s.Finish(records))
	for _, c := range []struct{ query, got, want string }{
		{"Recent", names(s.Recent(2)), "c b"},
		{"Recent, of none", names(s.Recent(-1)), ""},
		{"After", names(s.After(records[0].ID)), "c b"},
		{"ByPID", names(s.ByPID(11)), "c a"},
		{"ByPID, of a latecomer", names(s.ByPID(21)), "b"},
		{"ByPID, of a port's number", names(s.ByPID(5174)), ""},
		{"ByPort", names(s.ByPort(11)), "b"},
	} {
		if c.got != c.want {
			t.Errorf("%s gave %q, want %q", c.query, c.got, c.want)
		}
	}
}

func TestATreeCountsOnce(t *testing.T) {
	s := open(t, t.TempDir())
	must(t, s.Begin([]report.Record{tree("interrupted", noon, 1, 2, 3)}))
	wantTally(t, s, report.Tally{})

	stubborn := tree("stubborn", noon.Add(time.Minute), 1, 2, 3)
	stubborn.Processes[0].Survived = true
	reap(t, s, stubborn)
	wantTally(t, s, report.Tally{Trees: 0, Processes: 2, Memory: 200})

	last := []report.Record{tree("last", noon.Add(time.Hour), 1)}
	reap(t, s, last...)
	must(t, s.Finish(last))
	wantTally(t, s, report.Tally{Trees: 1, Processes: 3, Memory: 300})

	records, err := s.Recent(9)
	must(t, err)
	if len(records) != 3 || !records[0].Finished || records[2].Finished {
		t.Errorf("want two finished records and the interrupted one, got %+v", records)
	}
}

func TestTotalsAreSharedOut(t *testing.T) {
	s := open(t, t.TempDir())
	other := tree("yes'; --", noon.AddDate(0, 0, 1), 4, 5, 6)
	other.Agent, other.Project = "", "/code/blog"
	reap(t, s, tree("old", noon.AddDate(0, 0, -1), 9), tree("vite", noon.Add(-time.Hour), 1), tree("vite", noon, 2), other)
	got, err := s.Totals(noon)
	must(t, err)
	two, three := report.Tally{Trees: 2, Processes: 2, Memory: 200}, report.Tally{Trees: 1, Processes: 3, Memory: 300}
	want := Totals{
		Tally:    report.Tally{Trees: 3, Processes: 5, Memory: 500},
		Days:     []Share{{"2026-03-02", two}, {"2026-03-03", three}},
		Programs: []Share{{"yes'; --", three}, {"vite", two}},
		Agents:   []Share{{"", three}, {"claude", two}},
		Projects: []Share{{"/code/blog", three}, {"/code/shop", two}},
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
}

func TestOldRecordsArePrunedAndTotalsStay(t *testing.T) {
	s := open(t, t.TempDir())
	for i := range 25 {
		reap(t, s, tree("vite", noon.Add(time.Duration(i)*5*24*time.Hour), 100+i))
	}
	records, err := s.Recent(99)
	must(t, err)
	// Pruning comes before a write: 90 days up to the last but one are 19 records.
	if len(records) != 20 || records[19].Processes[0].PID != 105 {
		t.Errorf("%d records are left, from PID %d", len(records), records[len(records)-1].Processes[0].PID)
	}
	var mentions int
	must(t, s.conn.row("SELECT count(*) FROM mentions").Scan(&mentions))
	if mentions != 20 {
		t.Errorf("the index has %d entries for 20 records", mentions)
	}
	if all, err := s.Sum(time.Time{}); all != (Share{"2026-03-02", report.Tally{Trees: 25, Processes: 25, Memory: 2500}}) {
		t.Errorf("the lifetime total is %+v (%v)", all, err)
	}
}

func TestHistoryIsPrunedBySize(t *testing.T) {
	s := open(t, t.TempDir())
	for _, name := range strings.Fields("a b c d e f g h i j") {
		r := tree(name, noon, 1)
		r.Reason = strings.Repeat("x", MaxBytes/8)
		must(t, s.Begin([]report.Record{r}))
	}
	if got := names(s.ByPID(1)); got != "j i h g f e d c b" {
		t.Errorf("left: %s", got)
	}
}

func TestAClockThatJumpsKeepsHistory(t *testing.T) {
	for _, years := range []int{-50, 50} {
		s := open(t, t.TempDir())
		jumped := noon.AddDate(years, 0, 0)
		times := []time.Time{noon, noon, jumped, jumped, noon, noon}
		for _, at := range times {
			reap(t, s, tree("x", at, 1))
		}
		if got, want := names(s.Recent(9)), strings.Join(slices.Repeat([]string{"x"}, len(times)), " "); got != want {
			t.Errorf("after a jump of %d years: %q", years, got)
		}
	}
}
