package live

import (
	"context"
	"time"

	"agentreaper/engine/alarm"
	"agentreaper/engine/report"
	"agentreaper/engine/scan"
)

// findAlarms gives a look its alarms, unless it is only about the agents, which can cause many looks.
func (s *surveyor) findAlarms(found *survey, changed bool) {
	if !found.alarmed && (found.task&(alarms|exact|sweep) != 0 || changed) {
		s.engine.FindAlarms(found.report)
		found.alarmed = true
	}
}

// followAlarms shows and announces a report's alarms, and arranges to learn of the next in time.
func (a *App) followAlarms(r *report.Report, swept bool) {
	a.state.Alarms = r.Alarms.Raised
	announced := *r // adopt goes on to change its problems
	a.notices.add(func() { a.announcer.Alarms(&announced) })
	if r.StopsRunaway() && !swept {
		a.wanted |= sweep | alarms
	}
	if a.stopPacing != nil {
		a.stopPacing()
	}
	ctx, cancel := context.WithCancel(a.life)
	a.stopPacing = cancel
	go func() {
		if awaitNeed(ctx, announced.Alarms.Again, announced.Alarms.Pace) {
			a.wake(look | alarms)
		}
	}()
}

// awaitNeed returns true once the alarms need another look, or false if one has come first.
func awaitNeed(ctx context.Context, after time.Duration, pace alarm.Pace) bool {
	var again <-chan time.Time
	if after > 0 {
		again = time.After(after)
	}
	for {
		select {
		case <-ctx.Done():
			return false
		case <-again:
			return true
		case <-time.After(pace.Wait()):
		}
		if pace.CallsForLook(scan.ReadRAM()) {
			return true
		}
	}
}
