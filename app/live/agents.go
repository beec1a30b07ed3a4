package live

import (
	"context"
	"os"
	"slices"
	"time"

	"agentreaper/engine"
	"agentreaper/engine/agent"
	"agentreaper/engine/watch"
)

const (
	// pulseEvery is how often agents that keep no record are felt between sweeps. A terminal can take ten seconds to
	// show that it has gone quiet, and the two together stay under fifteen.
	pulseEvery = 3 * time.Second
	// recordSettle lets a record be written whole, and bounds the looks that many busy agents cause.
	recordSettle = 200 * time.Millisecond
)

// monitor is the loop's part in following the agents.
type monitor struct {
	pulse       *time.Timer
	records     []string // the folders that are watched
	stopRecords context.CancelFunc
}

// afterPulse is what is left of an errand once the agents' pulses have been felt.
func (s *surveyor) afterPulse(todo errand) errand {
	if todo&pulse != 0 && s.engine.AgentsStirred() {
		todo |= look
	}
	return todo &^ pulse
}

// followAgents tells the news of a survey, and arranges to learn of the next change.
func (a *App) followAgents(found survey) {
	roll := found.roll
	if roll != nil {
		a.watchRecords(roll)
		wanted := found.report.Settings.NotifyAgents
		a.notices.add(func() {
			if again := a.announcer.Agents(roll, wanted); again > 0 {
				time.AfterFunc(again, func() { a.wake(look) })
			}
		})
	}
	if a.state.Roll == nil || !a.state.Roll.Watching || found.skipped && found.errand&pulse == 0 {
		return
	}
	wait := pulseEvery
	if roll != nil && !roll.Sure {
		wait = agent.SampleTime
	}
	if a.monitor.pulse == nil {
		a.monitor.pulse = time.AfterFunc(wait, func() { a.wake(pulse) })
	} else {
		a.monitor.pulse.Reset(wait)
	}
}

// watchRecords looks whenever an agent writes its record. Where that cannot be watched, each sweep still reads it.
func (a *App) watchRecords(roll *engine.Roll) {
	folders := slices.DeleteFunc(roll.RecordFolders(), func(folder string) bool { _, err := os.Stat(folder); return err != nil })
	if slices.Equal(folders, a.monitor.records) {
		return
	}
	if a.monitor.stopRecords != nil {
		a.monitor.stopRecords()
	}
	ctx, cancel := context.WithCancel(a.life)
	a.monitor.records, a.monitor.stopRecords = folders, cancel
	go func() {
		changes, err := watch.Changes(ctx, folders...)
		// The first look is for what changed before the watch began.
		for err == nil && ctx.Err() == nil {
			a.wake(look)
			select {
			case <-changes:
				a.sleep(recordSettle)
			case <-ctx.Done():
			}
		}
	}()
}
