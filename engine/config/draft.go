package config

import (
	"fmt"
	"slices"
	"strconv"
	"time"

	"agentreaper/engine/mask"
	"agentreaper/engine/verdict"
	"agentreaper/engine/words"
)

// Draft is a settings file that an import is building. Each method refuses what Load would, and then leaves the draft as it was.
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
func (d *Draft) Empty() bool { return d.doc.empty() }

// Text returns the file, under a comment.
func (d *Draft) Text(comment string) ([]byte, error) { return d.doc.checked("", comment) }

// TextWithoutSecrets is Text for showing. A masked pattern would not work if it were pasted, so a section whose pattern
// holds a secret is left out, and named in a comment.
func (d *Draft) TextWithoutSecrets(comment string) ([]byte, error) {
	shown := document{top: d.doc.top}
	for _, b := range d.doc.blocks {
		pattern := b.field("pattern").value
		if masked := mask.Pattern(pattern); masked != pattern {
			comment += fmt.Sprintf("# A [[%s]] (%s) holds a secret, so copy its pattern yourself: %s\n", b.name, b.fields[0].value, words.Clean(masked))
		} else {
			shown.blocks = append(shown.blocks, b)
		}
	}
	return shown.checked("", comment)
}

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
