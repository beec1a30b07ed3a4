//go:build (darwin && cgo) || gnustep

package mac

import (
	"fmt"
	"runtime"
	"strings"
	"sync/atomic"

	"github.com/progrium/darwinkit/dispatch"
	"github.com/progrium/darwinkit/macos/appkit"
	"github.com/progrium/darwinkit/macos/foundation"
	"github.com/progrium/darwinkit/objc"
)

// StayAwake holds off App Nap, which would delay sweeps, for as long as the app runs. The Mac itself may still sleep.
func StayAwake() {
	objc.WithAutoreleasePool(func() {
		const options = foundation.ActivityUserInitiatedAllowingIdleSystemSleep
		foundation.ProcessInfo_ProcessInfo().BeginActivityWithOptionsReason(options, "Watching for what agents leave running").Retain()
	})
}

// inBundle reports whether the app runs from its bundle. Outside one, UserNotifications throws an exception.
func inBundle() bool {
	bundle := foundation.Bundle_MainBundle()
	return !bundle.IsNil() && bundle.BundleIdentifier() != "" && strings.HasSuffix(bundle.BundlePath(), ".app")
}

// onMainThread queues work for AppKit's thread, and does not wait for it.
func onMainThread(work func()) {
	dispatch.MainQueue().DispatchAsync(func() { objc.WithAutoreleasePool(work) })
}

// methods are Go functions by selector. Each takes the receiver and then the arguments.
type methods map[string]any

var classes atomic.Int32

// newObject returns the one instance of a new class. It is never released, as delegates and targets are held weakly.
func newObject(implemented methods) objc.Object {
	return ask[objc.Object](newClass("NSObject", implemented), newInstance)
}

func newClass(parent string, implemented methods) objc.Class {
	class := objc.AllocateClass(objc.GetClass(parent), fmt.Sprint("AgentReaperObject", classes.Add(1)), 0)
	for selector, function := range implemented {
		objc.AddMethod(class, objc.Sel(selector), function)
	}
	objc.RegisterClass(class)
	return class
}

// errorOf turns an NSError, or nil, into an error.
func errorOf(object objc.Object) error {
	if object.IsNil() {
		return nil
	}
	failure := foundation.ErrorFrom(object.Ptr())
	return fmt.Errorf("%s (%s %d)", strings.TrimSuffix(failure.LocalizedDescription(), "."), failure.Domain(), failure.Code())
}

// alignments returns two values of NSTextAlignment, which Apple silicon numbers the other way round.
func alignments() (right, centre appkit.TextAlignment) {
	if runtime.GOOS == "darwin" && runtime.GOARCH == "arm64" {
		return 2, 1
	}
	return 1, 2
}
