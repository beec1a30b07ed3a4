package notify

import (
	"time"

	"agentreaper/app/view"
	"agentreaper/engine/report"
)

const (
	// alarmGap is the least time between two notices of an alarm that comes and goes.
	alarmGap = 30 * time.Second
	// mostAlarms is how many are shown at once. The menu has the rest.
	mostAlarms = 5
)

// Alarms posts a notice for each alarm that has none, and withdraws those of alarms that have cleared. They are outside
// the limit on other notices, and a pause does not hold them back.
func (a *Announcer) Alarms(found *report.Report) {
	raised := map[string]bool{}
	for i := range found.Alarms.Raised[:min(len(found.Alarms.Raised), mostAlarms)] {
		notice := view.AlarmNotice(&found.Alarms.Raised[i])
		raised[notice.ID] = true
		if _, shown := a.posted[notice.ID]; !shown && !within(alarmGap, a.alarmed[notice.ID], found) && a.try(notice, found) {
			a.alarmed[notice.ID] = found.Snapshot.Awake
		}
	}
	for id, at := range a.alarmed {
		_, shown := a.posted[id]
		switch {
		case raised[id]:
		case shown:
			a.Withdraw(id)
		case !within(alarmGap, at, found):
			delete(a.alarmed, id)
		}
	}
}

// tellOfRunaways posts a notice for each runaway among what was stopped unasked, and returns the rest. The user is always
// told of one, since it may have been wanted work.
func (a *Announcer) tellOfRunaways(unasked []report.Record) (rest []report.Record) {
	for i := range unasked {
		if unasked[i].DecidedBy == report.ByStopRunaways {
			_ = a.Post(view.RunawayStopped(&unasked[i])) // the menu and the history say it too
		} else {
			rest = append(rest, unasked[i])
		}
	}
	return rest
}
