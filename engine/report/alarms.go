package report

import (
	"slices"

	"agentreaper/engine/alarm"
)

// ByStopRunaways is who decides, in the history, when a runaway is stopped unasked.
const ByStopRunaways = "stop_runaways"

// StopsRunaway reports whether a sweep would now stop a runaway: the user wants that, and neither a pause nor a problem holds it back.
func (r *Report) StopsRunaway() bool {
	return r.Settings.StopRunaways && !r.Pause.On && r.Problems.First() == nil &&
		slices.ContainsFunc(r.Alarms.Raised, func(a alarm.Alarm) bool { return a.Runaway })
}
