package tidy

import (
	"io/fs"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"agentreaper/engine/catalog"
	"agentreaper/engine/proc"
)

// place is a path in one of the few folders where anything is ever removed.
type place struct {
	root  string // trusted, and may be reached through a symbolic link, as /tmp is on macOS
	below string
}

func (p place) path() string { return p.root + "/" + p.below }

// holds reports whether file is this place, or lies inside it.
func (p place) holds(file string) bool { return p.root != "" && proc.IsUnder(plain(file), p.path()) }

// plain gives one spelling to the several that macOS has for a file.
func plain(file string) string {
	file = strings.TrimPrefix(path.Clean(file), "/System/Volumes/Data")
	if proc.IsUnder(file, "/private/tmp") || proc.IsUnder(file, "/private/var") {
		return file[len("/private"):]
	}
	return file
}

// locate accepts a path in a temporary folder, the user's runtime folder, or a hidden folder of their home.
func locate(file string, uid int) (place, bool) {
	if !path.IsAbs(file) || strings.Contains(file+"/", "/../") {
		return place{}, false
	}
	file = plain(file)
	home := homeFolder()
	if below, ok := strings.CutPrefix(file, home+"/"); ok && home != "" {
		return place{home, below}, strings.HasPrefix(below, ".") && strings.Contains(below, "/") && !proc.IsUnder(below, ".Trash")
	}
	for _, root := range []string{catalog.TemporaryRoot(file), "/run/user/" + strconv.Itoa(uid)} {
		if below, ok := strings.CutPrefix(file, root+"/"); ok && root != "" {
			return place{root, below}, true
		}
	}
	return place{}, false
}

func homeFolder() string {
	if home, err := os.UserHomeDir(); err == nil && path.IsAbs(home) && plain(home) != "/" {
		return plain(home)
	}
	return ""
}

// touchesProject reports whether a member works in a folder that holds the place, or that the place holds. The root
// of the place, and what lies above it, is nobody's project.
func touchesProject(p place, members []*proc.Process) bool {
	return slices.ContainsFunc(members, func(member *proc.Process) bool {
		folder := plain(member.Cwd)
		return len(folder) > len(p.root) && (proc.IsUnder(p.path(), folder) || p.holds(folder))
	})
}

// openParent walks down from the root, and gives up at a symbolic link, another user's folder or a project.
func (p place) openParent(uid int) (*os.Root, bool) {
	folder, err := os.OpenRoot(p.root)
	if err != nil {
		return nil, false
	}
	steps := strings.Split(p.below, "/")
	for _, name := range steps[:len(steps)-1] {
		next, ok := enter(folder, name, uid)
		_ = folder.Close()
		if !ok {
			return nil, false
		}
		folder = next
	}
	return folder, true
}

// enter opens a real folder of the user's or the system's that is no project.
func enter(parent *os.Root, name string, uid int) (*os.Root, bool) {
	named, err := parent.Lstat(name)
	if err != nil || !named.IsDir() || ownerOf(named) != uid && ownerOf(named) != 0 {
		return nil, false
	}
	folder, err := parent.OpenRoot(name)
	if err != nil {
		return nil, false
	}
	if opened, err := folder.Stat("."); err != nil || !os.SameFile(named, opened) || isProject(folder) {
		_ = folder.Close()
		return nil, false
	}
	return folder, true
}

func isProject(folder *os.Root) bool {
	return slices.ContainsFunc([]string{".git", ".hg", ".jj", "package.json", "pyproject.toml", "go.mod", "Cargo.toml"}, func(name string) bool {
		_, err := folder.Lstat(name)
		return err == nil
	})
}

func ownerOf(info fs.FileInfo) int { return int(info.Sys().(*syscall.Stat_t).Uid) }

func inodeOf(info fs.FileInfo) uint64 { return info.Sys().(*syscall.Stat_t).Ino }
