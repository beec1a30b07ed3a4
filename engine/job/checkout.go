package job

import (
	"errors"
	"io"
	"io/fs"
	"path"
	"strings"
)

// Checkout is the git worktree that a folder is in. The zero value is none.
type Checkout struct {
	// Repository is the folder of the main worktree, or of the repository itself if that is Bare. All the worktrees of a
	// repository have the same.
	Repository string `json:"repository"`
	Bare       bool   `json:"bare,omitempty"`
	Worktree   string `json:"worktree"`
	// Branch is empty if none is checked out.
	Branch string `json:"branch"`
}

// ReadCheckout finds the worktree that folder is in, from the files that git keeps. disk is the whole file system.
func ReadCheckout(disk fs.FS, folder string) (Checkout, error) {
	for top := folder; path.IsAbs(top) && top != "/"; top = path.Dir(top) {
		gitFolder := path.Join(top, ".git")
		// In a linked worktree or a submodule, .git is a file that names the real folder.
		if line, err := firstLine(disk, gitFolder); err == nil && strings.HasPrefix(line, "gitdir: ") {
			gitFolder = resolve(top, strings.TrimPrefix(line, "gitdir: "))
		} else if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		head, err := firstLine(disk, path.Join(gitFolder, "HEAD"))
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err != nil {
			return Checkout{}, err
		}
		found := Checkout{Repository: top, Worktree: top}
		// A repository that keeps its references in a table has a placeholder here.
		if branch, ok := strings.CutPrefix(head, "ref: refs/heads/"); ok && branch != ".invalid" {
			found.Branch = branch
		}
		if common, err := firstLine(disk, path.Join(gitFolder, "commondir")); err == nil {
			var hasMain bool
			found.Repository, hasMain = strings.CutSuffix(resolve(gitFolder, common), "/.git")
			found.Bare = !hasMain
		}
		return found, nil
	}
	return Checkout{}, nil
}

// GuessCheckout goes by the path alone, which shows the worktrees that tools keep inside a repository.
func GuessCheckout(folder string) Checkout {
	parts := strings.Split(folder, "/")
	for i := len(parts) - 2; i > 2; i-- {
		end := i
		if parts[i] == "worktrees" && strings.HasPrefix(parts[i-1], ".") {
			end = i - 1
		} else if parts[i] != ".worktrees" {
			continue
		}
		return Checkout{Repository: strings.Join(parts[:end], "/"), Worktree: strings.Join(parts[:i+2], "/")}
	}
	return Checkout{}
}

// InRepository returns where a folder of the worktree lies in the main worktree.
func (c Checkout) InRepository(folder string) string {
	if c.Worktree == "" {
		return folder
	}
	return c.Repository + strings.TrimPrefix(folder, c.Worktree)
}

func resolve(folder, name string) string {
	if path.IsAbs(name) {
		return path.Clean(name)
	}
	return path.Join(folder, name)
}

func firstLine(disk fs.FS, name string) (string, error) {
	const longest = 4096
	file, err := disk.Open(strings.TrimPrefix(name, "/"))
	if err != nil {
		return "", err
	}
	defer file.Close() //nolint:errcheck // it was only read
	text, err := io.ReadAll(io.LimitReader(file, longest))
	line, _, _ := strings.Cut(string(text), "\n")
	return strings.TrimSuffix(line, "\r"), err
}
