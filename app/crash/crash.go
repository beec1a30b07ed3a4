// Package crash keeps the report of the app's last crash, without secrets.
package crash

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"agentreaper/engine/files"
	"agentreaper/engine/mask"
	"agentreaper/engine/words"
)

// maxBytes is enough for the goroutine that crashed, which comes first, and many others.
const maxBytes = 64 << 10

// File is where the report is kept in the data folder.
func File(folder string) string { return filepath.Join(folder, "crash.log") }

// Save replaces the kept report. It reads to the end, which comes only once the crashed program has gone.
func Save(folder string, report io.Reader) error {
	text, readErr := io.ReadAll(io.LimitReader(report, maxBytes))
	_, _ = io.Copy(io.Discard, report)
	var masked strings.Builder
	for line := range strings.Lines(string(text)) {
		// A line that was cut short could end in half a secret, which no longer looks like one.
		if line, whole := strings.CutSuffix(line, "\n"); whole {
			masked.WriteString(words.Clean(mask.Text(strings.ReplaceAll(line, "\t", "    "))) + "\n")
		}
	}
	return errors.Join(readErr, os.MkdirAll(folder, 0o700), files.Replace(File(folder), []byte(masked.String())))
}

// Last returns the time of the last crash and the first line of its report. The time is zero if none is kept.
func Last(folder string) (at time.Time, cause string) {
	info, statErr := os.Stat(File(folder))
	text, readErr := os.ReadFile(File(folder))
	if statErr != nil || readErr != nil {
		return time.Time{}, ""
	}
	cause, _, _ = strings.Cut(strings.TrimSpace(string(text)), "\n")
	return info.ModTime(), cause
}
