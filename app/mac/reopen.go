//go:build (darwin && cgo) || gnustep

package mac

import (
	"sync/atomic"
	"time"

	"github.com/progrium/darwinkit/objc"
)

// The codes of the Apple event, and of its parameter that asks for the app to come to the front.
const (
	coreEventClass    uint32 = 0x61657674 // 'aevt'
	reopenApplication uint32 = 0x72617070 // 'rapp'
	keyToFront        uint32 = 0x66726e74 // 'frnt'
)

const (
	// sameClick is how far apart the two reports of one click on a notification may come, in either order.
	sameClick = 500 * time.Millisecond
	// afterWake covers the event that macOS 26 sends by itself, 2 to 4 s after a wake. Nothing in that event tells it from
	// a launch: its parameter 'aapd' is on all that Launch Services delivers.
	afterWake = 8 * time.Second
)

// notLaunchesUntil is when the event next means that the user has launched the app.
var notLaunchesUntil atomic.Pointer[time.Time]

func expectFalseReopen(within time.Duration) {
	until := time.Now().Add(within)
	if earlier := notLaunchesUntil.Load(); earlier == nil || earlier.Before(until) {
		notLaunchesUntil.Store(&until)
	}
}

// OnReopen has reopened called, on any thread, when the user launches the running app again. The Apple event is
// taken directly, because systray owns the delegate that would be told. It is to be called once the app has launched,
// since AppKit installs its own handler while it does.
func OnReopen(reopened func()) {
	const handle, woke = "handleReopen:withReplyEvent:", "didWake:"
	onMainThread(func() {
		if !reopening.available() {
			return
		}
		handler := newObject(methods{
			woke: func(_, _ objc.Object) { expectFalseReopen(afterWake) },
			handle: func(_, event, _ objc.Object) {
				if toFront := ask[objc.Object](event, eventParameter, keyToFront); !toFront.IsNil() && !succeeds(toFront, booleanValue) {
					return
				}
				arrived := time.Now()
				time.AfterFunc(sameClick, func() {
					if until := notLaunchesUntil.Load(); until == nil || until.Before(arrived) {
						reopened()
					}
				})
			},
		})
		tell(obtain(sharedEventManager), setEventHandler, handler, objc.Sel(handle), coreEventClass, reopenApplication)
		center := ask[objc.Object](obtain(sharedWorkspace), workspaceCenter)
		for _, name := range []string{"NSWorkspaceDidWakeNotification", "NSWorkspaceScreensDidWakeNotification"} {
			tell(center, addObserver, handler, objc.Sel(woke), name, objc.Object{})
		}
	})
}
