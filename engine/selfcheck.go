package engine

import (
	"cmp"
	"fmt"
	"time"

	"agentreaper/engine/scan"
	"agentreaper/engine/selfcheck"
	"agentreaper/engine/version"
)

// recheckAfter is how long the app waits before it tries a failed self-check again.
const recheckAfter = 5 * time.Minute

// checkResult is how the last self-check came out.
type checkResult struct {
	// Passed or Failed names the system and the version of this program that it ran on.
	Passed  string    `json:"checked"`
	Failed  string    `json:"failed,omitzero"`
	Failure string    `json:"failure,omitzero"`
	At      time.Time `json:"at,omitzero"`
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
	last, err := e.store.controls.Get()
	justFailed := last.failure() != nil && e.clock.Now().Sub(last.At).Abs() < recheckAfter
	if err == nil && last.Passed != systemAndVersion() && (by != BySweep || !justFailed) {
		_, err = e.SelfCheck()
	}
	stored := e.load()
	stored.problems.Store = cmp.Or(stored.problems.Store, err)
	return stored
}

// SelfCheck runs every probe, and switches what is automatic on or off by the outcome. A failed probe is no error.
func (e *Engine) SelfCheck() ([]selfcheck.Probe, error) {
	if _, err := e.Settings(); err != nil {
		return nil, err
	}
	probes, result := e.scanner.SelfCheck(), checkResult{Passed: systemAndVersion()}
	if failure := selfcheck.Failure(probes); failure != nil {
		result = checkResult{Failed: systemAndVersion(), Failure: failure.Error(), At: e.clock.Now()}
	}
	return probes, e.control(func(c *controls) { c.checkResult = result })
}
