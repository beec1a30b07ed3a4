package live

import (
	"context"
	"sync"
)

// lane does jobs one at a time, in order. Adding one never waits, so that no lane can hold up another.
type lane struct {
	mu    sync.Mutex
	jobs  []func()
	ready chan struct{}
}

func newLane() *lane { return &lane{ready: make(chan struct{}, 1)} }

func (l *lane) add(job func()) {
	l.mu.Lock()
	l.jobs = append(l.jobs, job)
	l.mu.Unlock()
	select {
	case l.ready <- struct{}{}:
	default:
	}
}

// run returns when ctx is done, after the jobs that were added before then: a click just before Quit still counts.
func (l *lane) run(ctx context.Context) {
	for last := false; !last; {
		select {
		case <-l.ready:
		case <-ctx.Done():
			last = true
		}
		l.mu.Lock()
		jobs := l.jobs
		l.jobs = nil
		l.mu.Unlock()
		for _, job := range jobs {
			job()
		}
	}
}
