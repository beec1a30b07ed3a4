package alarm

import (
	"slices"
	"time"
)

const (
	// Sample is the least time between two readings that can show growth.
	Sample = time.Second
	// An alarm outlasts the last growth by twice the time that this growth took, within these bounds. So that of a slow
	// leak does not come and go, and that of a burst soon clears.
	shortestAlarm, longestAlarm = 5 * time.Second, 2 * time.Minute
	// justNow is how long growth counts as going on.
	justNow = 3 * Sample
	// What has gained no more than this part of a step stands still.
	stillPart = 16
)

// Mark is the largest size at which something that is past its limit has been seen. Times are awake times.
type Mark struct {
	Key
	Size uint64        `json:"size"`
	At   time.Duration `json:"at"`
	// Rises counts the times that it has grown since its alarm was raised, and Until is when that alarm clears.
	Rises int           `json:"rises,omitzero"`
	Until time.Duration `json:"until,omitzero"`
	// Rate is the last growth, in bytes a second.
	Rate uint64 `json:"rate,omitzero"`
}

// follow compares a size with its mark, and reports whether it is growing. It must pass its own peak by step, so that the
// ups and downs of a garbage collector are no growth. The first reading past a limit only sets the mark: a job that has
// loaded its data and is now steady is no runaway.
func (k *check) follow(key Key, size, step uint64) (mark Mark, growing bool) {
	now := k.Snapshot.Awake
	mark = Mark{Key: key, Size: size, At: now}
	if i := slices.IndexFunc(k.Marks, func(m Mark) bool { return m.Key == key }); i >= 0 {
		mark = k.Marks[i]
	}
	since := now - mark.At
	if since >= Sample && size >= mark.Size+step {
		if now >= mark.Until {
			mark.Rises = 0
		}
		mark = Mark{
			Key: key, Size: size, At: now, Rises: mark.Rises + 1,
			Until: now + min(max(2*since, shortestAlarm), longestAlarm), Rate: uint64(float64(size-mark.Size) / since.Seconds()),
		}
	}
	k.marks, growing = append(k.marks, mark), now < mark.Until && !mark.wasOneStep(now, size, step)
	switch {
	case !growing && since < Sample:
		k.Unsure = true
		k.lookAgain(Sample)
	case growing && key.Kind == Memory && now-mark.At < justNow:
		k.lookAgain(Sample)
	case growing:
		k.lookAgain(max(mark.Until-now, Sample))
	}
	return mark, growing
}

// wasOneStep reports whether it has stood still since its only rise. That rise may have been long over when it was seen,
// as when `reap` is run now and then with no app.
func (m Mark) wasOneStep(now time.Duration, size, step uint64) bool {
	return m.Rises == 1 && now-m.At >= shortestAlarm && size <= m.Size+step/stillPart
}

// keepsGrowing reports whether it has grown at two looks in a row, of which the second has only just been.
func (m Mark) keepsGrowing(now time.Duration) bool { return m.Rises >= 2 && now-m.At < justNow }
