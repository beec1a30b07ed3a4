package config

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"time"
	"unicode/utf8"

	"agentreaper/engine/files"
	"agentreaper/engine/settings"
	"agentreaper/engine/verdict"
)

const choicesComment = `# Written by Agent Reaper's menu and commands, and read after config.toml.
# You can remove entries here. Comments are lost at the next change.
`

// lockWait is far longer than any write, so it only ends the wait for a writer that was suspended.
const lockWait = 15 * time.Second

// SetSwitch records the state of a switch in choices.toml.
func SetSwitch(paths Paths, which settings.Switch, on bool) error {
	return choose(paths, field{key: string(which), value: strconv.FormatBool(on)})
}

// SetAutomation records reap_automatically in choices.toml.
func SetAutomation(paths Paths, automation verdict.Automation) error {
	return choose(paths, text("reap_automatically", string(automation)))
}

func choose(paths Paths, f field) error {
	return editChoices(paths, func(doc *document) error {
		doc.top.set(f)
		return nil
	})
}

// AlwaysReap adds an always-kill rule to choices.toml, unless it is there. It covers the findings with this name whose
// own program the entry would spare.
func AlwaysReap(paths Paths, entry settings.Entry, name string) error {
	rule := block{name: ruleBlock, fields: []field{text("tier", string(verdict.AlwaysKill)), text("pattern", entry.Pattern)}}
	if name != "" && utf8.ValidString(name) { // a file can hold no other
		rule.set(text("listed_as", verdict.NameInRule(name)))
	}
	if err := rule.setProject(paths.Home, entry); err != nil {
		return err
	}
	return editChoices(paths, func(doc *document) error {
		if !slices.ContainsFunc(doc.blocks, rule.equal) {
			doc.blocks = append(doc.blocks, rule)
		}
		return nil
	})
}

// ForgetRules removes from choices.toml the rules whose pattern is picked, and counts them.
func ForgetRules(paths Paths, pick func(pattern string) bool) (count int, err error) {
	err = editChoices(paths, func(doc *document) error {
		before := len(doc.blocks)
		doc.blocks = slices.DeleteFunc(doc.blocks, func(b block) bool {
			return b.name == ruleBlock && pick(b.field("pattern").value)
		})
		count = before - len(doc.blocks)
		return nil
	})
	return count, err
}

// editChoices changes choices.toml under the lock. It writes only what loads, and only over what loads.
func editChoices(paths Paths, edit func(*document) error) error {
	return locked(paths, func() error {
		doc, err := readDocument(paths, paths.ChoicesFile())
		if err != nil {
			return err
		}
		if err := doc.dropEntries(paths.Home, expired); err != nil {
			return err
		}
		if err := edit(&doc); err != nil {
			return err
		}
		source, err := doc.checked(paths.Home, choicesComment)
		if err != nil {
			return fmt.Errorf("not saved to %s: %w", filepath.Base(doc.path), err)
		}
		if err := files.Replace(doc.path, source); err != nil {
			return err
		}
		_ = os.MkdirAll(paths.Data, 0o700) // the choice is saved, with or without its note
		noteSeen(paths, doc)
		return nil
	})
}

// checked renders the document, or says why it would not load. The error has no line, as the text is in no file yet.
func (d document) checked(home, comment string) ([]byte, error) {
	source, err := d.render(comment)
	if err != nil {
		return nil, err
	}
	if len(source) > maxFileBytes {
		return nil, fmt.Errorf("the file would be over the limit of %d KB", maxFileBytes>>10)
	}
	written, err := parseDocument(d.path, source)
	if err == nil {
		err = newLoader(home).add(written)
	}
	return source, errors.Unwrap(err)
}

// locked runs write while no other writer does. Readers need no lock, because files are replaced in one step.
func locked(paths Paths, write func() error) error {
	// A new file where the settings have gone out of reach would hide that they have.
	for _, path := range paths.files() {
		if _, err := os.Stat(path); err != nil {
			if _, err := readDocument(paths, path); err != nil {
				return err
			}
		}
	}
	unlock, err := files.Lock(filepath.Join(paths.Settings, ".lock"), lockWait)
	if err != nil {
		return err
	}
	defer unlock()
	return write()
}
