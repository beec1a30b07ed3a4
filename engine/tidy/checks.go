package tidy

import (
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"net"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"agentreaper/engine/catalog"
	"agentreaper/engine/proc"
	"agentreaper/engine/scan"
)

// isUsed reports whether a live process has the item open, works in it, or was told to use it.
func (i Item) isUsed(live *proc.Snapshot) bool {
	holds := func(file proc.Descriptor) bool { return i.place.holds(file.Path) }
	for _, p := range live.Processes {
		// A browser's crash reporter is no member of its tree, and follows it within moments.
		if i.kind == profile && strings.HasSuffix(p.Exe, "crashpad_handler") {
			continue
		}
		if i.place.holds(p.Cwd) || slices.ContainsFunc(p.Files, holds) || i.kind == profile && i.isNamedBy(p) {
			return true
		}
	}
	return false
}

// isNamedBy finds a profile among a process's arguments, also behind a symbolic link in the temporary folder.
func (i Item) isNamedBy(p *proc.Process) bool {
	if strings.Contains(p.UnmaskedLine(), path.Base(i.place.below)) {
		return true
	}
	if catalog.TemporaryRoot(p.Program.Profile) == "" {
		return false
	}
	theirs, theirErr := scan.WithTimeout(p.Program.Profile, os.Stat)
	ours, ourErr := os.Lstat(i.place.path())
	return errors.Is(theirErr, scan.ErrHangs) || theirErr == nil && ourErr == nil && os.SameFile(theirs, ours)
}

// longestLaunch is how long before its browser starts a driver may have made the profile. An older folder is one
// that somebody keeps.
const longestLaunch = 10 * time.Minute

func (i Item) isOwnProfile(parent *os.Root, name string, live *proc.Snapshot) bool {
	folder, ok := enter(parent, name, i.uid)
	if !ok {
		return false
	}
	defer func() { _ = folder.Close() }()
	// Chromium and Firefox name the process that has a profile open in a link, as "host-PID" and "address:+PID".
	for _, lock := range []string{"SingletonLock", "lock"} {
		holder, _ := folder.Readlink(lock)
		if pid, err := strconv.Atoi(holder[strings.LastIndexAny(holder, "-+")+1:]); err == nil && live.ByPID(pid) != nil {
			return false
		}
	}
	self, err := folder.Open(".")
	if err != nil {
		return false
	}
	defer self.Close()
	made, recorded := birthOf(self)
	return !recorded || !made.After(i.planned) && !made.Before(i.started.Add(-longestLaunch))
}

// isStaleSocket reports whether a socket is the one that was there before the stop, and nobody answers it. The
// attempt finds a listener that the snapshot missed, as in a container or one that has only just started.
func (i Item) isStaleSocket(info fs.FileInfo) bool {
	if info.Mode().Type() != fs.ModeSocket || info.ModTime().After(i.planned) {
		return false
	}
	connection, err := net.DialTimeout("unix", i.place.path(), time.Second)
	if err == nil {
		_ = connection.Close()
	}
	return errors.Is(err, unix.ECONNREFUSED)
}

const longestLockFile = 4 << 10

// removeLock removes a lock file while holding its lock, so that nobody can take it in between.
func (i Item) removeLock(folder *os.Root, name string, info fs.FileInfo, live *proc.Snapshot) bool {
	if !info.Mode().IsRegular() || inodeOf(info) != i.inode || info.Size() > longestLockFile {
		return false
	}
	file, err := folder.OpenFile(name, os.O_RDONLY|unix.O_NONBLOCK, 0)
	if err != nil {
		return false
	}
	defer file.Close()
	holder := unix.Flock_t{Type: unix.F_WRLCK}
	if unix.FcntlFlock(file.Fd(), unix.F_GETLK, &holder) != nil || holder.Type != unix.F_UNLCK || unix.Flock(int(file.Fd()), unix.LOCK_EX|unix.LOCK_NB) != nil {
		return false
	}
	content, err := io.ReadAll(io.LimitReader(file, longestLockFile))
	pid := pidIn(content)
	if err != nil || live.ByPID(pid) != nil || !slices.ContainsFunc(i.tree, func(id proc.ID) bool { return id.PID == pid }) {
		return false
	}
	opened, openedErr := file.Stat()
	named, namedErr := folder.Lstat(name)
	return openedErr == nil && namedErr == nil && os.SameFile(opened, info) && os.SameFile(opened, named) && folder.Remove(name) == nil
}

// pidIn reads a PID that is a file's first line, or its JSON field "pid". It returns 0 if there is none.
func pidIn(content []byte) int {
	var record struct{ PID int }
	if json.Unmarshal(content, &record) == nil {
		return max(record.PID, 0)
	}
	line, _, _ := strings.Cut(string(content), "\n")
	pid, err := strconv.ParseUint(strings.TrimSpace(line), 10, 31)
	if err != nil {
		return 0
	}
	return int(pid)
}
