package proc

import (
	"strings"
	"time"
)

// CPUGrain is how far a reading of CPU time can be off.
const CPUGrain = 10 * time.Millisecond

// CPUPercent is the share of one core that was used over a span of time. A total of CPU time falls when a process
// leaves a tree, and that counts as no use.
func CPUPercent(used, span time.Duration) float64 {
	return 100 * max(used, 0).Seconds() / span.Seconds()
}

// IsUnder reports whether path is folder, or lies below it.
func IsUnder(path, folder string) bool {
	rest, ok := strings.CutPrefix(path, strings.TrimSuffix(folder, "/"))
	return ok && path != "" && (rest == "" || rest[0] == '/')
}
