package config

import (
	"bytes"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sys/unix"
)

// Version identifies all that Load depends on. Compare two with ==.
type Version struct {
	files    filesVersion
	misnamed string
	projects string // where their links lead
}

// filesVersion is the state of the two files, their folder, the notes that they were seen, and the data folder.
type filesVersion [6]fileVersion

type fileVersion struct {
	failure error
	inode   uint64
	size    int64
	changed unix.Timespec // unlike the time of modification, it also moves on chmod, and `cp -p` cannot keep it
}

// versionOf describes a file. For a missing one it describes a broken link on the way to it, if there is one.
func versionOf(path string) fileVersion {
	var stat unix.Stat_t
	err := unix.Stat(path, &stat)
	for above := path; err != nil && above != filepath.Dir(above) && unix.Stat(above, new(unix.Stat_t)) != nil; {
		if unix.Lstat(above, &stat) == nil {
			break
		}
		above = filepath.Dir(above)
	}
	return fileVersion{failure: err, inode: stat.Ino, size: stat.Size, changed: stat.Ctim}
}

// named holds the other paths that the settings depended on at the last Stamp, so that the next need not read the files.
var named struct {
	sync.Mutex
	paths    Paths
	files    filesVersion
	misnamed []string
	projects []string
}

// Stamp returns a value that changes when Load would give another result: when a file changes or goes out of reach, or a
// link on the way to it or to a project is pointed elsewhere. Take it before Load, so that no change is missed.
func Stamp(paths Paths) Version {
	version := Version{files: filesVersion{
		versionOf(paths.ConfigFile()), versionOf(paths.ChoicesFile()), versionOf(paths.Settings),
		versionOf(paths.seenNote(configName)), versionOf(paths.seenNote(choicesName)),
		{failure: unix.Access(paths.Data, unix.F_OK)}, // its contents change all the time
	}}
	named.Lock()
	defer named.Unlock()
	if named.paths != paths || named.files != version.files {
		named.paths, named.files = paths, version.files
		named.misnamed, named.projects = misnamed(paths), writtenProjects(paths)
	}
	for _, path := range named.misnamed {
		version.misnamed += fmt.Sprint(versionOf(path))
	}
	var projects []string
	for _, written := range named.projects {
		if meant, err := intended(written); err == nil {
			projects = append(projects, meant)
		}
		if slipIn(written) != nil { // a rule takes it as it is written
			projects = append(projects, written)
		}
	}
	version.projects = strings.Join(resolveAll(projects), "\x00")
	return version
}

// writtenProjects returns the project of each section. A file that does not parse has none, and no effect until it changes.
func writtenProjects(paths Paths) (projects []string) {
	for _, path := range paths.files() {
		source, _ := ReadText(path)
		if !bytes.Contains(bytes.ToLower(source), []byte("project")) {
			continue
		}
		doc, _ := parseDocument(path, source)
		for _, b := range doc.blocks {
			if folder, err := b.field("project").folder(paths.Home); err == nil {
				projects = append(projects, folder)
			}
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(projects)))
}
