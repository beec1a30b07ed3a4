package live

import (
	"cmp"
	"context"
	"errors"
	"log"
	"slices"
	"sync"
	"time"

	"agentreaper/engine"
	"agentreaper/engine/config"
	"agentreaper/engine/proc"
	"agentreaper/engine/store"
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

// wake asks for an errand, from any goroutine.
func (a *App) wake(todo errand) { a.loop.add(func() { a.want(todo) }) }

func (a *App) want(todo errand) {
	if a.wanted |= todo; a.surveying || a.wanted == 0 || a.life.Err() != nil {
		return
	}
	todo, a.wanted, a.surveying = a.wanted, 0, true
	first := a.asOf.IsZero()
	if first {
		todo = look
	}
	hurry := todo&(rescan|exact) != 0 || a.lastSweep.IsZero() || aboutToReap(a.state.Report)
	a.sweeps.add(func() {
		var found survey
		if hurry {
			var elsewhere sync.WaitGroup // off the lane's thread, and so at the usual priority
			elsewhere.Go(func() { found = a.survey(todo) })
			elsewhere.Wait()
		} else {
			found = a.survey(todo)
		}
		a.loop.add(func() { a.surveyed(found, first) })
	})
}

// aboutToReap reports whether the next sweep may stop something. That one must not be starved by the load that it ends.
func aboutToReap(report *engine.Report) bool {
	return report != nil && !report.Pause.On && slices.ContainsFunc(report.Findings, func(f verdict.Finding) bool {
		return f.Automatic && f.Verdict != verdict.Protected && f.ReadyIn <= report.Settings.Interval
	})
}

func (a *App) surveyed(found survey, first bool) {
	if found.errand&sweep != 0 {
		a.lastSweep, a.sweepAt, a.sweepProblem = time.Now(), time.Time{}, found.problem()
	}
	if !found.skipped {
		a.state.AgentList = found.roll
		a.adopt(found)
		a.announce(found)
		a.followAgents(found)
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

func (s survey) problem() error {
	if s.err == nil && s.report != nil {
		return s.report.Problem
	}
	return s.err
}

// adopt makes a survey the state, and plans the next sweep.
func (a *App) adopt(found survey) {
	if found.began.Before(a.asOf) {
		// A click has overtaken it, and each knows something that the other does not.
		a.want(look)
		return
	}
	problem := found.problem()
	if _, mended := errors.AsType[*config.Problem](a.sweepProblem); !mended {
		problem = cmp.Or(problem, a.sweepProblem)
	}
	if problem != nil && (a.state.Problem == nil || problem.Error() != a.state.Problem.Error()) {
		log.Print(problem)
	}
	a.asOf, a.state.Report, a.state.Problem = found.began, nil, problem
	a.state.Week, a.state.SetAside = found.week, found.setAside
	if found.report != nil {
		report := *found.report
		report.Problem, a.state.Report = problem, &report
		a.watchAgents(&report)
	}
	a.plan()
	a.show(found.errand&exact != 0)
}

func (a *App) announce(found survey) {
	if report := a.state.Report; report != nil && found.store != nil {
		var unasked []store.Record
		if found.report != nil {
			unasked = found.report.Stopped
		}
		a.notices.add(func() { a.announcer.Consider(found.store, report, unasked) })
	}
}

// plan sets the timer. A look can bring the next sweep forward, but never puts it off.
func (a *App) plan() {
	wait := config.Defaults().Interval
	if report := a.state.Report; report != nil {
		wait = untilNextSweep(report)
	}
	if at := time.Now().Add(wait); a.sweepAt.IsZero() || at.Before(a.sweepAt) {
		a.sweepAt = at
		a.timer.Reset(wait)
	}
}

func untilNextSweep(report *engine.Report) time.Duration {
	wait := report.Settings.Interval
	if due, found := report.NextDue(); found {
		wait = min(wait, max(due, soonest))
	}
	switch {
	case report.Pause.On && !report.Pause.Until.IsZero():
		wait = min(wait, max(report.Pause.Until.Sub(report.Snapshot.Now), soonest))
	case !report.Pause.On && report.Problem == nil && len(report.Stopped) == 0 && len(report.Covered()) > 0:
		wait = min(wait, soonest) // a look has found something due, as when a pause has been lifted
	}
	return wait
}

// watchAgents sweeps when an agent of the report exits, which is when leaks are made.
func (a *App) watchAgents(report *engine.Report) {
	for id, cancel := range a.agents {
		if report.Snapshot.Find(id) == nil {
			cancel()
			delete(a.agents, id)
		}
	}
	for _, p := range report.Snapshot.Processes {
		if p.IsAgent() && p.UID == report.Snapshot.UID && a.agents[p.ID] == nil && len(a.agents) < mostAgents {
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
