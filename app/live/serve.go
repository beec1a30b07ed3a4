package live

import (
	"errors"
	"fmt"
	"os"
	"time"

	"agentreaper/app/control"
	"agentreaper/app/view"
	"agentreaper/engine/version"
)

// answer handles a request from the control socket, on that request's goroutine.
func (a *App) answer(request control.Request) (control.Status, error) {
	// The first look is worth waiting for, so that the counts are never made up.
	select {
	case <-a.looked:
	case <-time.After(2 * time.Second):
	}
	status := *a.status.Load()
	switch request {
	case control.Ask:
		return status, nil
	case control.Show:
		var err error
		withUsualTimers(func() { err = a.platform.Preview.Show() })
		return status, err
	case control.Quit:
		time.AfterFunc(50*time.Millisecond, a.quit) // after the reply
		return status, nil
	case control.LoginItemOn, control.LoginItemOff:
		err := a.platform.Login.Set(request == control.LoginItemOn)
		return status, errors.Join(err, a.diagnose(&status))
	case control.Diagnose:
		return status, a.diagnose(&status)
	default:
		return status, fmt.Errorf("the running app, %s, does not know the request %q", status.Version, request)
	}
}

func (a *App) diagnose(status *control.Status) (err error) {
	status.Tray, status.Notifications = a.platform.Tray.Shown(), string(a.platform.Notifier.Permission())
	status.LoginItem, err = a.readLogin()
	return err
}

// publish makes the state known to the control socket.
func (a *App) publish() {
	status := control.Status{PID: os.Getpid(), Version: version.Number, Executable: a.Executable, LastSweep: a.lastSweep, NextSweep: a.sweepAt}
	if a.state.Report != nil {
		status.Counts, status.Agents = a.state.Report.Counts(), a.state.AgentCount()
		status.Waiting = view.Waiting(a.state.AgentList)
		status.Pause, status.Trouble = a.state.Report.Pause, view.Trouble(a.state.Report.Problems)
	}
	if a.state.Problem != nil {
		status.Problem = a.state.Problem.Error()
	}
	a.status.Store(&status)
}
