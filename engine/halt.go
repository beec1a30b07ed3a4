package engine

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"agentreaper/engine/proc"
	"agentreaper/engine/stop"
	"agentreaper/engine/store"
	"agentreaper/engine/verdict"
)

const (
	// haltRounds is how often what comes back is stopped again before it is reported as left.
	haltRounds = 3
	// comebackWait gives a service manager or a loop the time to restart what was stopped.
	comebackWait = 400 * time.Millisecond
	// freezeRounds bounds the hunt for newcomers, which something that is spared could keep supplying.
	freezeRounds = 20
)

// halt is one stop of agents. It is an emergency, so it takes no lock, and does without the store if it must.
type halt struct {
	*Engine
	intent verdict.Intent
	memory verdict.Memory
	// reached are the processes that have been covered so far. They stay covered, whatever happens to their parents.
	reached []proc.ID
	seen    map[proc.ID]bool
}

// stopAgents freezes, records and stops what the intent covers, and again if more appears. The report's Left is what
// still runs after that.
func (e *Engine) stopAgents(intent verdict.Intent, by string) (*Report, error) {
	if _, err := e.Settings(); err != nil {
		return nil, fmt.Errorf("no agent was stopped, because your whitelist is unknown: %w", err)
	}
	problem := e.load()
	var unrecorded, notFrozen error
	h := &halt{Engine: e, intent: intent, memory: e.state.Memory, seen: map[proc.ID]bool{}}
	report, err := h.look()
	if err != nil {
		return nil, err
	}
	var stopped []store.Record
	// Once the agents have gone, nothing ties these to them.
	spared := slices.Concat(report.Left, report.Spared)
	for round := 0; round < haltRounds && len(h.newcomers(report)) > 0; round++ {
		if report, err = h.round(report, by); err != nil {
			return nil, err
		}
		stopped, unrecorded, notFrozen = append(stopped, report.Stopped...), cmp.Or(unrecorded, report.Unrecorded), cmp.Or(notFrozen, report.NotFrozen)
		time.Sleep(comebackWait)
		if report, err = h.look(); err != nil {
			return nil, err
		}
	}
	for _, f := range report.Covered() {
		if f.Reason = "It keeps being started again."; h.seen[f.Root().ID] {
			f.Reason = "It outlived SIGKILL."
		}
		report.Left = append(report.Left, f)
	}
	report.Stopped, report.Unrecorded, report.NotFrozen = stopped, unrecorded, notFrozen
	report.Problems.Store, report.Problem = problem, cmp.Or(errors.Join(notFrozen, unrecorded), problem)
	left, rest := agentsApart(slices.DeleteFunc(spared, func(f verdict.Finding) bool {
		listed := slices.ContainsFunc(report.Left, func(other verdict.Finding) bool { return other.Root().ID == f.Root().ID })
		return listed || report.Snapshot.Find(f.Root().ID) == nil
	}))
	report.Left, report.Spared = append(report.Left, left...), rest
	return report, nil
}

func (h *halt) look() (*Report, error) {
	h.Rescan()
	snapshot, err := h.snapshot()
	if err != nil {
		return nil, fmt.Errorf("read the processes: %w", err)
	}
	intent := h.intent
	if len(h.reached) > 0 {
		intent.Targets = slices.Concat(intent.Targets, h.reached)
	}
	report := h.judge(snapshot, question{intent: intent}, h.memory)
	h.memory = report.Memory
	return report, nil
}

// newcomers are the processes that a report covers and no earlier one did, parents first.
func (h *halt) newcomers(report *Report) (found []*proc.Process) {
	for _, f := range report.Covered() {
		found = append(found, f.Members...)
	}
	return slices.DeleteFunc(found, func(p *proc.Process) bool { return h.seen[p.ID] })
}

// round freezes what a report covers, looks again until nothing new appears, and stops it all.
func (h *halt) round(report *Report, by string) (*Report, error) {
	terminals := stop.Terminals{}
	defer terminals.Restore()
	freezer, problem := stop.NewFreezer()
	if problem == nil {
		defer freezer.Thaw()
	} else {
		problem = fmt.Errorf("the agents could not be frozen first: %w", problem)
	}
	for range freezeRounds {
		newcomers := h.newcomers(report)
		if len(newcomers) == 0 {
			break
		}
		for _, p := range newcomers {
			h.seen[p.ID], h.reached = true, append(h.reached, p.ID)
			if p.IsAgent() {
				terminals.Hold(p)
			}
			// What the user has suspended is not to be thawed.
			if freezer != nil && !p.Stopped && !terminals.NeedsForeground(p, report.Snapshot.ParentOf(p)) {
				h.freeze(freezer, report.Snapshot, p)
			}
		}
		var err error
		if report, err = h.look(); err != nil {
			return nil, err
		}
	}
	if err := h.carryOut(report, by, emergency); err != nil {
		report.Unrecorded = fmt.Errorf("this stop is missing from the history: %w", err)
	}
	report.NotFrozen = problem
	return report, nil
}

// freeze suspends p. What cannot be frozen is stopped all the same. A guard suspends its own job when its command is
// suspended, so the thaw has to reach that job too.
func (h *halt) freeze(freezer *stop.Freezer, snapshot *proc.Snapshot, p *proc.Process) {
	for guard := snapshot.ParentOf(p); guard != nil && verdict.IsGuard(guard) && !h.seen[guard.ID]; guard = snapshot.ParentOf(guard) {
		for _, other := range snapshot.Own() {
			if p.Foreground && other.Group == guard.Group && !other.Stopped {
				_ = freezer.Include(other.ID)
			}
		}
	}
	_ = freezer.Freeze(p.ID)
}

// agentsApart divides findings into agents and the rest.
func agentsApart(findings []verdict.Finding) (agents, rest []verdict.Finding) {
	for _, f := range findings {
		if f.Root().IsAgent() {
			agents = append(agents, f)
		} else {
			rest = append(rest, f)
		}
	}
	return agents, rest
}

// AgentTypes lists the types of agent that the catalogue and the settings know.
func (e *Engine) AgentTypes() ([]string, error) {
	if _, err := e.Settings(); err != nil {
		return nil, fmt.Errorf("no agent was stopped, because your whitelist is unknown: %w", err)
	}
	return e.catalog.AgentTypes(), nil
}

// stopAll stops the agents that were shown, and every supervisor. If an agent is left, the error says which.
func (e *Engine) stopAll(shown []proc.ID, by string) (*Report, error) {
	types, err := e.AgentTypes()
	if err != nil {
		return nil, err
	}
	report, err := e.Stop(verdict.Intent{Purpose: verdict.StopAgents, Targets: shown, Types: types}, by)
	switch {
	case err != nil:
		return nil, err
	case len(report.Left) > 0:
		left := report.Left[0]
		return report, fmt.Errorf("%s (PID %d) is still running. %s", left.Name, left.Root().PID, left.Reason)
	case len(report.Stopped) == 0:
		return report, ErrEnded
	default:
		return report, nil
	}
}
