package cli

import (
	"slices"
	"strings"
	"time"

	"agentreaper/app/term"
	"agentreaper/engine/agents"
	"agentreaper/engine/report"
	"agentreaper/engine/store"
	"agentreaper/engine/words"
)

// refusalTail hands out each of the shield's refusals once, in order.
type refusalTail struct {
	history *store.Store
	filter  logFilter
	last    time.Time // of the last one handed out
}

func (t *refusalTail) next() ([]report.Refusal, error) {
	all, err := store.Get(t.history, store.Refusals)
	fresh := all[slices.IndexFunc(all, func(r report.Refusal) bool { return r.Time.Equal(t.last) })+1:]
	if len(fresh) > 0 {
		t.last = fresh[len(fresh)-1].Time
	}
	return slices.DeleteFunc(fresh, func(r report.Refusal) bool { return !t.filter.passes(&report.Record{Time: r.Time, Project: r.Project}) }), err
}

// printWithRefusals puts each refusal among the records, by its time.
func (l *logPrinter) printWithRefusals(records []report.Record, refusals []report.Refusal) error {
	for _, refusal := range refusals {
		earlier := slices.IndexFunc(records, func(r report.Record) bool { return r.Time.After(refusal.Time) })
		if earlier < 0 {
			earlier = len(records)
		}
		if err := l.print(records[:earlier]); err != nil {
			return err
		}
		records = records[earlier:]
		l.day(refusal.Time)
		title := "Refused " + agents.Title(refusal.Agent) + "'s " + refusal.Kind
		l.Add("  " + l.Paint(term.Dim, refusal.Time.Local().Format(time.TimeOnly)) + "  " + l.Paint(term.Bold, words.Clean(title)))
		where := ""
		if refusal.Project != "" {
			where = " It was in " + withTilde(refusal.Project) + "."
		}
		l.Prose(term.Plain, "            It would have signalled "+strings.Join(refusal.Owners, ", ")+"."+where)
	}
	return l.print(records)
}
