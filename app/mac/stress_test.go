//go:build gnustep

package mac

import (
	"runtime"
	"sync"
	"testing"
	"time"

	"github.com/progrium/darwinkit/objc"
)

// scribble grows the stack, and fills it with what is no pointer.
//
//go:noinline
func scribble(frames int) byte {
	var filler [200]byte
	for i := range filler {
		filler[i] = 0xff
	}
	if frames == 0 {
		return 0
	}
	return scribble(frames-1) + filler[frames%len(filler)]
}

// Without the flag in scripts/darwinkit-flag on this package too, libffi is left pointing into a stack that the collector
// has shrunk, and that another goroutine has taken over.
func TestCallsSurviveStacksThatMove(t *testing.T) {
	go func() {
		for t.Context().Err() == nil {
			runtime.GC()
		}
	}()
	var number objc.Object
	objc.WithAutoreleasePool(func() {
		number = objc.Call[objc.Object](objc.GetClass("NSNumber"), objc.Sel("numberWithLong:"), 123456).Retain()
	})
	value := objc.Sel("longValue")
	for end := time.Now().Add(5 * time.Second); time.Now().Before(end); {
		var calls sync.WaitGroup
		for i := range 32 {
			calls.Go(func() {
				scribble(8 * i)
				for range 200 {
					if got := objc.Call[int](number, value); got != 123456 {
						t.Errorf("got %d", got)
					}
				}
			})
		}
		calls.Wait()
	}
}
