package engine

import (
	"errors"
	"fmt"
	"time"

	"agentreaper/engine/scan"
	"agentreaper/engine/selfcheck"
	"agentreaper/engine/version"
)

// recheckAfter is how long a running app waits before it tries a failed self-check again.
const recheckAfter = 5 * time.Minute

func systemAndVersion() string { return scan.OSBuild() + "; " + version.String() }

// selfCheck returns nil once the self-check has passed on this system, with this version of the program.
func (e *Engine) selfCheck() error {
	if e.state.Checked == systemAndVersion() {
		return nil
	}
	if e.checkedAt.IsZero() || time.Since(e.checkedAt) > recheckAfter {
		probes, err := e.SelfCheck()
		if selfcheck.Failure(probes) == nil {
			return err // at most, the pass could not be stored, and the next sweep should try again
		}
		e.checkFailure, e.checkedAt = err, time.Now()
	}
	return e.checkFailure
}

// SelfCheck runs every probe, and switches what is automatic on or off by the outcome.
func (e *Engine) SelfCheck() ([]selfcheck.Probe, error) {
	if _, err := e.Settings(); err != nil {
		return nil, err
	}
	probes, passed := selfcheck.Run(e.scanner), systemAndVersion()
	e.Rescan()
	failure := selfcheck.Failure(probes)
	if failure != nil {
		passed, failure = "", fmt.Errorf("nothing is reaped unasked, because the self-check failed (%w); see `reap doctor`", failure)
	}
	e.checkedAt = time.Time{}
	return probes, errors.Join(failure, e.control(func(c *controls) {
		c.Checked, c.Failed, c.Failure = passed, "", ""
		if failure != nil {
			c.Failed, c.Failure = systemAndVersion(), failure.Error()
		}
	}))
}
