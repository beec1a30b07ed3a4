package notify

import (
	"time"

	"agentreaper/app/view"
	"agentreaper/engine/monitor"
	"agentreaper/engine/report"
)

// Agents posts and withdraws what a list of agents calls for, if wanted. These notices are outside the limit on the others. If
// again is not zero, it needs another list that much later, to tell a change from a flicker.
func (a *Announcer) Agents(list *report.AgentList, wanted bool) (again time.Duration) {
	news, again := a.tracker.Update(list.Agents, list.Snapshot.Moment, list.LeftRecord)
	for _, item := range news {
		id := view.AgentNoticeID(&item.Agent)
		if item.Event == monitor.Answered || !wanted {
			a.Withdraw(id)
			continue
		}
		delete(a.posted, id)
		_ = a.Post(view.AgentNotice(list, item)) // it would be stale by the time that it could be shown, and the menu says it too
	}
	return again
}
