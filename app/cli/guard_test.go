package cli

import (
	"strconv"
	"strings"
	"testing"
	"time"
)

func TestSizesAreReadAsPeopleTypeThem(t *testing.T) {
	for given, want := range map[string]uint64{
		"512M": 512 << 20, "512mb": 512 << 20, " 1.5 GiB ": 3 << 29, "4Gi": 4 << 30, "64k": 64 << 10, "1T": 1 << 40,
		"": 0, "512": 0, "0M": 0, "-1G": 0, "G": 0, "1.2.3G": 0, "1e3M": 0, "5 apples": 0, "99999999999T": 0,
	} {
		if got, err := parseSize(given); got != want || (err == nil) != (want > 0) {
			t.Errorf("%q: got %d, %v", given, got, err)
		}
	}
}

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

func FuzzParseSize(f *testing.F) {
	f.Add("1.5 GiB")
	f.Fuzz(func(t *testing.T, given string) {
		size, err := parseSize(given)
		if err != nil {
			return
		}
		if again, err := parseSize(strconv.FormatFloat(float64(size)/1024, 'f', -1, 64) + "K"); size == 0 || again != size {
			t.Errorf("%q is %d, which reads back as %d, %v", given, size, again, err)
		}
	})
}
