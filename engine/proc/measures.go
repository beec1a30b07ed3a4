package proc

import (
	"runtime"
	"strings"
	"time"

	"golang.org/x/text/unicode/norm"
)

// CPUGrain is how far a reading of CPU time can be off.
const CPUGrain = 10 * time.Millisecond

// CPUPercent is the share of one core that was used over a span of time. A total of CPU time falls when a process
// leaves a tree, and that counts as no use.
func CPUPercent(used, span time.Duration) float64 {
	return 100 * max(used, 0).Seconds() / span.Seconds()
}

// IsUnder reports whether path is folder, or lies below it.
func IsUnder(path, folder string) bool { return isUnder(path, folder, runtime.GOOS == "darwin") }

// isUnder can ignore letter case and how accents are composed, as a Mac's disk does.
func isUnder(path, folder string, anySpelling bool) bool {
	if anySpelling {
		path, folder = strings.ToLower(norm.NFC.String(path)), strings.ToLower(norm.NFC.String(folder))
	}
	rest, ok := strings.CutPrefix(path, strings.TrimSuffix(folder, "/"))
	return ok && path != "" && (rest == "" || rest[0] == '/')
}
