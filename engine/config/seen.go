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
)

// A settings file that is missing was either deleted, which asks for the defaults, or lost with its folder, as on a volume
// that is not mounted. To tell which, each file that holds settings has a note in the data folder, which says what folder
// it was seen in. A deleted file leaves that very folder behind.

// heldWhitelist ends the note of a file that had a whitelist.
const heldWhitelist = "whitelist\n"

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
	}
	switch {
	case doc.empty() && seen != "":
		_ = os.Remove(paths.seenNote(doc.path))
	case !doc.empty() && seen != note:
		_ = os.WriteFile(paths.seenNote(doc.path), []byte(note), 0o600)
	}
}

// checkMissing fails if a file that held settings has gone together with its folder.
func checkMissing(paths Paths, file string) error {
	switch strings.TrimSuffix(lastSeen(paths, file), heldWhitelist) {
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
// file held a whitelist, or is choices.toml, which Agent Reaper never writes so, and held anything.
func checkEmptied(paths Paths, file string) error {
	seen := lastSeen(paths, file)
	switch {
	case seen != "" && file == paths.ChoicesFile():
		return &settings.Problem{Path: file, Cause: errors.New("it held your choices, and is now empty: restore it, or delete it to do without them")}
	case strings.HasSuffix(seen, heldWhitelist):
		return &settings.Problem{Path: file, Cause: errors.New("it held a whitelist, and is now empty: restore it, or delete it to do without one")}
	default:
		return nil
	}
}
