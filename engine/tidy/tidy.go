// Package tidy removes what a stopped tree provably owned and nothing live uses: its throwaway browser profile, the
// sockets that it listened on, its PID and lock files, and its System V shared memory.
package tidy

import (
	"fmt"
	"os"
	"path"
	"slices"
	"strings"
	"time"

	"agentreaper/engine/catalog"
	"agentreaper/engine/mask"
	"agentreaper/engine/proc"
	"agentreaper/engine/scan"
	"agentreaper/engine/words"
)

type kind string

const (
	profile      kind = "browser profile"
	socket       kind = "socket"
	lockFile     kind = "lock file"
	sharedMemory kind = "shared memory segment"
)

// Item is one thing that may be removed once its tree has gone.
type Item struct {
	kind    kind
	place   place
	inode   uint64
	segment segment

	tree    []proc.ID
	uid     int
	started time.Time // when the member that owns it did
	planned time.Time
}

// String is a phrase such as "browser profile /tmp/x".
func (i Item) String() string {
	if i.kind == sharedMemory {
		return fmt.Sprintf("%s %d (%s)", i.kind, i.segment.id, words.Bytes(i.segment.size))
	}
	return string(i.kind) + " " + mask.Text(i.place.path())
}

// Planner plans for any number of trees, from one reading of the system's shared memory.
type Planner struct{ segments []segment }

// NewPlanner reads what all plans share.
func NewPlanner() Planner { return Planner{listSegments()} }

// Plan lists what would go with a tree, whose root is members[0]. It touches no file of theirs, so it can neither
// hang on a mount nor make macOS ask for consent; Remove may therefore find that an item has to stay.
func (p Planner) Plan(members []*proc.Process) []Item {
	if len(members) == 0 {
		return nil
	}
	items := p.segmentsOf(members)
	// Without the tree's folder, its project's files cannot be told from the rest.
	if members[0].Knows(proc.Folder) {
		for _, member := range members {
			for _, item := range filesOf(member) {
				listed := slices.ContainsFunc(items, func(other Item) bool { return other.place.holds(item.place.path()) })
				if !listed && !touchesProject(item.place, members) {
					items = append(items, item)
				}
			}
		}
	}
	if len(items) > 0 {
		tree, now := proc.IDs(members), time.Now()
		for i := range items {
			items[i].tree, items[i].planned = tree, now
		}
	}
	return items
}

func filesOf(member *proc.Process) []Item {
	var items []Item
	add := func(kind kind, path string, inode uint64) {
		if place, ok := locate(path, member.UID); ok {
			items = append(items, Item{kind: kind, place: place, inode: inode, uid: member.UID, started: member.Started})
		}
	}
	if program := member.Program; program.Kind == catalog.Browser && !program.Wrapper && catalog.IsThrowawayProfile(program.Profile) {
		add(profile, program.Profile, 0)
	}
	for _, file := range member.Files {
		knownEmpty := file.Size == 0 && !file.Modified.IsZero()
		switch {
		case file.Kind == proc.Unix && file.Link == proc.Listening:
			add(socket, file.Path, 0)
		case file.Kind == proc.Regular && isLockName(path.Base(file.Path)) && !knownEmpty:
			add(lockFile, file.Path, file.Inode)
		}
	}
	return items
}

func isLockName(name string) bool {
	name = strings.ToLower(name)
	return slices.Contains([]string{"pid", "pidfile", "lock", "lockfile", "lck"}, name[strings.LastIndexAny(name, ".-_")+1:])
}

// Remove removes those of items that pass every check again, and returns a phrase for each. live is a snapshot from
// after the tree has gone, which ReadUsers has filled in.
func Remove(items []Item, live *proc.Snapshot) []string {
	var removed []string
	for _, item := range items {
		survives := slices.ContainsFunc(item.tree, func(id proc.ID) bool { return live.Find(id) != nil })
		if !survives && item.uid == live.UID && item.remove(live) {
			removed = append(removed, item.String())
		}
	}
	return removed
}

func (i Item) remove(live *proc.Snapshot) bool {
	if i.kind == sharedMemory {
		return i.removeSegment(live)
	}
	// Asking first keeps a mount that hangs from holding up the sweep.
	if _, err := scan.WithTimeout(i.place.path(), os.Lstat); err != nil || i.isUsed(live) {
		return false
	}
	folder, ok := i.place.openParent(i.uid)
	if !ok {
		return false
	}
	defer func() { _ = folder.Close() }()
	name := path.Base(i.place.below)
	info, err := folder.Lstat(name)
	if err != nil || ownerOf(info) != i.uid {
		return false
	}
	switch i.kind {
	case profile:
		return i.isOwnProfile(folder, name, live) && folder.RemoveAll(name) == nil
	case socket:
		return i.isStaleSocket(info) && folder.Remove(name) == nil
	default:
		return i.removeLock(folder, name, info, live)
	}
}
