//go:build maclike

package watch

import (
	"context"
	"time"
)

// Forks stands in for macOS's event in the Mac-like test build. Linux has none, so it ticks whether or not there was a fork.
func Forks(ctx context.Context, _ int, ticks chan<- struct{}) error {
	go func() {
		for ctx.Err() == nil {
			time.Sleep(10 * time.Millisecond)
			trySend(ticks, struct{}{})
		}
	}()
	return nil
}
