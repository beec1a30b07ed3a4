package config

import (
	"fmt"
	"strconv"
	"strings"

	"agentreaper/engine/alarm"
)

var shareOrSize = lazyRegexp(`^(\d+(?:\.\d+)?) *(?:(%)|([MGT])(?:I?B)?)$`)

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
		parts := shareOrSize().FindStringSubmatch(strings.ToUpper(f.trimmed()))
		if parts == nil {
			return fmt.Errorf(`%q is neither a share of the machine's memory, such as "25%%", nor a size, such as "6G" or "512M"`, f.shown())
		}
		number, _ := strconv.ParseFloat(parts[1], 64) // one that is too large is infinite, and so out of range
		size := number * map[string]float64{"M": 1 << 20, "G": 1 << 30, "T": 1 << 40}[parts[3]]
		switch {
		case parts[2] != "" && (number < leastPercent || number > 100):
			return fmt.Errorf("%s is not between %g%% and 100%%", f.shown(), leastPercent)
		case parts[2] != "":
			*into = alarm.Limit{Percent: number}
		case size < leastSize || size > mostSize:
			return fmt.Errorf("%s is not between 32M and 64T", f.shown())
		default:
			*into = alarm.Limit{Bytes: uint64(size)}
		}
		return nil
	}}
}
