//go:build gnustep

package mac

import (
	"runtime"
	"sync"
	"testing"

	"github.com/progrium/darwinkit/objc"
)

// deepen makes a call with the stack partly used, so that in some goroutines it has to grow during the call.
func deepen(frames int, call func()) {
	var filler [64]byte
	if frames == 0 {
		call()
	} else {
		deepen(frames-1, call)
	}
	runtime.KeepAlive(&filler)
}

// Without the flag in scripts/darwinkit-flag on this package too, libffi is left pointing into a stack that has moved.
func TestCallsSurviveStacksThatMove(t *testing.T) {
	go func() {
		for t.Context().Err() == nil {
			runtime.GC()
		}
	}()
	class := objc.GetClass("NSNumber")
	for round := range 400 {
		var calls sync.WaitGroup
		for i := range 16 {
			calls.Go(func() {
				objc.WithAutoreleasePool(func() {
					deepen((round+i)%97, func() {
						number := objc.Call[objc.Object](class, objc.Sel("numberWithLong:"), round)
						if got := objc.Call[int](number, objc.Sel("longValue")); got != round {
							t.Errorf("got %d, want %d", got, round)
						}
					})
				})
			})
		}
		calls.Wait()
	}
}
