// Package migrate converts the settings of the tools that Agent Reaper replaces. It is apart from package config so
// that the app carries no shell parser.
package migrate

import (
	"bytes"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"agentreaper/engine/config"
	"agentreaper/engine/mask"
	"agentreaper/engine/settings"
	"agentreaper/engine/words"
)

const comment = "# Imported by `reap config import`. What is not set here has its default.\n"

// Result is the outcome of a conversion.
type Result struct {
	Text      []byte  // a config.toml that loads, or nil if nothing differs from the stock settings
	Printable []byte  // the same for showing: a section with a secret gives way to a comment
	Skipped   []error // what was not converted, each with its place and the reason
}

// UsualFiles returns where the shell tool and wooster keep their settings.
func UsualFiles(home string) []string {
	return []string{filepath.Join(home, ".config/agent-reaper/config.sh"), filepath.Join(home, ".wooster/config.json")}
}

// Present returns those of the files that exist.
func Present(files []string) []string {
	return slices.DeleteFunc(slices.Clone(files), func(file string) bool {
		_, err := os.Lstat(file)
		return os.IsNotExist(err)
	})
}

// Convert turns the files into one config.toml. A file that cannot be read or parsed is an error.
func Convert(home string, files []string) (Result, error) {
	c := conversion{home: home}
	for _, file := range files {
		source, err := config.ReadText(file)
		if err == nil {
			err = c.add(file, source)
		}
		if err != nil {
			return Result{}, err
		}
	}
	return c.result()
}

type conversion struct {
	home    string
	path    string // the file being read
	draft   config.Draft
	skipped []*settings.Problem
}

func (c *conversion) add(path string, source []byte) (err error) {
	c.path = path
	first := len(c.skipped)
	if strings.EqualFold(filepath.Ext(path), ".json") || bytes.HasPrefix(bytes.TrimSpace(source), []byte("{")) {
		err = c.addWooster(source)
	} else {
		err = c.addShell(source)
	}
	slices.SortStableFunc(c.skipped[first:], func(a, b *settings.Problem) int { return a.Line - b.Line })
	return err
}

func (c *conversion) result() (result Result, err error) {
	for _, problem := range c.skipped {
		result.Skipped = append(result.Skipped, problem)
	}
	if !c.draft.Empty() {
		result.Text, err = c.draft.Text(comment)
	}
	if result.Text != nil && err == nil {
		result.Printable, err = c.draft.TextWithoutSecrets(comment)
	}
	return result, err
}

func (c *conversion) problem(line int, cause error) *settings.Problem {
	return &settings.Problem{Path: c.path, Line: line, Cause: cause}
}

// skip records that name was not converted, if there is a cause.
func (c *conversion) skip(line int, name string, cause error) {
	if cause != nil {
		c.skipped = append(c.skipped, c.problem(line, fmt.Errorf("%s: %w", words.Clip(mask.Text(name), 40), cause)))
	}
}

// number is a setting of another tool that has a counterpart here.
type number struct {
	name  string
	stock float64
	key   string
	unit  time.Duration // zero unless it is a length of time
}

func (c *conversion) setNumber(n number, written string) error {
	written = strings.TrimSpace(written)
	value, err := strconv.ParseFloat(written, 64)
	switch {
	case err != nil || math.IsNaN(value) || math.Abs(value) > 1e6:
		return fmt.Errorf("%q is not a plain number, such as %g, of up to a million", words.Clip(mask.Text(written), 40), n.stock)
	case value == n.stock:
		return nil
	case n.unit == 0:
		return c.draft.SetNumber(n.key, value)
	default:
		return c.draft.SetDuration(n.key, time.Duration(value*float64(n.unit)).Round(time.Millisecond))
	}
}
