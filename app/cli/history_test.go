package cli

import (
	"bytes"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/spf13/cobra"

	"agentreaper/engine/proc"
	"agentreaper/engine/report"
	"agentreaper/engine/store"
)

var historyNoon = time.Date(2026, 3, 2, 12, 0, 0, 0, time.Local)

func reapedTree(name string, at time.Time, pids ...int) report.Record {
	r := report.Record{
		Time: at, DecidedBy: "sweep", Name: name, Agent: "claude", Project: "/home/dev/shop", Basis: "severed",
		Reason: "Its agent has gone.", Memory: uint64(len(pids)) * 100 << 20, Finished: true,
	}
	for _, pid := range pids {
		r.Processes = append(r.Processes, report.Process{ID: proc.ID{PID: pid}, Parent: pids[0], Command: name, Memory: 100 << 20, EndedBy: "TERM"})
	}
	return r
}

// openHistory opens the store in folder, and adds finished records to it.
func openHistory(t *testing.T, folder string, records ...report.Record) *store.Store {
	t.Helper()
	history := store.At(folder)
	t.Cleanup(func() { _ = history.Close() })
	if err := history.Finish(records); err != nil {
		t.Fatal(err)
	}
	return history
}

func wantHistoryPage(t *testing.T, draw func(*page), want string) {
	t.Helper()
	t.Setenv("HOME", "/home/dev")
	var out bytes.Buffer
	cmd := &cobra.Command{}
	cmd.SetOut(&out)
	p := newPage(cmd)
	draw(p)
	if err := p.flush(); err != nil || "\n"+out.String() != want {
		t.Errorf("got (%v)\n%s\nwant%s", err, out.String(), want)
	}
}

func TestStatsCountWholeDays(t *testing.T) {
	daysAgo := func(n int) time.Time { return historyNoon.AddDate(0, 0, -n) }
	stray := reapedTree("yes", daysAgo(29), 1, 2, 3, 4, 5)
	stray.Agent, stray.Project = "", "/home/developer"
	history := openHistory(t, t.TempDir(), reapedTree("old", daysAgo(30), 1), stray, reapedTree("vite", daysAgo(7), 1),
		reapedTree("vite", daysAgo(6).Add(-11*time.Hour), 1, 2), reapedTree("jest", daysAgo(0), 1))
	stats, err := gatherStats(history, historyNoon)
	if err != nil {
		t.Fatal(err)
	}
	wantHistoryPage(t, func(p *page) { p.stats(stats) }, `
Reaped
                     JOBS  PROCESSES   FREED
  Today                 1          1  100 MB
  Last 7 days           2          3  300 MB
  Last 30 days          4          9  900 MB
  Since 31 Jan 2026     5         10  1.0 GB

Processes by day
  Tue 24 Feb  2  ████████████████████████  200 MB
  Wed 25 Feb  0
  Thu 26 Feb  0
  Fri 27 Feb  0
  Sat 28 Feb  0
  Sun  1 Mar  0
  Mon  2 Mar  1  ████████████              100 MB

Worst of the last 30 days
                             PROCESSES   FREED
  Programs  yes                      5  500 MB
            vite                     3  300 MB
            jest                     1  100 MB

  Agents    (unknown)                5  500 MB
            Claude Code              4  400 MB

  Projects  /home/developer          5  500 MB
            ~/shop                   4  400 MB

  The busiest day was Sunday 1 February: 5 processes, 500 MB.
`)
}

func TestLogsGroupAFloodAndShowTrouble(t *testing.T) {
	stuck, cut := reapedTree("mcp", historyNoon, 3, 4), reapedTree("vite\x1b[2J\n", historyNoon.AddDate(0, 0, 1), 5)
	stuck.Processes[1].Survived, cut.Finished, cut.Ports = true, false, []int{5174}
	records := []report.Record{reapedTree("mcp", historyNoon, 1), stuck, reapedTree("mcp", historyNoon, 2), cut}
	wantHistoryPage(t, func(p *page) { _ = (&logPrinter{page: p}).print(records) }, `
Monday 2 March 2026
  12:00:00  2× mcp · shop  2 processes · 200 MB · by sweep
            Its agent has gone.
  12:00:00  mcp · shop  PID 3 · 2 processes · 200 MB · by sweep
            Its agent has gone.
            1 process could not be stopped.

Tuesday 3 March 2026
  12:00:00  vite�[2J  · shop · :5174  PID 5 · 1 process · 100 MB · by sweep
            Its agent has gone.
            Unfinished: the stop was interrupted, or is still under way.
`)
}

func TestAWholeRecordShowsItsTree(t *testing.T) {
	r := reapedTree("vite", historyNoon, 10, 11, 12, 13)
	r.Evidence, r.Removed = []string{"It is detached.", "Its stdout is dead."}, []string{"a socket"}
	r.Dumps, r.DumpNotes = []string{"/home/dev/gone.stack"}, []string{"No stack dump of PID 11: it had ended."}
	root, child, grandchild := &r.Processes[0], &r.Processes[1], &r.Processes[3]
	root.Started, root.CPUSeconds, root.Folder = historyNoon.Add(-3*time.Hour), 4.2, r.Project
	root.Markers, root.Connections = map[string]string{"A": "1"}, []string{"stdin: closed"}
	child.Markers, child.Folder = map[string]string{"A": "1", "B": "2"}, "/tmp"
	grandchild.Parent, grandchild.EndedBy = 11, "KILL"
	wantHistoryPage(t, func(p *page) { p.record(r, true) }, `
vite · shop
  When        Monday 2 March 2026, 12:00:00
  Why         Its agent has gone.
  Decided by  sweep
  Agent       Claude Code
  Project     ~/shop
  Size        4 processes · 400 MB · 0% CPU
  Outcome     1 ended by KILL, 3 ended by TERM
  Cleaned up  a socket
  Dumps       ~/gone.stack (since removed)
              No stack dump of PID 11: it had ended.
  Evidence    It is detached.
              Its stdout is dead.
  Processes   10 vite
              │ ran 3 h · 100 MB · 4 s of CPU · ended by TERM
              │ A=1
              │ stdin: closed
                11 vite
                │ ended by TERM
                │ in /tmp
                │ B=2
                  13 vite
                  │ ended by KILL
                12 vite
                │ ended by TERM
`)
}

func TestFollowingShowsEachStopOnceWithItsOutcome(t *testing.T) {
	folder := t.TempDir()
	writer := openHistory(t, folder, reapedTree("before", historyNoon, 1))
	tail := logTail{history: openHistory(t, folder)}
	recent, err := tail.history.Recent(1)
	if shown := tail.start(recent); err != nil || len(shown) != 1 {
		t.Fatalf("it began with %v (%v)", shown, err)
	}
	underWay := []report.Record{reapedTree("a", time.Now(), 2), reapedTree("b", time.Now(), 3)}
	anew := slices.Repeat([]report.Record{reapedTree("anew", historyNoon.Add(time.Hour), 4)}, 5)
	for _, step := range []struct {
		name string
		act  func() error
		want string
	}{
		{"nothing", func() error { return nil }, ""},
		{"a stop begins", func() error { return writer.Begin(underWay) }, ""},
		{"it finishes", func() error { return writer.Finish(underWay) }, "a b"},
		{"another write", func() error { return store.Put(writer, store.Key[int]("n"), 1) }, ""},
		{"one was interrupted long ago", func() error { return writer.Begin([]report.Record{reapedTree("cut", historyNoon, 5)}) }, "cut"},
		{"a new database overtakes the IDs", func() error { _ = os.Remove(writer.Path()); return writer.Finish(anew) }, "anew anew anew anew anew"},
	} {
		if err := step.act(); err != nil {
			t.Fatal(err)
		}
		records, err := tail.next()
		var names []string
		for _, r := range records {
			names = append(names, r.Name)
		}
		if got := strings.Join(names, " "); err != nil || got != step.want {
			t.Errorf("after %s: %q (%v), want %q", step.name, got, err, step.want)
		}
	}
}
