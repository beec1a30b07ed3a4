package main

import (
	"fmt"
	"os"
	"path/filepath"
	"time"

	"agentreaper/engine/proc"
	"agentreaper/engine/report"
	"agentreaper/engine/store"
)

const (
	reapedDaily = 100
	// noise is how much two medians of the same work may differ.
	noise = 1.1
)

// longHistory times each command in turn in two homes, which differ only in their history.
func (b *bench) longHistory() {
	w := b.workstation(b.size, leaksAmong(b.size))
	defer w.Close()
	data := w.Paths().Data
	without, with := data+".without", data+".with"
	b.must(w.Command("cp", "-Rp", data, without).Run())
	megabytes := b.writeYear(w)
	b.must(os.Rename(data, with))

	b.heading("A year of history (%d trees a day, %.0f MB kept), at %d processes", reapedDaily, megabytes, w.size)
	in := func(folder string, line []string) trial {
		run := b.running(w.World, line...)
		return func() time.Duration {
			b.must(os.Rename(folder, data))
			defer func() { b.must(os.Rename(data, folder)) }()
			return run()
		}
	}
	for _, name := range commandNames {
		times := b.medians(in(without, w.line(name)), in(with, w.line(name)))
		slowed := ratio(times[1], times[0])
		b.judge(name, fmt.Sprintf("%s  %5.2f × with none", span(times[1]), slowed), fmt.Sprintf("at most %.2f ×", noise), slowed <= noise)
	}
	for _, name := range []string{"reap stats", "reap logs"} {
		b.show(name, span(b.medians(in(with, w.line(name)))[0]))
	}
}

// writeYear fills the history as a year of sweeps would have, and returns the size of the database.
func (b *bench) writeYear(w *scene) (megabytes float64) {
	const daysAtOnce = 5
	s := store.At(w.Paths().Data)
	var batch []report.Record
	for n, count, now := 0, 365*reapedDaily, time.Now(); n < count; n++ {
		batch = append(batch, pastRecord(w, n, now.Add(-time.Duration(count-n)*(24*time.Hour/reapedDaily))))
		if len(batch) == daysAtOnce*reapedDaily {
			b.must(s.Begin(batch))
			b.must(s.Finish(batch))
			batch = nil
		}
	}
	b.must(s.Close())
	file, err := os.Stat(s.Path())
	b.must(err)
	return float64(file.Size()) / 1e6
}

func pastRecord(w *scene, n int, when time.Time) report.Record {
	name, project := fmt.Sprint("mcp-server-", n%12), filepath.Join(w.Home, "code", fmt.Sprint("project-", n%7))
	return report.Record{
		Time: when, Boot: "earlier", DecidedBy: "sweep", Name: name, Kind: "mcp-server", Agent: "claude", Project: project,
		Basis: "severed", Reason: "Its client, Claude Code, has gone.", Memory: 60 << 20,
		Evidence: []string{"Its stdin and stdout lead nowhere.", "Claude Code started it as a server."},
		Processes: []report.Process{{
			ID: proc.ID{PID: 1000 + n, Start: uint64(n)}, Parent: 1, Command: "node " + project + "/node_modules/.bin/" + name,
			Folder: project, Markers: map[string]string{"CLAUDECODE": "1"}, Started: when.Add(-time.Hour), Memory: 60 << 20, EndedBy: "TERM",
		}},
	}
}
