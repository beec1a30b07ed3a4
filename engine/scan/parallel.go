package scan

import (
	"runtime"
	"sync"
	"sync/atomic"
)

// itemsPerWorker is how much work repays waking another thread.
const itemsPerWorker = 64

// inParallel calls do for every item, on a few cores if there are enough items.
func inParallel[T any](items []T, do func(T)) {
	eachInParallel(len(items), func(i int) { do(items[i]) })
}

func eachInParallel(count int, do func(index int)) {
	var next atomic.Int64
	work := func() {
		for i := int(next.Add(1)) - 1; i < count; i = int(next.Add(1)) - 1 {
			do(i)
		}
	}
	var others sync.WaitGroup
	for range min(runtime.GOMAXPROCS(0), 4, 1+count/itemsPerWorker) - 1 {
		others.Go(work)
	}
	work()
	others.Wait()
}
