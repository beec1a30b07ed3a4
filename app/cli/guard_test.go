package cli

import (
	"strings"
	"testing"
	"time"
)

func TestATimeLimitWithNoUnitIsInSeconds(t *testing.T) {
	for given, want := range map[string]time.Duration{"90": 90 * time.Second, ".5": time.Second / 2, "2 min": 2 * time.Minute, "0s": 0, "": 0} {
		if got, err := parseTimeLimit(given); got != want || (err == nil) != (want > 0) {
			t.Errorf("%q: got %v, %v", given, got, err)
		}
	}
}

func TestWrongNumbersAreExplained(t *testing.T) {
	for flag, want := range map[string]string{
		"--grace-ms=2s": "whole number of milliseconds", "--grace-ms=-1": "whole number of milliseconds",
		"--watch-pid=": "number of a process", "--watch-pid=node": "number of a process",
	} {
		if err := guardCommand().ParseFlags([]string{flag}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", flag, err)
		}
	}
}
