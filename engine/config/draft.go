package config

import (
	"slices"
	"strconv"
	"time"

	"agentreaper/engine/verdict"
)

// Draft is a new settings file. Each method refuses what Load would, and then leaves the draft as it was.
type Draft struct{ doc document }

// SetDuration sets a length of time at the top of the file.
func (d *Draft) SetDuration(key string, value time.Duration) error {
	return d.set(text(key, FormatDuration(value)))
}

// SetNumber sets a number at the top of the file.
func (d *Draft) SetNumber(key string, value float64) error {
	return d.set(field{key: key, value: strconv.FormatFloat(value, 'f', -1, 64)})
}

// AddRule adds a [[rule]].
func (d *Draft) AddRule(tier verdict.Tier, pattern string) error {
	return d.add(ruleBlock, text("tier", string(tier)), text("pattern", pattern))
}

// AddAgent adds an [[agent]]. The key is "program" or "pattern".
func (d *Draft) AddAgent(agentType, key, value string) error {
	return d.add(agentBlock, text("type", agentType), text(key, value))
}

// Empty says whether nothing has been set or added.
func (d *Draft) Empty() bool { return len(d.doc.top.fields)+len(d.doc.blocks) == 0 }

// Text returns the file, under a comment.
func (d *Draft) Text(comment string) ([]byte, error) { return d.doc.checked("", comment) }

func (d *Draft) set(f field) error {
	_, err := document{top: block{fields: []field{f}}}.checked("", "")
	if err == nil {
		d.doc.top.set(f)
	}
	return err
}

func (d *Draft) add(name string, fields ...field) error {
	added := block{name: name, fields: fields}
	_, err := document{blocks: []block{added}}.checked("", "")
	if err == nil && !slices.ContainsFunc(d.doc.blocks, added.equal) {
		d.doc.blocks = append(d.doc.blocks, added)
	}
	return err
}
