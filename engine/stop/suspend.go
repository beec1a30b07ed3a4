package stop

import (
	"slices"
	"syscall"
	"time"

	"agentreaper/engine/catalog"
	"agentreaper/engine/scan"
)

// suspendBelow makes it safe to send TERM to m, which may pass it on to its children, its group or all its descendants, in
// any order. It suspends those that could then take a next step. If it returns false, that cannot be done, and m needs KILL.
func (e *ending) suspendBelow(m *member) bool {
	if e.runTraps || m.shell {
		return true
	}
	below := e.descendantsOf(m)
	if len(below) == 0 || !catchesTerm(m.PID) {
		return true
	}
	chosen := map[*member]bool{}
	for _, other := range slices.Backward(below) {
		switch {
		case !other.askedAt.IsZero() || other.suspended:
			continue
		case e.mustNotGetTerm(other):
			// The kernel could wake it when m ends. A catalogued program is worth that risk, as its children do not wait for it.
			if other.group.controlled && m.Program.Kind == catalog.Unlisted {
				return false
			}
		case !chosen[other] && (!other.hasSteps() || other.group.controlled || m.Program.Kind == catalog.Database):
			continue
		}
		chosen[other] = true
		// A parent that is a shell could take the suspension for the end of a step.
		if parent := e.parentOf(other); parent != nil && parent.shell {
			chosen[parent] = true
		}
	}
	for _, other := range below {
		if chosen[other] && other.askedAt.IsZero() {
			other.suspended = Signal(other.ID, syscall.SIGSTOP) == nil
			awaitSuspension(other)
		}
	}
	return true
}

// awaitSuspension gives m a moment to stop. Until then it could still take a TERM, which would no longer show as pending.
func awaitSuspension(m *member) {
	for limit := time.Now().Add(shellGrace); m.suspended && time.Now().Before(limit); time.Sleep(shortestPause / 10) {
		if p, err := scan.Lookup(m.PID); err != nil || p.ID != m.ID || p.Stopped || p.Zombie {
			return
		}
	}
}

// hasSteps reports whether m is a shell that would go on if its child got TERM a moment before it did. One with a trap is
// left out where isDueEarly could not tell when to let that run.
func (m *member) hasSteps() bool {
	return m.shell && (!m.Program.Shell || m.Program.Compound) && (showsPendingTerm || !catchesTerm(m.PID))
}

// descendantsOf returns the living members below m, each parent before its children.
func (e *ending) descendantsOf(m *member) (below []*member) {
	inside := map[int]bool{m.PID: true}
	for _, other := range e.living {
		if inside[other.Parent] {
			inside[other.PID], below = true, append(below, other)
		}
	}
	return below
}

// isDueEarly reports whether TERM has been passed on to a process that suspendBelow stopped, or has ended all that it ran.
// Its parent is then likely to be waiting for it, and would do so for the whole grace.
func (e *ending) isDueEarly(m *member) bool {
	if !m.suspended || e.parentOf(m).shell {
		return false
	}
	ranAny := slices.ContainsFunc(e.all, func(other *member) bool { return other.Parent == m.PID })
	return hasPendingTerm(m.PID) || ranAny && len(childrenOf(m)) == 0
}
