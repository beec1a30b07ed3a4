//go:build (darwin && cgo) || gnustep

package mac

import (
	"errors"
	"log"
	"strings"
	"sync"
	"sync/atomic"
	"time"
	"unsafe"

	"github.com/progrium/darwinkit/macos/foundation"
	"github.com/progrium/darwinkit/objc"

	"agentreaper/app/notify"
	"agentreaper/app/view"
)

// The values of UserNotifications.
const (
	authorizeSounds, authorizeAlerts uint = 1 << 1, 1 << 2 // UNAuthorizationOptions

	statusNotDetermined, statusDenied = 0, 1 // UNAuthorizationStatus; the others all deliver

	actionNeedsUnlock, actionDestructive, actionForeground uint = 1 << 0, 1 << 1, 1 << 2 // UNNotificationActionOptions

	presentSound, presentInList, presentBanner uint = 1 << 1, 1 << 3, 1 << 4 // UNNotificationPresentationOptions

	levelPassive uint = 0 // UNNotificationInterruptionLevel

	defaultAction = "com.apple.UNNotificationDefaultActionIdentifier"
)

const (
	// buttonPrefix tells the app's actions from the system's.
	buttonPrefix = "button:"
	// patience is how long the system may take to answer. Two waits fit in that of a `reap` command.
	patience = 2 * time.Second
)

var (
	errNotAllowed = errors.New("notifications are not allowed")
	errNoAnswer   = errors.New("the notification centre did not answer")
)

// notifier posts through UserNotifications.
type notifier struct {
	center  objc.Object
	decided func()
	// refused says that the question went unanswered, or that the system would not ask it, as is reported of ad hoc
	// signatures. The older way to notify is no help then: macOS drops such a notice, and reports success.
	refused atomic.Bool
	asking  sync.Once

	// mu allows one call at a time to wait for the system.
	mu         sync.Mutex
	categories map[string]objc.Object
	settings   completion[int]
	added      completion[error]
}

// NewNotifier returns the system's notifications, or fallback where they cannot be used. It is to be called before the
// app has launched, or a click that launched it is lost. answered is called on any thread, and so is decided, when the
// question about permission has ended.
func NewNotifier(answered func(notify.Answer), decided func(), fallback notify.Notifier) notify.Notifier {
	chosen := fallback
	objc.WithAutoreleasePool(func() {
		if !inBundle() || !notifications.available() {
			return
		}
		n := &notifier{
			center: obtain(currentCenter).Retain(), decided: decided, categories: map[string]objc.Object{},
			settings: newCompletion(func(settings objc.Object) int { return ask[int](settings, authorizationStatus) }),
			added:    newCompletion(errorOf),
		}
		tell(n.center, setCenterDelegate, newCenterDelegate(answered))
		chosen = n
	})
	return chosen
}

func newCenterDelegate(answered func(notify.Answer)) objc.Object {
	return newObject(methods{
		"userNotificationCenter:didReceiveNotificationResponse:withCompletionHandler:": func(_, _, response objc.Object, done unsafe.Pointer) {
			expectFalseReopen(sameClick) // the notice decides what opens
			request := ask[objc.Object](ask[objc.Object](response, responseNotification), notificationRequest)
			id, action := ask[string](request, requestIdentifier), ask[string](response, responseAction)
			if label, isButton := strings.CutPrefix(action, buttonPrefix); isButton {
				answered(notify.Answer{Notice: id, Button: label})
			} else if action == defaultAction {
				answered(notify.Answer{Notice: id})
			}
			objc.CallBlock[objc.Void](objc.BlockFrom(done))
		},
		// Without this, nothing is shown while the preview is in front.
		"userNotificationCenter:willPresentNotification:withCompletionHandler:": func(_, _, _ objc.Object, done unsafe.Pointer) {
			objc.CallBlock[objc.Void](objc.BlockFrom(done), presentSound|presentInList|presentBanner)
		},
	})
}

// Post shows a notice. The first one makes the system ask for permission, and fails until that is given.
func (n *notifier) Post(notice view.Notice) (err error) {
	// Categories are registered asynchronously. Waiting for the settings lets that finish before the notice is added.
	category := n.categoryOf(notice.Buttons)
	switch n.Permission() {
	case notify.Granted:
	case notify.Undecided:
		n.askPermission()
		return errNotAllowed
	case notify.Denied:
		return errNotAllowed
	default:
		return errNoAnswer
	}
	n.exclusively(func() {
		content := obtain(newContent).Autorelease()
		tell(content, setTitle, strings.ToValidUTF8(notice.Title, "\uFFFD"))
		tell(content, setBody, strings.ToValidUTF8(notice.Body, "\uFFFD"))
		tell(content, setCategory, category)
		if notice.Sounds {
			tell(content, setSound, obtain(defaultSound))
		}
		if notice.Quiet {
			tell(content, setInterruptionLevel, levelPassive)
		}
		request := obtain(newRequest, notice.ID, content, objc.Object{})
		var answered bool
		err, answered = n.added.await(func(done objc.Block) { tell(n.center, addRequest, request, done) })
		if !answered {
			err = errNoAnswer
		}
	})
	return err
}

// Withdraw takes back a notice.
func (n *notifier) Withdraw(id string) {
	objc.WithAutoreleasePool(func() { tell(n.center, removeDelivered, []string{id}) })
}

// Permission is what the user has chosen in System Settings.
func (n *notifier) Permission() (permission notify.Permission) {
	n.exclusively(func() {
		switch status, answered := n.settings.await(func(done objc.Block) { tell(n.center, getSettings, done) }); {
		case !answered:
			permission = notify.Unavailable
		case status == statusDenied, status == statusNotDetermined && n.refused.Load():
			permission = notify.Denied
		case status == statusNotDetermined:
			permission = notify.Undecided
		default:
			permission = notify.Granted
		}
	})
	return permission
}

// askPermission does not wait, since the user may take days.
func (n *notifier) askPermission() {
	n.asking.Do(func() {
		objc.WithAutoreleasePool(func() {
			tell(n.center, requestAuthorization, authorizeSounds|authorizeAlerts, objc.CreateGlobalBlock(func(_ bool, failure objc.Object) {
				if err := errorOf(failure); err != nil {
					log.Printf("no permission for notifications: %v", err)
					n.refused.Store(true)
				}
				n.decided()
			}))
		})
	})
}

// NotificationSettings is the address of the app's page in System Settings.
func NotificationSettings() (address string) {
	objc.WithAutoreleasePool(func() {
		address = "x-apple.systempreferences:com.apple.Notifications-Settings.extension?id=" + foundation.Bundle_MainBundle().BundleIdentifier()
	})
	return address
}

// categoryOf returns the name of the category that has these buttons, and registers it the first time.
func (n *notifier) categoryOf(buttons []view.Button) (name string) {
	for _, button := range buttons {
		name += buttonPrefix + button.Label
	}
	n.exclusively(func() {
		if _, known := n.categories[name]; known || name == "" {
			return
		}
		var actions []objc.Object
		for _, button := range buttons {
			actions = append(actions, obtain(newAction, buttonPrefix+button.Label, button.Label, optionsOf(button.Request)))
		}
		n.categories[name] = obtain(newCategory, name, actions, []string{}, uint(0)).Retain()
		var all []objc.IObject
		for _, category := range n.categories {
			all = append(all, category)
		}
		tell(n.center, setCategories, foundation.SetClass.SetWithArray(all))
	})
	return name
}

// optionsOf keeps every button from working on a locked screen.
func optionsOf(request view.Request) uint {
	if act, isAct := request.(view.Act); isAct && act.Stops() {
		return actionNeedsUnlock | actionDestructive
	}
	if request == (view.ShowPreview{}) {
		return actionNeedsUnlock | actionForeground
	}
	return actionNeedsUnlock
}

func (n *notifier) exclusively(work func()) {
	n.mu.Lock()
	defer n.mu.Unlock()
	objc.WithAutoreleasePool(work)
}

// completion is a completion handler that takes one object. It is made once and never freed, because darwinkit reads
// freed memory when it disposes of a block.
type completion[T any] struct {
	block   objc.Block
	results chan T
}

func newCompletion[T any](read func(objc.Object) T) completion[T] {
	results := make(chan T, 1)
	return completion[T]{results: results, block: objc.CreateGlobalBlock(func(object objc.Object) {
		select {
		case results <- read(object):
		default:
		}
	})}
}

func (c completion[T]) await(call func(done objc.Block)) (result T, answered bool) {
	select {
	case <-c.results: // the answer to a call that gave up waiting
	default:
	}
	call(c.block)
	select {
	case result = <-c.results:
		return result, true
	case <-time.After(patience):
		return result, false
	}
}
