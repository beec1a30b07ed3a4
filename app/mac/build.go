// Package mac is the app's native side on macOS: the preview window, notifications with buttons and the Login Item. It
// also builds on Linux against GNUstep, under the tag gnustep, which is how it is tested.
package mac

import (
	"errors"
	"runtime/debug"
	"slices"
)

// darwinkitFlag keeps on the heap a slice that libffi points into. Without it, calls crash when a stack moves. It
// has to cover every package, because objc.Call is generic, and so is compiled into each package that calls it.
const darwinkitFlag = "all=-d=variablemakehash=qn"

// CheckBuild says why this program must not call AppKit, if it must not.
func CheckBuild() error {
	build, _ := debug.ReadBuildInfo()
	return checkBuild(build)
}

func checkBuild(build *debug.BuildInfo) error {
	if build != nil && slices.Contains(build.Settings, debug.BuildSetting{Key: "-gcflags", Value: darwinkitFlag}) {
		return nil
	}
	return errors.New("this build would crash: build it with `make`, or with -gcflags=" + darwinkitFlag + " as the last -gcflags")
}
