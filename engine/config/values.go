package config

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"agentreaper/engine/mask"
	"agentreaper/engine/words"
)

// trimmed is the value without stray spaces.
func (f field) trimmed() string { return strings.TrimSpace(f.value) }

func (f field) shown() string { return words.Clip(mask.Text(f.trimmed()), 40) }

func span(into *time.Duration, least, most time.Duration) value {
	return value{show: func() string { return strconv.Quote(FormatDuration(*into)) }, read: func(f field) (err error) {
		*into, err = ParseDuration(f.value)
		if err == nil && (*into < least || *into > most) {
			err = fmt.Errorf("%s is not between %s and %s", f.shown(), FormatDuration(least), FormatDuration(most))
		}
		return err
	}}
}

// count is a whole number from 1 up, which is stored multiplied by unit.
func count[T int | uint64](into *T, most int64, unit T) value {
	return value{show: func() string { return fmt.Sprint(*into / unit) }, read: func(f field) error {
		base := 0 // TOML's own forms, such as 2_000
		if f.quoted {
			base = 10
		}
		n, err := strconv.ParseInt(f.trimmed(), base, 32)
		if err != nil || n < 1 || n > most {
			return fmt.Errorf("%q is not a whole number between 1 and %d", f.shown(), most)
		}
		*into = T(n) * unit
		return nil
	}}
}

func percent(into *float64, least, most float64) value {
	return value{show: func() string { return fmt.Sprint(*into) }, read: func(f field) (err error) {
		*into, err = strconv.ParseFloat(strings.TrimSpace(strings.TrimSuffix(f.trimmed(), "%")), 64)
		if err == nil && *into >= least && *into <= most {
			return nil
		}
		return fmt.Errorf("%q is not a number between %g and %g, where 100 is one core", f.shown(), least, most)
	}}
}

func onOff(into *bool) value {
	return value{show: func() string { return fmt.Sprint(*into) }, read: func(f field) error {
		*into = strings.EqualFold(f.trimmed(), "true")
		if !*into && !strings.EqualFold(f.trimmed(), "false") {
			return fmt.Errorf("%q is neither true nor false", f.shown())
		}
		return nil
	}}
}

func choice[T ~string](into *T, known ...T) value {
	return value{show: func() string { return strconv.Quote(string(*into)) }, read: func(f field) (err error) {
		*into, err = oneOf(f, known...)
		return err
	}}
}

func oneOf[T ~string](f field, known ...T) (T, error) {
	if !slices.Contains(known, T(respell(f.value, "-"))) {
		return "", unknown("value", respell(mask.Text(f.trimmed()), "-"), known) // respelt, a secret may not look like one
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

// moment reads a date with or without a time. A date alone lasts to the end of that day, which protects more.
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
