package live

import (
	"context"
	"slices"
	"time"

	"agentreaper/app/view"
	"agentreaper/engine"
	agentstate "agentreaper/engine/monitor"
	"agentreaper/engine/report"
	"agentreaper/engine/watch"
)

const (
	// recordSettle lets a record be written whole.
	recordSettle = 50 * time.Millisecond
	// recordRest follows each reading of the records, so that many busy agents share the next. A change still shows
	// within a second.
	recordRest = 750 * time.Millisecond
)

// monitor is the loop's part in following the agents.
type monitor struct {
	// follow may be called from any goroutine.
	follow      func(engine.Cue) (list *report.AgentList, needsLook bool)
	checkEvery  time.Duration
	stopChecks  context.CancelFunc
	records     []string // the folders that are watched
	stopRecords context.CancelFunc
}

func (s *surveyor) followAgents(cue engine.Cue) (list *report.AgentList, needsLook bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.engine.FollowAgents(cue)
}

// follow brings the agents' states up to date, with no scan if it can. It waits for a survey that is under way.
func (a *App) follow(cue engine.Cue) {
	switch list, needsLook := a.monitor.follow(cue); {
	case needsLook:
		a.wake(look)
	case list != nil:
		a.loop.add(func() { a.followed(list) })
	}
}

func (a *App) followed(list *report.AgentList) {
	before := a.state.AgentList
	if before == nil || a.state.Report == nil || newer(before, list) != list {
		return
	}
	a.state.AgentList = list
	a.announceAgents()
	if list.NextCheck != a.monitor.checkEvery {
		a.planChecks(list.NextCheck)
	}
	if isRenamed(before.Agents, list.Agents) {
		a.show(false)
		return
	}
	a.publish()
	a.platform.Preview.Update(a.state)
	if !slices.EqualFunc(before.Agents, list.Agents, func(x, y agentstate.Agent) bool { return x.ID == y.ID && x.State == y.State }) {
		a.drawn = view.WithAgentsOf(a.drawn, a.state)
		a.platform.Tray.Draw(a.drawn)
	}
}

// isRenamed reports whether a running agent has given its session another name.
func isRenamed(before, after []agentstate.Agent) bool {
	names := make(map[int]string, len(before))
	for i := range before {
		names[before[i].ID] = before[i].Session
	}
	return slices.ContainsFunc(after, func(a agentstate.Agent) bool { return a.Session != names[a.ID] })
}

// newer returns the later of two lists, which may reach the loop in either order.
func newer(shown, arrived *report.AgentList) *report.AgentList {
	if shown != nil && arrived != nil && arrived.Snapshot.Now.Before(shown.Snapshot.Now) {
		return shown
	}
	return arrived
}

// followAgents announces what a survey found the agents to have done, and arranges to learn of the next change.
func (a *App) followAgents() {
	list := a.state.AgentList
	if list == nil || a.state.Report == nil {
		a.planChecks(0)
		return
	}
	a.watchRecords(list.Folders)
	a.announceAgents()
	a.planChecks(list.NextCheck)
}

func (a *App) announceAgents() {
	list, chosen := a.state.AgentList, a.state.Report.Settings
	a.notices.add(func() {
		if again := a.announcer.Agents(list, chosen); again > 0 {
			time.AfterFunc(again, func() { a.follow(engine.Confirming) })
		}
	})
}

// planChecks samples the agents that keep no record at this interval from now on, or never if it is zero.
func (a *App) planChecks(every time.Duration) {
	if a.monitor.stopChecks != nil {
		a.monitor.stopChecks()
	}
	a.monitor.checkEvery, a.monitor.stopChecks = every, nil
	if every == 0 {
		return
	}
	ctx, cancel := context.WithCancel(a.life)
	a.monitor.stopChecks = cancel
	go func() {
		for sleep(ctx, every) {
			a.follow(engine.CheckDue)
		}
	}()
}

// watchRecords reads the agents' records when they are written. Where that cannot be watched, each sweep still does.
func (a *App) watchRecords(folders []string) {
	if slices.Equal(folders, a.monitor.records) {
		return
	}
	if a.monitor.stopRecords != nil {
		a.monitor.stopRecords()
	}
	ctx, cancel := context.WithCancel(a.life)
	a.monitor.records, a.monitor.stopRecords = folders, cancel
	go func() {
		if changes, err := watch.Changes(ctx, folders...); err == nil {
			a.follow(engine.Confirming) // for what changed before the watch began
			a.readRecords(ctx, changes)
		}
	}()
}

func (a *App) readRecords(ctx context.Context, changes <-chan struct{}) {
	for readAt := (time.Time{}); ; readAt = time.Now() {
		select {
		case <-changes:
		case <-ctx.Done():
			return
		}
		if !sleep(ctx, max(recordSettle, recordRest-time.Since(readAt))) {
			return
		}
		select {
		case <-changes: // this reading covers them
		default:
		}
		a.follow(engine.RecordWritten)
	}
}
