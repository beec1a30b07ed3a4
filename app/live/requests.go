package live

import (
	"errors"
	"fmt"
	"log"
	"reflect"
	"runtime"
	"runtime/debug"
	"slices"
	"time"

	"agentreaper/app/control"
	"agentreaper/app/desktop"
	"agentreaper/app/front"
	"agentreaper/app/notify"
	"agentreaper/app/view"
	"agentreaper/engine"
	"agentreaper/engine/config"
	"agentreaper/engine/report"
	"agentreaper/engine/settings"
	"agentreaper/engine/verdict"
)

// Answer carries out a click on a notice.
func (a *App) Answer(answer notify.Answer) {
	a.notices.add(func() { a.Do(a.announcer.Request(answer), ByNotification) })
}

// Do carries out a request. by says where it came from, for the history.
func (a *App) Do(request view.Request, by string) { a.loop.add(func() { a.begin(request, by) }) }

func (a *App) begin(request view.Request, by string) {
	if a.life.Err() != nil {
		return
	}
	runtime.GOMAXPROCS(coresInHurry)
	start := a.choices.add
	a.state.Failure, a.state.Outcome = nil, view.Outcome{}
	switch c := request.(type) {
	case view.Quit:
		a.quit()
		return
	case view.Dismiss:
		a.show(false)
		return
	case view.Act:
		if slices.ContainsFunc(a.state.Pending, is(request)) {
			return
		}
		a.state.Pending = append(slices.Clip(a.state.Pending), c)
		if c.Kind == report.StopAll {
			start = a.aside.Go // an emergency stop queues behind nothing
		} else if c.Stops() {
			start = a.stops.add
		}
	case view.ShowPreview, view.EditConfig, view.ShowAgent, view.OpenURL, view.Copy, view.StartAgain, view.ConnectAgents:
		start = a.aside.Go // another program may be slow to open
	}
	a.show(false)
	start(func() {
		withUsualTimers(func() {
			found, err := a.perform(request, by)
			a.loop.add(func() { a.finish(request, by, found, err) })
		})
	})
}

func is(request view.Request) func(view.Act) bool {
	return func(act view.Act) bool { return reflect.DeepEqual(act, request) }
}

// perform uses an engine of its own, so that it need not wait for a sweep. It returns what is there afterwards, if the
// request can have changed that.
func (a *App) perform(request view.Request, by string) (*survey, error) {
	switch c := request.(type) {
	case view.ShowPreview:
		return nil, a.platform.Preview.Show()
	case view.ShowAgent:
		return nil, front.Bring(c.Process, c.Pane)
	case view.OpenURL:
		return nil, desktop.Open(string(c))
	case view.Copy:
		return nil, desktop.Copy(string(c))
	case view.StartAgain:
		return nil, desktop.StartAgain(desktop.ReapBeside(a.Executable), c.Record)
	case view.EditConfig:
		path, err := config.EnsureTemplate(a.Paths)
		if err != nil {
			return nil, err
		}
		return nil, a.platform.Edit(path)
	case view.ConnectAgents:
		return nil, desktop.InTerminal(desktop.ReapBeside(a.Executable), "connect")
	case view.AllowNotices:
		return nil, a.platform.AllowNotices()
	case view.SetLogin:
		defer a.refreshLogin()
		return nil, a.platform.Login.Set(bool(c))
	}
	e, err := engine.Open("")
	if err != nil {
		return nil, err
	}
	defer e.Close() //nolint:errcheck // every write has been committed
	e.AvoidPrompts()
	var outcome view.Outcome
	if action, isAction := request.(view.Act); isAction {
		outcome, err = act(e, action, by)
	} else {
		err = change(e, request)
	}
	found := (&surveyor{engine: e}).survey(look | exact)
	found.outcome = outcome
	return &found, err
}

func act(e *engine.Engine, action view.Act, by string) (view.Outcome, error) {
	done, err := e.Act(report.Action(action), by)
	if err != nil {
		return view.Outcome{}, err
	}
	outcome := view.OutcomeOf(action.Kind, done)
	if report.Survivors(done.Stopped) > 0 {
		return view.Outcome{}, errors.New(outcome.Text)
	}
	return outcome, nil
}

func change(e *engine.Engine, request view.Request) error {
	switch c := request.(type) {
	case view.Pause:
		return e.SetPause(c.From(time.Now()))
	case view.SetAutomation:
		return config.SetAutomation(e.Paths, verdict.Automation(c))
	case view.SetSwitch:
		return config.SetSwitch(e.Paths, c.Switch, c.On)
	case view.Unwhitelist:
		return config.Unwhitelist(e.Paths, settings.Entry{Pattern: c.Pattern, Project: c.Project})
	default:
		return fmt.Errorf("the app cannot carry out a %T", request)
	}
}

func (a *App) finish(request view.Request, by string, found *survey, err error) {
	a.state.Pending = slices.DeleteFunc(slices.Clone(a.state.Pending), is(request))
	// It is no failure if the target has ended by itself.
	if err != nil && !errors.Is(err, report.ErrEnded) {
		log.Print(view.Sentence(err, a.Paths.Home))
		a.state.Failure = err
		if by == ByNotification {
			a.notices.add(func() { _ = a.announcer.Post(view.Failed(err, a.Paths.Home)) }) // the menu says it too
		}
	}
	if found != nil {
		a.state.Outcome = found.outcome
		if by == ByNotification && found.outcome.Text != "" {
			a.notices.add(func() { _ = a.announcer.Post(found.outcome.Notice()) }) // the menu says it too
		}
		// The request's engine has named no places, and a row whose name changed would be made anew.
		if found.report != nil && a.state.Report != nil {
			found.report.Places = a.state.Report.Places
		}
		a.adopt(*found)
		a.want(look | exact)             // for the jobs and the notices, which follow the sweeps' own engine
		a.sweeps.add(debug.FreeOSMemory) // that of the request's engine
	}
	a.show(false)
}

// refreshLogin asks the system about the login item. That can start another program, so no sweep does it.
func (a *App) refreshLogin() { a.choices.add(func() { _, _ = a.readLogin() }) }

func (a *App) readLogin() (control.LoginItem, error) {
	state, err := a.platform.Login.State()
	a.loop.add(func() {
		a.state.AtLogin, a.state.LoginNeedsApproval = state == control.LoginOn, state == control.LoginNeedsApproval
		a.show(false)
	})
	return state, err
}
