package live

import (
	"cmp"
	"context"
	"log"
	"runtime"
	"runtime/debug"
	"slices"
	"sync"
	"time"

	"agentreaper/engine/proc"
	"agentreaper/engine/report"
	"agentreaper/engine/settings"
	"agentreaper/engine/verdict"
	"agentreaper/engine/watch"
)

const (
	// exitSettle lets an agent's children end by themselves, as most do, before they are looked at.
	exitSettle = 500 * time.Millisecond
	// soonest is the least time between sweeps that the app plans, however many quarantines are about to end.
	soonest = time.Second
	// mostAgents bounds the descriptors that wait for exits. The timer sees to the rest.
	mostAgents = 200
)

// wake asks for a task, from any goroutine.
func (a *App) wake(todo task) { a.loop.add(func() { a.want(todo) }) }

func (a *App) want(todo task) {
	a.wanted |= todo
	if a.surveying || a.wanted == 0 || a.life.Err() != nil {
		return
	}
	todo, a.wanted, a.surveying = a.wanted, 0, true
	first := a.asOf.IsZero()
	if first {
		todo = look
	}
	if a.detailed {
		todo |= details
	}
	hurry := todo&(rescan|exact|alarms) != 0 || len(a.state.Alarms) > 0 || a.lastSweep.IsZero() || aboutToReap(a.state.Report)
	a.sweeps.add(func() {
		var found survey
		if hurry {
			runtime.GOMAXPROCS(coresInHurry)
			var elsewhere sync.WaitGroup // off the lane's thread, and so at the usual priority
			elsewhere.Go(func() { found = a.survey(todo) })
			elsewhere.Wait()
		} else {
			runtime.GOMAXPROCS(coresAtRest)
			found = a.survey(todo)
		}
		a.loop.add(func() { a.surveyed(found, first) })
	})
}

// aboutToReap reports whether the next sweep may stop something. That one must not be starved by the load that it ends.
func aboutToReap(r *report.Report) bool {
	return r != nil && slices.ContainsFunc(r.Findings, func(f verdict.Finding) bool {
		return f.Next.Unasked() && f.ReadyIn <= r.Settings.Interval
	})
}

func (a *App) surveyed(found survey, first bool) {
	if found.task&sweep != 0 {
		if a.lastSweep.IsZero() {
			// Starting takes more than running does, as it draws the icons and reads every process afresh.
			defer a.sweeps.add(debug.FreeOSMemory)
		}
		a.lastSweep, a.sweepAt, a.storeErr = time.Now(), time.Time{}, nil
		if found.report != nil && found.report.Problems.Settings == nil {
			a.storeErr = found.err
		}
	}
	if !found.skipped {
		a.state.AgentList = newer(a.state.AgentList, found.agents)
		a.state.Connections = *cmp.Or(found.connections, &a.state.Connections)
		a.adoptJobs(found)
		if found.alarmed {
			a.followAlarms(found.report, found.task&sweep != 0)
		}
		a.adopt(found)
		if r := a.state.Report; r != nil && found.report != nil && r.Problems.Settings == nil {
			a.notices.add(func() { a.announcer.Consider(a.store, r, found.report.Stopped) })
		}
		a.followAgents()
	}
	if !first {
		a.surveying = false
		a.want(0)
		return
	}
	close(a.looked)
	// The first sweep follows the first launch's notice through its lane, so that nothing is reaped before it.
	a.notices.add(func() {
		a.loop.add(func() {
			a.surveying = false
			a.want(sweep)
		})
	})
}

// adopt makes a survey the state, and plans the next sweep.
func (a *App) adopt(found survey) {
	if found.began.Before(a.asOf) {
		// A click has overtaken it, and each knows something that the other does not.
		a.want(look)
		return
	}
	problem := found.err
	if r := found.report; r != nil {
		r.Problems.Store = cmp.Or(r.Problems.Store, a.storeErr)
		r.Settle()
		problem = r.Problems.First()
		a.watchAgents(r)
	}
	if problem != nil && (a.state.Problem == nil || problem.Error() != a.state.Problem.Error()) {
		log.Print(problem)
	}
	a.asOf, a.state.Report, a.state.Problem = found.began, found.report, problem
	a.state.Week, a.state.SetAside, a.state.Warnings = found.week, found.setAside, found.warnings
	a.plan()
	a.show(found.task&exact != 0)
}

// plan sets the timer. A look can bring the next sweep forward, but never puts it off.
func (a *App) plan() {
	wait := settings.Defaults().Interval
	if r := a.state.Report; r != nil {
		wait = untilNextSweep(r)
	}
	if at := time.Now().Add(wait); a.sweepAt.IsZero() || at.Before(a.sweepAt) {
		a.sweepAt = at
		a.timer.Reset(wait)
	}
}

func untilNextSweep(r *report.Report) time.Duration {
	wait := r.Settings.Interval
	for i := range r.Findings {
		// A look can find something due, as when a pause has been lifted. What a sweep has left over the limit waits.
		if f := &r.Findings[i]; f.Verdict == verdict.Quarantined || f.Next == verdict.ReapedNextSweep && len(r.Stopped) == 0 {
			wait = min(wait, f.ReadyIn)
		}
	}
	if !r.Pause.Until.IsZero() {
		wait = min(wait, r.Pause.Until.Sub(r.Snapshot.Now))
	}
	return max(wait, soonest)
}

// watchAgents sweeps when an agent of the report exits, which is when leaks are made.
func (a *App) watchAgents(r *report.Report) {
	for id, cancel := range a.agents {
		if r.Snapshot.Find(id) == nil {
			cancel()
			delete(a.agents, id)
		}
	}
	for _, p := range r.Snapshot.Processes {
		if p.IsAgent() && r.Snapshot.Owns(p) && a.agents[p.ID] == nil && len(a.agents) < mostAgents {
			a.watchExit(p.ID)
		}
	}
}

func (a *App) watchExit(id proc.ID) {
	ctx, cancel := context.WithCancel(a.life)
	a.agents[id] = cancel
	ended, err := watch.Exit(ctx, id)
	if err != nil {
		return // the timer will notice
	}
	go func() {
		select {
		case <-ended:
		case <-ctx.Done(): // a look has seen it gone first
		}
		a.loop.add(a.afterExit)
	}()
}

// afterExit asks for one sweep for all the agents that exit at about the same time.
func (a *App) afterExit() {
	if a.settling {
		return
	}
	a.settling = true
	time.AfterFunc(exitSettle, func() {
		a.loop.add(func() {
			a.settling = false
			a.want(sweep | rescan)
		})
	})
}
