package config

import (
	"regexp"
	"testing"
	"time"

	"pgregory.net/rapid"

	"agentreaper/engine/settings"
)

func TestParseDuration(t *testing.T) {
	for given, want := range map[string]time.Duration{
		"90s": 90 * time.Second, "1h30m": 90 * time.Minute, "1.5h": 90 * time.Minute, " 15 Min ": 15 * time.Minute,
		"2 hours": 2 * time.Hour, "1d": day, "1 day 2 hrs": 26 * time.Hour, "2w": 14 * day, "250ms": 250 * time.Millisecond,
	} {
		if got, err := ParseDuration(given); got != want || err != nil {
			t.Errorf("%q: %v, %v", given, got, err)
		}
	}
	for _, given := range []string{"", "15", "1h30", "-1s", "1,5h", "1 month", "1:30", "h", "1 000s", "99999999999d"} {
		if got, err := ParseDuration(given); err == nil {
			t.Errorf("%q was read as %v", given, got)
		}
	}
}

func FuzzParseDuration(f *testing.F) {
	f.Add("1h 30 min")
	f.Fuzz(func(t *testing.T, given string) {
		d, err := ParseDuration(given)
		if err != nil {
			return
		}
		if again, err := ParseDuration(FormatDuration(d)); d < 0 || err != nil || (again-d).Abs() > time.Microsecond {
			t.Fatalf("%q is %v, which reads back as %v, %v", given, d, again, err)
		}
	})
}

func TestARulePatternMustNameSomething(t *testing.T) {
	for _, pattern := range []string{".*.*", "^.+$", "....", "[a-z]", `\S+\s`, "vite|", "(vite)?", "/bin/", "^/.*", "a|b|c", `\w{5,}`, " -.*|/usr"} {
		if _, err := text("pattern", pattern).narrowPattern(); err == nil {
			t.Errorf("%q was accepted", pattern)
		}
	}
	for _, pattern := range []string{"node", "python.*manage", `\byes\b`, "(?i)Vite", "/usr/local/bin/tool", settings.PatternFor("yes"), settings.PatternFor("a")} {
		if _, err := text("pattern", pattern).narrowPattern(); err != nil {
			t.Errorf("%q: %v", pattern, err)
		}
	}
}

func TestPatternForMatchesWholeWordsOnly(t *testing.T) {
	pattern := regexp.MustCompile(settings.PatternFor("a.js"))
	for line, want := range map[string]bool{
		"a.js": true, "node /x/a.js --port 1": true, `sh -c 'node "a.js"'`: true,
		"node data.js": false, "node a.json": false, "node a-js": false, "node --file=a.js": false,
	} {
		if pattern.MatchString(line) != want {
			t.Errorf("%q: want %v", line, want)
		}
	}
}

func TestPatternForTakesAnyBytes(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		subject := rapid.StringN(1, 30, -1).Draw(t, "text") + string(rapid.SliceOfN(rapid.Byte(), 0, 5).Draw(t, "bytes"))
		pattern, err := text("pattern", settings.PatternFor(subject)).pattern()
		if err != nil || !pattern.MatchString("run "+subject+" now") {
			t.Fatalf("%v, %v", pattern, err)
		}
	})
}
