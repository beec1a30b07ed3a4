package cli

import (
	"fmt"
	"math"
	"time"

	"agentreaper/app/view"
	"agentreaper/engine/config"
	"agentreaper/engine/proc"
	"agentreaper/engine/report"
	"agentreaper/engine/store"
)

// logFilter narrows the history. The zero value passes all of it.
type logFilter struct {
	since   time.Time
	project string
}

func newLogFilter(since, project string, now time.Time) (filter logFilter, err error) {
	if since != "" {
		if filter.since, err = parseSince(since, now); err != nil {
			return filter, err
		}
	}
	if project != "" {
		filter.project, err = config.ResolveProject(project)
	}
	return filter, err
}

func parseSince(text string, now time.Time) (time.Time, error) {
	for _, layout := range []string{time.DateOnly, "2006-01-02 15:04", time.DateTime, time.RFC3339} {
		if at, err := time.ParseInLocation(layout, text, now.Location()); err == nil {
			return at, nil
		}
	}
	ago, err := config.ParseDuration(text)
	if err != nil || ago <= 0 {
		return time.Time{}, usageError{fmt.Errorf("--since takes a length of time such as 2h or 3d, or a date such as %s, and not %q", now.Format(time.DateOnly), text)}
	}
	return now.Add(-ago), nil
}

func (f logFilter) passes(r *report.Record) bool {
	return !r.Time.Before(f.since) && (f.project == "" || proc.IsUnder(r.Project, f.project))
}

// nothing is said in place of an empty history.
func (f logFilter) nothing() string {
	if f == (logFilter{}) {
		return nothingReaped
	}
	sentence := "Nothing has been reaped"
	if f.project != "" {
		sentence += " in " + withTilde(f.project)
	}
	if !f.since.IsZero() {
		sentence += " since " + view.DayAndTime(f.since, time.Now())
	}
	return sentence + "."
}

// latest returns up to limit records that pass a test, newest first.
func latest(history *store.Store, limit int, passes func(*report.Record) bool) (found []report.Record, err error) {
	const largerBatch = 500
	for before, batch := int64(math.MaxInt64), limit; ; batch = largerBatch {
		records, err := history.Before(before, batch)
		for i := range records {
			before = records[i].ID
			if passes(&records[i]) && len(found) < limit {
				found = append(found, records[i])
			}
		}
		if err != nil || len(records) == 0 || len(found) == limit {
			return found, err
		}
	}
}
