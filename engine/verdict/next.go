package verdict

// Next is what will happen to a finding if nobody acts. The engine settles it, and surfaces only put it into words.
type Next string

// All that can happen next.
const (
	// LeftAlone is for what is protected.
	LeftAlone Next = "left-alone"
	// ReapedNextSweep and ReapedLater happen unasked, the second once the finding's ReadyIn has passed.
	ReapedNextSweep Next = "reaped-next-sweep"
	ReapedLater     Next = "reaped-later"
	// Paused and Held would be reaped unasked, but for a pause, or for a problem that the report names.
	Paused Next = "paused"
	Held   Next = "held"
	// WaitsForYou is offered to the user now, and OfferedLater once the finding's ReadyIn has passed.
	WaitsForYou  Next = "waits-for-you"
	OfferedLater Next = "offered-later"
)

// Unasked reports whether a sweep will stop the finding without asking.
func (n Next) Unasked() bool { return n == ReapedNextSweep || n == ReapedLater }
