package config

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"agentreaper/engine/alarm"
	"agentreaper/engine/words"
)

// ParseSize counts in powers of 1024, however the unit is spelt, as all that the product prints does.
func ParseSize(given string) (uint64, error) {
	text := strings.ToUpper(strings.TrimSpace(given))
	unit := strings.TrimLeft(text, "0123456789.")
	amount, err := strconv.ParseFloat(strings.TrimSuffix(text, unit), 64)
	for power, letter := range []string{"K", "M", "G", "T"} {
		if err == nil && slices.Contains([]string{letter, letter + "B", letter + "I", letter + "IB"}, strings.TrimSpace(unit)) {
			if size := math.Ldexp(amount, 10*(power+1)); size >= 1 && size < 1<<60 {
				return uint64(size), nil
			}
		}
	}
	return 0, fmt.Errorf("%q is not a size with a unit, such as 512M or 4G", words.Clip(given, 40))
}

var percentage = lazyRegexp(`^(\d+(?:\.\d+)?) *%$`)

// memoryLimit is a share of the machine's memory or a size. Its least values keep a slip such as "6M" from making a
// runaway of every job.
func memoryLimit(into *alarm.Limit) value {
	const leastPercent, leastSize, mostSize = 0.1, 32 << 20, 64 << 40
	show := func() string {
		if into.Bytes != 0 {
			return fmt.Sprintf(`"%dM"`, into.Bytes>>20)
		}
		return fmt.Sprintf(`"%g%%"`, into.Percent)
	}
	return value{show: show, read: func(f field) error {
		if parts := percentage().FindStringSubmatch(f.trimmed()); parts != nil {
			percent, _ := strconv.ParseFloat(parts[1], 64) // one that is too large is infinite, and so out of range
			if percent < leastPercent || percent > 100 {
				return fmt.Errorf("%s is not between %g%% and 100%%", f.shown(), leastPercent)
			}
			*into = alarm.Limit{Percent: percent}
			return nil
		}
		switch size, err := ParseSize(f.trimmed()); {
		case err != nil:
			return fmt.Errorf(`%q is neither a share of the machine's memory, such as "25%%", nor a size, such as "6G" or "512M"`, f.shown())
		case size < leastSize || size > mostSize:
			return fmt.Errorf("%s is not between 32M and 64T", f.shown())
		default:
			*into = alarm.Limit{Bytes: size}
			return nil
		}
	}}
}
