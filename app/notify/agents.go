package notify

import (
	"time"

	"agentreaper/app/view"
	"agentreaper/engine"
	"agentreaper/engine/monitor"
)

// Agents posts and withdraws what a roll calls for, if wanted. These notices are outside the limit on the others. If
// again is not zero, it needs another roll that much later, to tell a change from a flicker.
func (a *Announcer) Agents(roll *engine.AgentList, wanted bool) (again time.Duration) {
	news, again := a.teller.Update(roll.Agents, roll.Snapshot.Moment, roll.LeftRecord)
	for _, item := range news {
		id := view.AgentNoticeID(&item.Agent)
		if item.Event == monitor.Answered || !wanted {
			a.Withdraw(id)
			continue
		}
		delete(a.posted, id)
		_ = a.Post(view.AgentNotice(roll, item)) // it would be stale by the time that it could be shown, and the menu says it too
	}
	return again
}
