package config

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
	"unicode"

	"agentreaper/engine/mask"
	"agentreaper/engine/words"
)

const day = 24 * time.Hour

// ParseDuration reads a length of time: "90s", "1h30m", "15 min", "2 hours", "1d". It has no negative ones.
func ParseDuration(given string) (time.Duration, error) {
	shown, rest := words.Clip(mask.Text(given), 40), strings.ToLower(strings.TrimSpace(given))
	if rest != "" && strings.Trim(rest, "0123456789.") == "" {
		return 0, fmt.Errorf("%q has no unit: write \"%[2]ss\", \"%[2]sm\" or \"%[2]sh\"", shown, strings.TrimSpace(shown))
	}
	var total time.Duration
	for more := true; more; more = rest != "" {
		var number, name string
		number, rest = cutWhile(rest, func(r rune) bool { return r == '.' || '0' <= r && r <= '9' })
		name, rest = cutWhile(rest, unicode.IsLetter)
		amount, err := strconv.ParseFloat(number, 64)
		if err != nil || units[name] == 0 {
			return 0, fmt.Errorf(`%q is not a length of time, such as "30s", "15 min", "2h" or "1d"`, shown)
		}
		part := math.Round(amount * float64(units[name]))
		if float64(total)+part > float64(100*365*day) {
			return 0, fmt.Errorf("%q is more than 100 years", shown)
		}
		total += time.Duration(part)
	}
	return total, nil
}

// cutWhile splits off the leading characters that belong, and drops the spaces after them.
func cutWhile(s string, belongs func(rune) bool) (head, rest string) {
	rest = strings.TrimLeftFunc(s, belongs)
	return s[:len(s)-len(rest)], strings.TrimSpace(rest)
}

var units = map[string]time.Duration{
	"ns": time.Nanosecond,
	"us": time.Microsecond, "µs": time.Microsecond, "μs": time.Microsecond,
	"ms": time.Millisecond,
	"s":  time.Second, "sec": time.Second, "secs": time.Second, "second": time.Second, "seconds": time.Second,
	"m": time.Minute, "min": time.Minute, "mins": time.Minute, "minute": time.Minute, "minutes": time.Minute,
	"h": time.Hour, "hr": time.Hour, "hrs": time.Hour, "hour": time.Hour, "hours": time.Hour,
	"d": day, "day": day, "days": day,
	"w": 7 * day, "week": 7 * day, "weeks": 7 * day,
}

// FormatDuration writes a length of time as a settings file would, in the largest unit that keeps it exact.
func FormatDuration(d time.Duration) string {
	for _, name := range []string{"d", "h", "m", "s", "ms"} {
		if unit := units[name]; d >= unit && d%unit == 0 {
			return fmt.Sprintf("%d%s", d/unit, name)
		}
	}
	return d.String()
}
