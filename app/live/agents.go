package live

import (
	"context"
	"os"
	"slices"
	"time"

	"agentreaper/engine"
	"agentreaper/engine/report"
	"agentreaper/engine/scan"
)

// recordSettle lets a record be written whole, and bounds the looks that many busy agents cause.
const recordSettle = 200 * time.Millisecond

// monitor is the loop's part in following the agents.
type monitor struct {
	// agentsChanged may be called from any goroutine.
	agentsChanged func() bool
	stopChecks    context.CancelFunc
	records       []string // the folders that are watched
	stopRecords   context.CancelFunc
}

func (s *surveyor) agentsChanged() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.engine.AgentsChanged()
}

// followAgents announces what the agents have done, and arranges to learn of the next change.
func (a *App) followAgents(found survey) {
	if a.monitor.stopChecks != nil {
		a.monitor.stopChecks()
	}
	agents := found.agents
	if agents == nil {
		return
	}
	a.watchRecords(agents)
	chosen := found.report.Settings
	a.notices.add(func() {
		if again := a.announcer.Agents(agents, chosen); again > 0 {
			time.AfterFunc(again, func() { a.wake(look) })
		}
	})
	if agents.NextCheck > 0 {
		ctx, cancel := context.WithCancel(a.life)
		a.monitor.stopChecks = cancel
		go a.checkAgents(ctx, agents.NextCheck)
	}
}

// checkAgents asks for a look once an agent that keeps no record has changed. Each survey starts it afresh.
func (a *App) checkAgents(ctx context.Context, wait time.Duration) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(wait):
		}
		if a.monitor.agentsChanged() {
			a.wake(look)
		}
	}
}

// watchRecords looks whenever an agent writes its record. Where that cannot be watched, each sweep still reads it.
func (a *App) watchRecords(agents *report.AgentList) {
	_ = os.Mkdir(agents.SessionFolder, 0o700) // so that the first state of an agent that is connected later is seen too
	folders := slices.DeleteFunc(engine.RecordFolders(agents), func(folder string) bool {
		_, err := scan.WithTimeout(folder, os.Stat)
		return err != nil
	})
	if slices.Equal(folders, a.monitor.records) {
		return
	}
	if a.monitor.stopRecords != nil {
		a.monitor.stopRecords()
	}
	ctx, cancel := context.WithCancel(a.life)
	a.monitor.records, a.monitor.stopRecords = folders, cancel
	go func() { _ = a.wakeOnChanges(ctx, folders, look, recordSettle, func() bool { return true }) }()
}
