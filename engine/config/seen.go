package config

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"agentreaper/engine/settings"
	"agentreaper/engine/verdict"
)

// A settings file that is missing was either deleted, which asks for the defaults, or lost with its folder, as on a volume
// that is not mounted. To tell which, each file that holds settings has a note in the data folder, which says what folder
// it was seen in. A deleted file leaves that very folder behind.

// One of these ends the note of a file without which more would be reaped.
const heldWhitelist, heldCaution = "whitelist\n", "caution\n"

func (p Paths) seenNote(file string) string {
	return filepath.Join(p.Data, strings.TrimSuffix(filepath.Base(file), ".toml")+".seen")
}

// folderIdentity leaves out the device's number, which can change at each mount.
func folderIdentity(paths Paths) string {
	var stat unix.Stat_t
	_ = unix.Stat(paths.Settings, &stat) // no folder has the inode 0
	return fmt.Sprintf("%s\n%d\n", paths.Settings, stat.Ino)
}

// lastSeen returns the note that was made when the file last held settings, or "". A note that was made under
// another XDG_CONFIG_HOME is about other settings.
func lastSeen(paths Paths, file string) string {
	note, _ := os.ReadFile(paths.seenNote(file)) // no note, nothing seen
	if !strings.HasPrefix(string(note), paths.Settings+"\n") {
		return ""
	}
	return string(note)
}

// noteSeen ignores failures, so that settings load on a full disk. It makes no data folder, and leaves no file of root's
// in one, as `sudo reap guard` would.
func noteSeen(paths Paths, doc document) {
	var data unix.Stat_t
	if unix.Stat(paths.Data, &data) != nil || int(data.Uid) != os.Geteuid() {
		return
	}
	seen, note := lastSeen(paths, doc.path), folderIdentity(paths)
	if slices.ContainsFunc(doc.blocks, func(b block) bool { return b.name == whitelistBlock }) {
		note += heldWhitelist
	} else if cautious, err := doc.isCautious(); cautious || err != nil && strings.HasSuffix(seen, heldCaution) {
		note += heldCaution
	}
	switch {
	case doc.empty() && seen != "":
		_ = os.Remove(paths.seenNote(doc.path))
	case !doc.empty() && seen != note:
		_ = os.WriteFile(paths.seenNote(doc.path), []byte(note), 0o600)
	}
}

// isCautious reports whether the document spares anything, or spares it for longer, that the defaults would not. The error
// is that of a value that cannot be read.
func (d document) isCautious() (bool, error) {
	own, usual := newLoader(""), settings.Defaults()
	var failure error
	for _, f := range d.top.fields {
		failure = errors.Join(failure, keyNamed(&own.settings, &own.thresholds, f.key).read(f))
	}
	s := own.settings
	// A program that the user has added may be a database, a daemon or an agent, all of which protect.
	return slices.ContainsFunc(d.blocks, func(b block) bool { return b.name != ruleBlock }) ||
		s.Automation == verdict.ReapNothing || s.Quarantine > usual.Quarantine || s.QuarantineSevered > usual.QuarantineSevered ||
		s.TermGrace > usual.TermGrace || s.Interval > usual.Interval || s.SurplusKeep > usual.SurplusKeep ||
		d.top.index("runaway_memory") >= 0, failure // a share and a size cannot be compared here
}

// checkMissing fails if a file that held settings has gone together with its folder.
func checkMissing(paths Paths, file string) error {
	switch strings.TrimSuffix(strings.TrimSuffix(lastSeen(paths, file), heldWhitelist), heldCaution) {
	case "":
		return nil
	case folderIdentity(paths):
		_ = os.Remove(paths.seenNote(file)) // if it stays, it leads here again
		return nil
	default:
		return &settings.Problem{Path: file, Cause: fmt.Errorf("it held settings, and its folder has gone or been replaced: "+
			"mount or restore the folder, or to do without them, delete the .seen files in %s", paths.Data)}
	}
}

// checkEmptied is for a file that is blank, as a crash, a full disk or a syncing program can leave it. It fails if the
// file held a whitelist or another cautious setting, or is choices.toml, which Agent Reaper never writes so, and held anything.
func checkEmptied(paths Paths, file string) error {
	seen := lastSeen(paths, file)
	switch {
	case seen != "" && file == paths.ChoicesFile():
		return &settings.Problem{Path: file, Cause: errors.New("it held your choices, and is now empty: restore it, or delete it to do without them")}
	case strings.HasSuffix(seen, heldWhitelist):
		return &settings.Problem{Path: file, Cause: errors.New("it held a whitelist, and is now empty: restore it, or delete it to do without one")}
	case strings.HasSuffix(seen, heldCaution):
		return &settings.Problem{Path: file, Cause: errors.New("it held settings more cautious than the defaults, and is now empty: " +
			"restore it, or delete it to go by the defaults")}
	default:
		return nil
	}
}
