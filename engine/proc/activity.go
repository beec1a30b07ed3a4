package proc

import "time"

// Activity is a cheap reading of how lively one process is. It holds counts and times, and nothing of what was written.
type Activity struct {
	At      Moment
	Stopped bool
	CPU     time.Duration // used since it started

	// Written is the bytes that it has written anywhere, if the system has Counted them. Only Linux does.
	Written uint64
	Counted bool

	// Output and Input are when its terminal was last written and read, or zero if it draws on none. The system
	// renews each stamp at most once in every Grain.
	Output, Input time.Time
	Grain         time.Duration
}
