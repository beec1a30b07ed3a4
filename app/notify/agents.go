package notify

import (
	"time"

	"agentreaper/app/view"
	"agentreaper/engine/monitor"
	"agentreaper/engine/report"
	"agentreaper/engine/settings"
)

// Agents posts and withdraws what a list of agents calls for, if the user wants that. These notices are outside the limit on the others. If
// again is not zero, it needs another list that much later, to tell a change from a flicker.
func (a *Announcer) Agents(list *report.AgentList, chosen settings.Settings) (again time.Duration) {
	news, again := a.tracker.Update(list.Agents, list.Snapshot.Moment, list.LeftRecord)
	for _, item := range news {
		id := view.AgentNoticeID(&item.Agent)
		if item.Event == monitor.Answered || !chosen.NotifyAgents {
			a.Withdraw(id)
			continue
		}
		delete(a.posted, id)
		notice := view.AgentNotice(list, item)
		notice.Sounds = chosen.NotifySound && item.Event == monitor.Asks
		_ = a.Post(notice) // it would be stale by the time that it could be shown, and the menu says it too
	}
	return again
}
