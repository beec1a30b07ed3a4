package verdict

import (
	"cmp"
	"time"

	"agentreaper/engine/proc"
)

// findBasis gives an unprotected tree the strongest basis that it has, if any, and runs its clocks. A protected tree's
// clocks are not carried over, which restarts its quarantine.
func (j *judge) findBasis(t *tree) {
	// The time for which a tree stayed Working after its last sign of work counts as its wait.
	t.now.Candidate, t.now.Offered = j.since(cmp.Or(t.was.Candidate, t.was.Worked)), t.was.Offered
	t.caution = j.caution(t)
	if t.proof != nil {
		t.obstacle = j.obstacle(t)
	}
	proven := t.proof != nil && t.caution == "" && t.obstacle == ""
	if proven {
		j.keepProofClock(t)
	}
	switch {
	case proven && t.activity.unrest == "" && !j.isOverdue(t):
		t.basis, t.reason = t.proof.basis, t.proof.reason
	case t.origin.owner == nil && t.activity.work == "" && j.applyRules(t):
		t.now.Ruled, t.held = j.since(t.was.Ruled), t.caution
		if j.Blind&proc.Services != 0 && !t.origin.known() {
			t.held = "this system does not show whether it is a service"
		}
	case j.suspicion(t) != "":
		t.basis, t.reason = Suspected, j.suspicion(t)
		t.reason = j.withDetails(t)
	default:
		t.now.Candidate, t.now.Offered = 0, false
		return
	}
	t.now.Rested = j.hasLasted(t.now.Quiet, j.Policy.Quarantine)
}

func (j *judge) keepProofClock(t *tree) {
	t.now.Proven = j.since(t.was.Proven)
	if !t.proof.needsNoGap {
		return
	}
	if j.Snapshot.Awake-t.was.Looked > j.Snapshot.DepartedFor {
		t.now.Proven = j.Snapshot.Awake
	}
	// The app stores its memory only when a clock changes, and other programs must not take that silence for a gap.
	if !j.hasLasted(t.now.Proven, j.Policy.Quarantine) {
		t.now.Checked = j.Snapshot.Awake.Truncate(j.Snapshot.DepartedFor / 4)
	}
}

// isOverdue reports whether a proven tree is due to be offered, although it has not been at rest for its whole wait.
// Without this, one that is active every few minutes would never be reaped, and never be offered.
func (j *judge) isOverdue(t *tree) bool {
	clock, wait := j.proofClock(t)
	overdue := t.now.Offered || j.hasLasted(t.now.Candidate, j.Policy.Quarantine) && clock-t.now.Candidate > wait/10
	return overdue && !j.hasLasted(clock, wait) && !j.terms.waivesWait
}

func (j *judge) proofClock(t *tree) (clock, wait time.Duration) {
	clock = max(t.now.Proven, t.now.Quiet)
	if t.proof.basis == Severed {
		return clock, j.Policy.QuarantineSevered
	}
	return clock, j.Policy.Quarantine
}

// quarantine returns the clock that a candidate waits on, and for how long. A rule with no condition goes by the time
// that the tree has been a candidate for any reason, so that making the rule does not restart the wait.
func (j *judge) quarantine(t *tree) (clock, wait time.Duration) {
	switch {
	case t.basis == Severed, t.basis == Abandoned:
		return j.proofClock(t)
	case t.basis == ByRule && t.ruledBy.Tier != AlwaysKill && t.ruledBy.Tier != OrphanOnly:
		return t.now.Ruled, j.Policy.Quarantine
	case t.now.Offered:
		return t.now.Candidate, 0
	default:
		return t.now.Candidate, j.Policy.Quarantine
	}
}

// since returns the start of a condition that holds now, given its start as of the last sweep.
func (j *judge) since(before time.Duration) time.Duration {
	if before == 0 || before > j.Snapshot.Awake {
		return j.Snapshot.Awake
	}
	return before
}

// hasLasted reports whether a clock that is running began at an earlier sweep, and at least wait ago.
func (j *judge) hasLasted(clock, wait time.Duration) bool {
	return clock != 0 && clock < j.Snapshot.Awake && j.Snapshot.Awake-clock >= wait
}
