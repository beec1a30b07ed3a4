package engine

import (
	"cmp"
	"fmt"
	"time"

	"agentreaper/engine/proc"
	"agentreaper/engine/scan"
	"agentreaper/engine/selfcheck"
	"agentreaper/engine/version"
)

// How long the app waits to repeat a self-check that failed, or that missed a sign, as it can on a swamped machine.
const recheckFailed, recheckBlind = 5 * time.Minute, 24 * time.Hour

// checkResult is how the last self-check came out.
type checkResult struct {
	// Passed or Failed names the system and the version of this program that it ran on.
	Passed  string    `json:"passed,omitzero"`
	Failed  string    `json:"failed,omitzero"`
	Failure string    `json:"failure,omitzero"`
	At      time.Time `json:"at,omitzero"`
	// Blind are the signs of work that it could not see.
	Blind proc.Signs `json:"blind,omitzero"`
}

func systemAndVersion() string { return scan.OSBuild() + "; " + version.String() }

func (c checkResult) failure() error {
	if c.Failed != systemAndVersion() {
		return nil
	}
	return fmt.Errorf("nothing is reaped unasked, because the self-check failed (%s); see `reap doctor`", c.Failure)
}

// loadChecked is load for a stop that nobody asked for. It first runs the self-check, unless that has passed on this
// system with this version of the program.
func (e *Engine) loadChecked(by string) state {
	last, err := e.store.check.Get()
	age := e.clock.Now().Sub(last.At).Abs()
	passed := last.Passed == systemAndVersion() && (last.Blind == 0 || age < recheckBlind)
	justFailed := by == BySweep && last.failure() != nil && age < recheckFailed
	if err == nil && !passed && !justFailed {
		_, err = e.SelfCheck()
	}
	stored := e.load()
	stored.problems.Store = cmp.Or(stored.problems.Store, err)
	return stored
}

// SelfCheck runs every probe, and switches what is automatic on or off by the outcome. A failed probe is no error.
func (e *Engine) SelfCheck() ([]selfcheck.Probe, error) {
	if err := e.refreshSettings(); err != nil {
		return nil, err
	}
	probes := e.scanner.SelfCheck()
	result := checkResult{Passed: systemAndVersion(), At: e.clock.Now(), Blind: selfcheck.Blind(probes)}
	if failure := selfcheck.Failure(probes); failure != nil {
		result.Passed, result.Failed, result.Failure = "", systemAndVersion(), failure.Error()
	}
	return probes, e.store.check.Update(func(c *checkResult) error { *c = result; return nil })
}
