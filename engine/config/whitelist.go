package config

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"agentreaper/engine/proc"
	"agentreaper/engine/settings"
)

func expired(e settings.Entry) bool { return e.Expired(time.Now()) }

// sameAs returns a test for the entries that protect the same processes as this one. Their folders must be absolute.
func sameAs(entry settings.Entry) func(settings.Entry) bool {
	return func(other settings.Entry) bool {
		if entry.Pattern != other.Pattern {
			return false
		}
		a, b := resolve(entry.Project), resolve(other.Project)
		return a == b || proc.IsUnder(a, b) && proc.IsUnder(b, a)
	}
}

// Entries returns the whitelist of both files, without the entries that have expired.
func Entries(paths Paths) ([]settings.Entry, error) {
	loaded, err := Load(paths)
	return loaded.InForce(time.Now()), err
}

// Includes reports whether an entry protects all that another does, for at least as long. Their folders must be absolute.
func Includes(entry, other settings.Entry) bool {
	lasts := entry.Until.IsZero() || !other.Until.IsZero() && !entry.Until.Before(other.Until)
	return lasts && (entry.Worktrees || !other.Worktrees) && sameAs(entry)(other)
}

// Whitelist adds an entry to choices.toml, in place of those there that it includes. It never takes a protection away, and
// adds nothing if another entry includes this one. The project may be relative to the working folder.
func Whitelist(paths Paths, entry settings.Entry) (err error) {
	if entry.Project, err = absolute(paths.Home, entry.Project); err != nil {
		return err
	}
	entry.Project, _ = intended(entry.Project) // what it cannot mend may be a deleted folder's true name
	// Settings that do not load are no reason to refuse: protecting something is always safe.
	known, _ := Entries(paths)
	if slices.ContainsFunc(known, func(e settings.Entry) bool { return Includes(e, entry) }) {
		return nil
	}
	added := block{name: whitelistBlock}
	if entry.Pattern != "" {
		added.set(text("pattern", entry.Pattern))
	}
	if err := added.setProject(paths.Home, entry); err != nil {
		return err
	}
	if !entry.Until.IsZero() {
		// The file holds whole seconds, and rounding down would end the entry early.
		entry.Until = entry.Until.Add(time.Second - 1).Truncate(time.Second)
		added.set(field{key: "until", value: entry.Until.Format(time.RFC3339)})
	}
	return editChoices(paths, func(doc *document) error {
		err := doc.dropEntries(paths.Home, func(e settings.Entry) bool { return Includes(entry, e) })
		doc.blocks = append(doc.blocks, added)
		return err
	})
}

// Unwhitelist removes the entry with this pattern and project from choices.toml. If config.toml has it, the error
// says where.
func Unwhitelist(paths Paths, entry settings.Entry) (err error) {
	if entry.Project, err = absolute(paths.Home, entry.Project); err != nil {
		return err
	}
	entries, err := Entries(paths)
	if err != nil {
		return err
	}
	entries = slices.DeleteFunc(entries, func(other settings.Entry) bool { return !sameAs(entry)(other) })
	if len(entries) == 0 {
		return errors.New("the whitelist has no such entry")
	}
	if entries[len(entries)-1].File == paths.ChoicesFile() {
		if err := editChoices(paths, func(doc *document) error { return doc.dropEntries(paths.Home, sameAs(entry)) }); err != nil {
			return err
		}
	}
	if first := entries[0]; first.File == paths.ConfigFile() {
		return &settings.Problem{Path: first.File, Line: first.Line, Cause: errors.New("this entry is in your own settings: remove it with `reap config`")}
	}
	return nil
}

// dropEntries removes the whitelist sections that drop picks. It fails if the document does not load.
func (d *document) dropEntries(home string, drop func(settings.Entry) bool) error {
	l := newLoader(home)
	if err := l.add(*d); err != nil {
		return err
	}
	d.blocks = slices.DeleteFunc(d.blocks, func(b block) bool {
		return slices.ContainsFunc(l.settings.Entries, func(e settings.Entry) bool { return e.Line == b.line && drop(e) })
	})
	return nil
}

// absolute completes a folder that was typed in a command or read from a process. An empty one stays empty.
func absolute(home, folder string) (string, error) {
	if folder == "" {
		return "", nil
	}
	full, err := inFull(expandHome(home, folder))
	if err != nil {
		return "", fmt.Errorf("find the folder %s: %w", folder, err)
	}
	return full, nil
}

func (b *block) setProject(home string, entry settings.Entry) error {
	folder, err := absolute(home, entry.Project)
	if folder == "" {
		return err
	}
	// A final slash keeps the end of an odd name from being read as a stray space.
	if strings.TrimSpace(folder) != folder {
		folder += "/"
	}
	b.set(text("project", folder))
	if entry.Worktrees {
		b.set(field{key: "worktrees", value: "true"})
	}
	return nil
}
