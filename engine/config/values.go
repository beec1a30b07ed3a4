package config

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"agentreaper/engine/words"
)

// trimmed is the value without stray spaces.
func (f field) trimmed() string { return strings.TrimSpace(f.value) }

func (f field) shown() string { return words.Clip(f.trimmed(), 40) }

func (f field) duration(least, most time.Duration) (time.Duration, error) {
	d, err := ParseDuration(f.value)
	if err == nil && (d < least || d > most) {
		err = fmt.Errorf("%s is not between %s and %s", f.shown(), FormatDuration(least), FormatDuration(most))
	}
	return d, err
}

func (f field) whole(least, most int) (int, error) {
	base := 0 // TOML's own forms, such as 2_000
	if f.quoted {
		base = 10
	}
	n, err := strconv.ParseInt(f.trimmed(), base, 32)
	if err != nil || int(n) < least || int(n) > most {
		return 0, fmt.Errorf("%q is not a whole number between %d and %d", f.shown(), least, most)
	}
	return int(n), nil
}

func (f field) percent(least, most float64) (float64, error) {
	n, err := strconv.ParseFloat(strings.TrimSpace(strings.TrimSuffix(f.trimmed(), "%")), 64)
	if err == nil && n >= least && n <= most {
		return n, nil
	}
	return 0, fmt.Errorf("%q is not a number between %g and %g, where 100 is one core", f.shown(), least, most)
}

func (f field) boolean() (bool, error) {
	switch strings.ToLower(f.trimmed()) {
	case "true":
		return true, nil
	case "false":
		return false, nil
	default:
		return false, fmt.Errorf("%q is neither true nor false", f.shown())
	}
}

func oneOf[T ~string](f field, known ...T) (T, error) {
	if value := respell(f.value, "-"); !slices.Contains(known, T(value)) {
		return "", unknown("value", value, known)
	}
	return T(respell(f.value, "-")), nil
}

// name is a short text that must be there, such as a program or an agent's type.
func (f field) name() (string, error) {
	switch name := f.trimmed(); {
	case !f.quoted:
		return "", errors.New("put it in quotes")
	case name == "":
		return "", errors.New("it is empty")
	case words.Clean(name) != name:
		return "", errors.New("it holds a control character")
	default:
		return name, nil
	}
}

// moment reads a date with or without a time. A date alone lasts to the end of that day, which spares more.
func (f field) moment() (time.Time, error) {
	value := strings.ToUpper(strings.Replace(f.trimmed(), " ", "T", 1))
	if date, err := time.ParseInLocation(time.DateOnly, value, time.Local); err == nil {
		return date.AddDate(0, 0, 1), nil
	}
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04Z07:00", "2006-01-02T15:04:05", "2006-01-02T15:04"} {
		if moment, err := time.ParseInLocation(layout, value, time.Local); err == nil {
			return moment, nil
		}
	}
	return time.Time{}, fmt.Errorf("%q is not a date written year first, as in 2030-12-31 or 2030-12-31 18:00", f.shown())
}
