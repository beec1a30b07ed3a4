package engine

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"agentreaper/engine/proc"
	"agentreaper/engine/report"
	"agentreaper/engine/verdict"
)

const (
	// stopRounds is how often what comes back is stopped again before it is reported as left.
	stopRounds = 3
	// comebackWait gives a service manager or a loop the time to restart what was stopped.
	comebackWait = 400 * time.Millisecond
	// freezeRounds bounds the search for new processes, which something that is spared could keep starting.
	freezeRounds = 20
)

// errSandboxed keeps a stop from reporting that no agent is left, when none could be seen.
var errSandboxed = errors.New("this runs in a sandbox that hides the agents: run it in a terminal of your own")

// agentStop is one stop of agents. It is an emergency, so it takes no lock, and does without the store
// and the settings if it must.
type agentStop struct {
	*Engine
	// intent gains every process that is covered, so that it stays covered whatever happens to its parent.
	intent verdict.Intent
	stored state
	latest judgement
	seen   map[proc.ID]bool
	done   report.Outcome
}

// stopAgents freezes, records and stops what the intent covers, and again if more appears. The report's Left is what
// still runs after that.
func (e *Engine) stopAgents(intent verdict.Intent, by string) (*report.Report, error) {
	if err := e.refreshSettings(); err != nil {
		return nil, err
	}
	intent.Targets = slices.Clone(intent.Targets)
	s := &agentStop{Engine: e, intent: intent, stored: e.load(), seen: map[proc.ID]bool{}}
	if err := s.lookAgain(); err != nil {
		return nil, err
	}
	if slices.ContainsFunc(s.latest.Snapshot.Own(), func(p *proc.Process) bool { return p.Refused }) {
		return nil, errSandboxed
	}
	// These are noted now, because nothing ties them to the agents once those have gone.
	spared := slices.Concat(s.latest.Left, s.latest.Spared)
	for round := 0; round < stopRounds && len(s.newcomers()) > 0; round++ {
		if err := s.round(by); err != nil {
			return nil, err
		}
		e.clock.Sleep(comebackWait)
		if err := s.lookAgain(); err != nil {
			return nil, err
		}
	}
	r := s.latest.Report
	for _, f := range r.ToStop {
		f.Reason = "It keeps being started again."
		if s.seen[f.Root().ID] {
			f.Reason = "It outlived SIGKILL."
		}
		r.Left = append(r.Left, f)
	}
	left, rest := agentsApart(slices.DeleteFunc(spared, func(f verdict.Finding) bool {
		return hasRoot(r.Left, f.Root().ID) || r.Snapshot.Find(f.Root().ID) == nil
	}))
	s.done.Left, s.done.Spared = append(r.Left, left...), rest
	r.Outcome = s.done
	return r, nil
}

func (s *agentStop) lookAgain() (err error) {
	s.latest, err = s.judgeAfresh(s.intent, s.stored)
	s.stored.Memory = s.latest.memory
	return err
}

// newcomers are the processes that the latest judgement covers and no earlier one did, parents first.
func (s *agentStop) newcomers() []*proc.Process {
	return slices.DeleteFunc(membersOf(s.latest.ToStop), func(p *proc.Process) bool { return s.seen[p.ID] })
}

// round freezes what is covered, looks again until nothing new appears, and stops it all.
func (s *agentStop) round(by string) error {
	freezer, notFrozen := s.stopper.Freeze()
	defer freezer.End()
	for look := 0; look < freezeRounds && len(s.newcomers()) > 0; look++ {
		for _, p := range s.newcomers() {
			s.seen[p.ID], s.intent.Targets = true, append(s.intent.Targets, p.ID)
			freezer.Add(s.latest.Snapshot, p)
		}
		if err := s.lookAgain(); err != nil {
			return err
		}
	}
	err := s.stopCovered(s.latest, by, evenUnrecorded)
	s.done.Stopped = append(s.done.Stopped, s.latest.Stopped...)
	s.done.NotFrozen, s.done.Unrecorded = cmp.Or(s.done.NotFrozen, notFrozen), cmp.Or(s.done.Unrecorded, s.latest.Unrecorded)
	return err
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

func hasRoot(findings []verdict.Finding, root proc.ID) bool {
	return slices.ContainsFunc(findings, func(f verdict.Finding) bool { return f.Root().ID == root })
}

// stopAll stops the agents that were shown, and every supervisor. If an agent is left, the error says which.
func (e *Engine) stopAll(shown []proc.ID, by string) (*report.Report, error) {
	types, err := e.AgentTypes()
	if err != nil {
		return nil, err
	}
	r, err := e.stopAgents(verdict.Intent{Purpose: verdict.StopAgents, Targets: shown, Types: types}, by)
	switch {
	case err != nil:
		return nil, err
	case len(r.Left) > 0:
		return r, fmt.Errorf("%s (PID %d) is still running. %s", r.Left[0].Name, r.Left[0].Root().PID, r.Left[0].Reason)
	case len(r.Stopped) == 0:
		return r, report.ErrEnded
	default:
		return r, nil
	}
}

// stopAgent stops the agent that is the first of the targets, with all that it started.
func (e *Engine) stopAgent(targets []proc.ID, by string) (*report.Report, error) {
	r, err := e.stopAgents(verdict.Intent{Purpose: verdict.StopAgents, Targets: targets}, by)
	switch {
	case err != nil:
		return nil, err
	case e.scanner.Alive(targets[0]) && !hasRoot(r.ToStop, targets[0]):
		return r, errors.New("the agent was left running: it is whitelisted or kept, or this very command runs under it")
	case len(r.Stopped) == 0:
		return r, report.ErrEnded
	default:
		return r, nil
	}
}
