package view

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"agentreaper/engine/report"
	"agentreaper/engine/verdict"
	"agentreaper/engine/words"
)

// Counts is the three counts in words: "9 kill-ready · 3 quarantined · 21 protected".
func Counts(c verdict.Counts) string {
	return Join(fmt.Sprint(c.KillReady, " kill-ready"), fmt.Sprint(c.Quarantined, " quarantined"), fmt.Sprint(c.Protected, " protected"))
}

// Headline is a report in one line: its counts, and any pause.
func Headline(r *report.Report) string {
	return Join(Counts(r.Counts()), Paused(r.Pause, r.Snapshot.Now))
}

// Paused says how long a pause lasts, or is empty.
func Paused(pause report.Pause, now time.Time) string {
	until := pause.Until.In(now.Location())
	switch {
	case !pause.On:
		return ""
	case until.IsZero():
		return "Paused until resumed"
	case until.Format(time.DateOnly) == now.Format(time.DateOnly):
		return "Paused until " + until.Format("15:04")
	default:
		return "Paused until " + DayAndTime(until, now)
	}
}

// DayAndTime words a moment in now's time zone, with its year if that is another.
func DayAndTime(at, now time.Time) string {
	if at = at.In(now.Location()); at.Year() != now.Year() {
		return at.Format("Mon 2 Jan 2006 15:04")
	}
	return at.Format("Mon 2 Jan 15:04")
}

// nextWords says what happens to a finding next: briefly for a row, and in full. WAIT and PID are filled in.
var nextWords = map[verdict.Next]struct{ brief, full string }{
	verdict.LeftAlone:       {"", "It is left alone for as long as that is so."},
	verdict.ReapedNextSweep: {"reaped at the next sweep", "The next sweep reaps it."},
	verdict.ReapedLater:     {"reaped in WAIT", "If nothing changes, it is reaped in WAIT. `reap kill PID` reaps it now."},
	verdict.Paused:          {"held by the pause", "It would be reaped, but you have paused that. `reap kill PID` reaps it now."},
	verdict.Held:            {"held by a problem", "It would be reaped, but that is held by a problem. `reap doctor` says what it is, and how to mend it."},
	verdict.WaitsForYou:     {"waits for you", "It waits for you: `reap kill PID` reaps it, and `reap whitelist add PID` spares it."},
	verdict.OfferedLater:    {"asks you in WAIT", "If nothing changes, you are asked about it in WAIT. `reap kill PID` reaps it now."},
}

// Outlook says in full what happens to a finding next, and when.
func Outlook(f *verdict.Finding) string {
	return strings.NewReplacer("WAIT", countdown(f.ReadyIn), "PID", strconv.Itoa(f.Root().PID)).Replace(nextWords[f.Next].full)
}

// countdown rounds up, so that it never promises less than is left.
func countdown(d time.Duration) string {
	unit := time.Second
	if d > time.Minute {
		unit = time.Minute
	}
	return words.Span((d + unit - 1).Truncate(unit))
}

// Due is the findings to which one of these happens next, as one row with no words.
func Due(r *report.Report, next ...verdict.Next) *Row {
	return &Row{Findings: where(r, func(f *verdict.Finding) bool { return slices.Contains(next, f.Next) })}
}

// NextSweep says what will be done unasked, and when. sweeping says whether the app is running.
func NextSweep(r *report.Report, sweeping bool) string {
	size := func(row *Row) string { return InJobs(len(row.Members()), len(row.Findings)) }
	soonest := func(row *Row) string {
		return countdown(slices.MinFunc(row.Findings, func(a, b *verdict.Finding) int { return cmp.Compare(a.ReadyIn, b.ReadyIn) }).ReadyIn)
	}
	var sentences []string
	due, later, held := Due(r, verdict.ReapedNextSweep), Due(r, verdict.ReapedLater), Due(r, verdict.Paused, verdict.Held)
	if len(due.Findings) > 0 {
		sentences = append(sentences, "The next sweep reaps "+size(due)+".")
	} else {
		sentences = append(sentences, "The next sweep has nothing to reap.")
	}
	if len(held.Findings) > 0 {
		sentences = append(sentences, size(held)+" would be reaped, but that is "+nextWords[held.Findings[0].Next].brief+".")
	}
	if len(later.Findings) > 0 && sweeping {
		sentences = append(sentences, "Later ones reap "+size(later)+", starting in "+soonest(later)+".")
	} else if len(later.Findings) > 0 {
		sentences = append(sentences, "Later ones reap "+size(later)+".")
	}
	if offered := Due(r, verdict.OfferedLater); len(offered.Findings) > 0 {
		sentences = append(sentences, "You will be asked about "+size(offered)+", starting in "+soonest(offered)+".")
	}
	return strings.Join(sentences, " ")
}
