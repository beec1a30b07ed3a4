//go:build gnustep

package mac

import (
	"errors"
	"reflect"
	"runtime"
	"sync/atomic"
	"testing"
	"time"

	"agentreaper/app/control"
	"agentreaper/app/notify"
	"agentreaper/app/view"
	"agentreaper/engine/report"
)

// The values of UNAuthorizationStatus.
const notDetermined, denied, authorized = 0, 1, 2

var approval = view.Notice{
	ID: "approval-1", Title: "Reap vite · shop?", Body: "Left running.\n3 processes",
	Buttons: []view.Button{{Label: "Reap Now", Request: view.Act{Kind: report.Reap}}, {Label: "Whitelist", Request: view.Act{Kind: report.Whitelist}}},
}

// plain stands in for the fallback, and counts what it is given.
type plain struct {
	notify.Notifier
	posted int
}

func (p *plain) Post(view.Notice) error { p.posted++; return nil }

func same[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func post(t *testing.T, n notify.Notifier, notice view.Notice, want error) {
	t.Helper()
	err := n.Post(notice)
	// A busy machine can outlast the notifier's patience.
	for deadline := time.Now().Add(timeout); errors.Is(err, errNoAnswer) && !errors.Is(want, errNoAnswer) && time.Now().Before(deadline); {
		err = n.Post(notice)
	}
	if !errors.Is(err, want) {
		t.Fatalf("posting %s: got %v, want %v", notice.ID, err, want)
	}
}

func TestThisBuildMayStart(t *testing.T) {
	if err := CheckBuild(); err != nil {
		t.Error(err)
	}
}

func TestAMissingMessageSwitchesOffOnlyItsFeature(t *testing.T) {
	pretend(t, map[string]int{"bundled": 1})
	whole := messages
	defer func() { messages = whole }()
	fallback, agent := &plain{}, &launchAgent{}

	messages[setBody].method = "-setBoddy:"
	same(t, "the notifier falls back", NewNotifier(nil, func() {}, fallback) == fallback, true)
	same(t, "the Login Item falls back", NewLoginItem(agent) == agent, false)
	messages[mainAppService].method = "+mainApp"
	same(t, "the Login Item falls back", NewLoginItem(agent) == agent, true)
	messages[setDataCell].class = "NSNoSuchClass"
	same(t, "the window is refused", NewWindow(nil, nil).Show() != nil, true)
}

func TestNothingIsTouchedOutsideABundle(t *testing.T) {
	fallback, agent := &plain{}, &launchAgent{}
	same(t, "the notifier falls back", NewNotifier(nil, func() {}, fallback) == fallback, true)
	same(t, "the Login Item falls back", NewLoginItem(agent) == agent, true)
}

func TestNoticesArePostedReplacedAndWithdrawn(t *testing.T) {
	pretend(t, map[string]int{"bundled": 1, "authorization": authorized})
	n := NewNotifier(nil, func() {}, &plain{})
	post(t, n, approval, nil)
	post(t, n, view.Notice{ID: "welcome", Buttons: []view.Button{{Label: "Preview", Request: view.ShowPreview{}}}}, nil)
	post(t, n, view.Notice{ID: "reaped", Title: "Reaped 1 process", Quiet: true}, nil)
	runtime.GC()
	post(t, n, view.Notice{ID: "reaped", Title: "Reaped \xff", Quiet: true}, nil)

	seen := recorded()
	shown := seen.Delivered[approval.ID]
	same(t, "the approval", shown, shownNotice{approval.Title, approval.Body, shown.Category, 1, ""})
	same(t, "its buttons", seen.Categories[shown.Category], []shownAction{{"button:Reap Now", "Reap Now", 1 | 2}, {"button:Whitelist", "Whitelist", 1}})
	same(t, "the welcome's button", seen.Categories[seen.Delivered["welcome"].Category], []shownAction{{"button:Preview", "Preview", 1 | 4}})
	same(t, "the quiet notice", seen.Delivered["reaped"], shownNotice{Title: "Reaped \uFFFD", Level: 0})
	same(t, "how it is presented over the preview", seen.Presented, 2|8|16)

	n.Withdraw(approval.ID)
	_, still := recorded().Delivered[approval.ID]
	same(t, "the approval is still shown", still, false)
	same(t, "the notices left", len(recorded().Delivered), 2)

	post(t, n, view.Notice{ID: "agent-1", Sounds: true}, nil)
	same(t, "the sound", recorded().Delivered["agent-1"].Sound, "default")
	same(t, "where they are allowed", NotificationSettings(), "x-apple.systempreferences:com.apple.Notifications-Settings.extension?id=local.agent-reaper")

	doubles("set:to:", "refuse", 1)
	same(t, "a refused notice fails", n.Post(approval) != nil, true)
	doubles("set:to:", "silent", 1)
	post(t, n, approval, errNoAnswer)
}

func TestClicksAreAnswersAndDismissingIsNone(t *testing.T) {
	pretend(t, map[string]int{"bundled": 1})
	answers := make(chan notify.Answer, 10)
	NewNotifier(func(answer notify.Answer) { answers <- answer }, nil, &plain{})
	for i, test := range []struct {
		action string
		want   []notify.Answer
	}{
		{"com.apple.UNNotificationDismissActionIdentifier", nil},
		{"button:Reap Now", []notify.Answer{{Notice: "approval-1", Button: "Reap Now"}}},
		{"button:Whitelist", []notify.Answer{{Notice: "approval-1", Button: "Whitelist"}}},
		{"com.apple.UNNotificationDefaultActionIdentifier", []notify.Answer{{Notice: "approval-1"}}},
	} {
		runtime.GC()
		doubles("respondTo:with:", "approval-1", test.action)
		expect(t, "the responses completed", i+1, func() int { return recorded().Completed })
		var got []notify.Answer
		for len(answers) > 0 {
			got = append(got, <-answers)
		}
		same(t, test.action, got, test.want)
	}
}

func TestPermissionIsAskedOnceAndADenialIsRespected(t *testing.T) {
	for _, test := range []struct {
		outcome    int
		permission notify.Permission
		err        error
	}{
		{authorized, notify.Granted, nil},
		{denied, notify.Denied, errNotAllowed},
		{notDetermined, notify.Denied, errNotAllowed},
	} {
		t.Run(string(test.permission), func(t *testing.T) {
			pretend(t, map[string]int{"bundled": 1})
			fallback, decided := &plain{}, 0
			n := NewNotifier(nil, func() { decided++ }, fallback)
			post(t, n, approval, errNotAllowed)
			post(t, n, approval, errNotAllowed)
			doubles("endPermissionRequest:", test.outcome)
			post(t, n, approval, test.err)
			same(t, "the permission", n.Permission(), test.permission)
			same(t, "the plain notices", fallback.posted, 0)
			same(t, "the times that the app was told", decided, 1)
			same(t, "the requests, and their options", [2]int{recorded().Asked, recorded().AskedFor}, [2]int{1, 2 | 4})
		})
	}
}

type launchAgent struct{ on bool }

func (a *launchAgent) Set(on bool) error { a.on = on; return nil }

func (a *launchAgent) State() (control.LoginItem, error) {
	if a.on {
		return control.LoginOn, nil
	}
	return control.LoginOff, nil
}

func TestOpenAtLogin(t *testing.T) {
	const notRegistered, enabled, requiresApproval, notFound = 0, 1, 2, 3
	type system struct {
		service int
		agent   bool
	}
	for name, test := range map[string]struct {
		before, after system
		refuse        int
		on, fails     bool
		state         control.LoginItem
		opened        int
	}{
		"on":                     {before: system{notFound, false}, on: true, after: system{enabled, false}, state: control.LoginOn},
		"on again":               {before: system{enabled, false}, on: true, after: system{enabled, false}, state: control.LoginOn},
		"on replaces the agent":  {before: system{notRegistered, true}, on: true, after: system{enabled, false}, state: control.LoginOn},
		"on is refused":          {refuse: 1, on: true, after: system{notRegistered, true}, state: control.LoginOn},
		"on needs approval":      {before: system{requiresApproval, false}, on: true, after: system{requiresApproval, false}, state: control.LoginNeedsApproval, opened: 1},
		"off":                    {before: system{enabled, true}, state: control.LoginOff},
		"off with only an agent": {before: system{notFound, true}, after: system{notFound, false}, state: control.LoginOff},
		"off is refused":         {before: system{enabled, false}, refuse: 1, fails: true, after: system{enabled, false}, state: control.LoginOn},
	} {
		t.Run(name, func(t *testing.T) {
			pretend(t, map[string]int{"bundled": 1, "service": test.before.service, "refuse": test.refuse})
			agent := &launchAgent{test.before.agent}
			item := NewLoginItem(agent)
			same(t, "it fails", item.Set(test.on) != nil, test.fails)
			state, _ := item.State()
			same(t, "the state", state, test.state)
			same(t, "the system", system{recorded().Service, agent.on}, test.after)
			same(t, "System Settings opened", onScreen(t, recorded).SettingsOpened, test.opened)
		})
	}
}

func TestAppNapIsHeldOffButNotSleep(t *testing.T) {
	pretend(t, nil)
	StayAwake()
	same(t, "the activity's options", recorded().Activity, 0x00EFFFFF)
}

func TestOnlyTheUsersOwnLaunchReopens(t *testing.T) {
	pretend(t, map[string]int{"bundled": 1})
	NewNotifier(func(notify.Answer) {}, nil, &plain{})
	const byLaunchServices = 0x61617064 // 'aapd'
	var opened atomic.Int32
	OnReopen(func() { opened.Add(1) })
	reopen := func(keyword uint32, value int) { doubles("reopenWith:as:", int(keyword), value) }
	click := func() {
		before := recorded().Completed
		doubles("respondTo:with:", "agent-1", defaultAction)
		for recorded().Completed == before {
			time.Sleep(time.Millisecond)
		}
	}
	for _, test := range []struct {
		name   string
		happen func()
		want   int32
	}{
		{"a launch in the background", func() { reopen(keyToFront, 0) }, 0},
		{"a notification's click, told before", func() { click(); reopen(0, 0) }, 0},
		{"a notification's click, told after", func() { reopen(0, 0); click() }, 0},
		{"a launch", func() { reopen(byLaunchServices, 1) }, 1},
		{"a click in the Dock", func() { reopen(keyToFront, 1) }, 1},
		{"a wake", func() { doubles("wake"); reopen(byLaunchServices, 1) }, 0},
	} {
		opened.Store(0)
		inAppKit(t, test.happen)
		time.Sleep(3 * sameClick)
		expect(t, test.name, test.want, opened.Load)
	}
}
