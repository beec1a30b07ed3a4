package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"agentreaper/app/term"
	"agentreaper/app/view"
	"agentreaper/engine/config"
	"agentreaper/engine/report"
	"agentreaper/engine/store"
	"agentreaper/engine/words"
)

const nothingReaped = view.NothingReaped

const (
	followInterval = 250 * time.Millisecond
	// followPatience is how long --follow holds back a stop that is under way, to show it with its outcome.
	followPatience = time.Minute
)

// logsReport is what `reap logs --json` prints: once, or with --follow once for each batch.
type logsReport struct {
	Format  int             `json:"format"`
	Records []report.Record `json:"records"` // oldest first
	// Refusals are the commands that the shield refused, oldest first.
	Refusals []report.Refusal `json:"refusals"`
}

func logsCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "logs",
		Aliases: []string{"log"},
		Short:   "Show what was reaped, and why",
		Example: "  reap logs -f\n  reap logs --since 2h --project .\n  reap logs --verbose -n 1",
		GroupID: groupLook,
		Args:    cobra.NoArgs,
	}
	follow := cmd.Flags().BoolP("follow", "f", false, "keep showing jobs as they are reaped")
	verbose := cmd.Flags().BoolP("verbose", "v", false, "show each job's whole record")
	limit := cmd.Flags().IntP("number", "n", 50, "show the last `N` jobs")
	since := cmd.Flags().String("since", "", "only what was reaped since `WHEN`: a length of time such as 2h, or a date such as 2027-01-04")
	project, asJSON := projectFlag(cmd), jsonFlag(cmd)
	cmd.RunE = withHistory(func(out *page, history *store.Store) error {
		if *limit < 0 {
			return usageError{errors.New("-n cannot be negative")}
		}
		wanted, err := newLogFilter(*since, *project, time.Now())
		if err != nil {
			return err
		}
		show := (&logPrinter{page: out, verbose: *verbose}).printWithRefusals
		if *asJSON {
			show = func(records []report.Record, refusals []report.Refusal) error {
				document := logsReport{jsonFormat, append([]report.Record{}, records...), append([]report.Refusal{}, refusals...)}
				return cmp.Or(printJSON(out, document), out.flush())
			}
		}
		// Even with -n 0, following needs to know where history ends.
		records, err := latest(history, max(*limit, 1), wanted.passes)
		if err != nil {
			return err
		}
		slices.Reverse(records)
		refused := refusalTail{history: history, filter: wanted}
		refusals, err := refused.next()
		if err != nil {
			return err
		}
		if len(records)+len(refusals) == 0 && !*asJSON {
			out.Line(term.Plain, wanted.nothing())
		}
		tail := logTail{history: history}
		if *follow {
			records = tail.start(records)
		}
		if err := show(records[:min(*limit, len(records))], refusals[max(len(refusals)-*limit, 0):]); err != nil || !*follow {
			return err
		}
		return tail.follow(cmd.Context(), func(records []report.Record) error {
			records = slices.DeleteFunc(records, func(r report.Record) bool { return !wanted.passes(&r) })
			refusals, err := refused.next()
			if err != nil || len(records)+len(refusals) == 0 {
				return err
			}
			return show(records, refusals)
		})
	})
	return cmd
}

// withHistory runs a command on the store, and then mentions any database that is set aside, since its history is missing.
func withHistory(run func(*page, *store.Store) error) runner {
	return withPaths(func(out *page, paths config.Paths) error {
		history := store.At(paths.Data)
		err := errors.Join(run(out, history), out.flush())
		for _, path := range history.SetAside() {
			out.warn(errors.New("earlier history is in a damaged database, set aside as " + path))
		}
		return errors.Join(err, history.Close())
	})
}

// logTail hands out each record once, in order.
type logTail struct {
	history *store.Store
	// The last record handed out had this ID and time. With no time, only the ID is known.
	id      int64
	time    time.Time
	waiting bool // for a stop to finish
	changed bool // the store was, at the last call of next
}

// start begins with records, oldest first, and returns those that are ready.
func (t *logTail) start(records []report.Record) []report.Record {
	if len(records) > 0 {
		t.id = records[0].ID - 1
	}
	return t.advance(records)
}

func (t *logTail) advance(records []report.Record) []report.Record {
	for i, r := range records {
		t.waiting = !r.Finished && time.Since(r.Time).Abs() < followPatience
		if t.waiting {
			return records[:i]
		}
		t.id, t.time = r.ID, r.Time
	}
	return records
}

// next returns the records that have become ready.
func (t *logTail) next() ([]report.Record, error) {
	t.changed = t.history.Changed()
	if !t.changed && !t.waiting {
		return nil, nil
	}
	records, err := t.history.After(t.id - 1)
	if err != nil {
		return nil, err
	}
	slices.Reverse(records)
	switch {
	case len(records) > 0 && records[0].ID == t.id && (t.time.IsZero() || records[0].Time.Equal(t.time)):
		records = records[1:]
	case !t.time.IsZero():
		// The last record has gone, with all before it: the database is a new one, whose IDs begin again.
		*t = logTail{history: t.history, waiting: true}
		return t.next()
	}
	t.waiting = false
	return t.advance(records), nil
}

// follow polls, because the event for a write to the database comes before the write can be read.
func (t *logTail) follow(ctx context.Context, show func([]report.Record) error) error {
	for tick := time.Tick(followInterval); ; {
		select {
		case <-ctx.Done():
			return nil
		case <-tick:
		}
		records, err := t.next()
		if err == nil && (len(records) > 0 || t.changed) {
			err = show(records)
		}
		if err != nil {
			return err
		}
	}
}

// logPrinter draws records under a heading for each day.
type logPrinter struct {
	*page
	verbose bool
	heading string
	started bool
}

func (l *logPrinter) print(records []report.Record) error {
	if l.verbose {
		for _, r := range records {
			l.separate()
			l.record(r, true)
		}
		return l.flush()
	}
	for _, alike := range view.Group(records, loggedAlike) {
		l.day(alike[0].Time)
		l.entry(alike)
	}
	return l.flush()
}

// day begins a new day's entries.
func (l *logPrinter) day(at time.Time) {
	if heading := at.Local().Format("Monday 2 January 2006"); heading != l.heading {
		l.separate()
		l.Line(term.Dim, heading)
		l.heading = heading
	}
}

// separate leaves a blank line, except at the top.
func (l *logPrinter) separate() {
	if l.started {
		l.Blank()
	}
	l.started = true
}

// loggedAlike is equal for the records of one sweep that can share an entry. One with trouble stands alone.
func loggedAlike(r report.Record) string {
	if recordTrouble(r) != "" {
		return fmt.Sprint(r.ID, r.Processes)
	}
	return fmt.Sprint(r.Time.UnixNano(), []string{recordTitle(r), r.Project, r.Reason, r.Command})
}

func (l *logPrinter) entry(alike []report.Record) {
	r, processes, memory := alike[0], 0, uint64(0)
	for _, each := range alike {
		processes, memory = processes+len(each.Processes), memory+each.Memory
	}
	title, facts := view.Times(len(alike), recordTitle(r)), view.Join(words.Count(processes, "process"), words.Bytes(memory), "by "+r.DecidedBy)
	if len(alike) == 1 && len(r.Processes) > 0 {
		facts = view.Join(fmt.Sprintf("PID %d", r.Processes[0].PID), facts)
	}
	const indent = "            "
	lead := "  " + l.Paint(term.Dim, r.Time.Local().Format(time.TimeOnly)) + "  " + l.Paint(term.Bold, title)
	if l.Fits(lead + term.Gutter + facts) {
		l.Add(lead + term.Gutter + l.Paint(term.Dim, facts))
	} else {
		l.Add(lead)
		l.Prose(term.Dim, indent+facts)
	}
	if r.Command != "" && r.Command != r.Name {
		l.Line(term.Plain, l.Cut(indent+"$ "+r.Command))
	}
	l.Prose(term.Plain, indent+r.Reason)
	if trouble := recordTrouble(r); trouble != "" {
		l.Prose(term.Yellow, indent+trouble)
	}
}
