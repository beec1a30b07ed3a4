package install

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// Item is one thing to install: a copy of a file or folder, a link, or a file with that content.
type Item struct {
	Path    string
	CopyOf  string
	LinkTo  string
	Content []byte
	// Optional items give way to a file that is already there. For the others, the user is asked.
	Optional bool
}

// writeTo makes the item at path, where there is nothing yet.
func (i Item) writeTo(path string) error {
	switch {
	case i.LinkTo != "":
		return os.Symlink(i.LinkTo, path)
	case i.CopyOf == "":
		return os.WriteFile(path, i.Content, 0o644)
	}
	info, err := os.Stat(i.CopyOf)
	if err != nil {
		return err
	}
	if info.IsDir() {
		return os.CopyFS(path, os.DirFS(i.CopyOf))
	}
	program, err := os.ReadFile(i.CopyOf)
	if err != nil {
		return err
	}
	return os.WriteFile(path, program, 0o755)
}

// fingerprint sums up the names and contents at path. It follows no link.
func fingerprint(root string) (string, error) {
	sum := sha256.New()
	err := filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.Name() == ".DS_Store" { // Finder writes one wherever it looks
			return err
		}
		fmt.Fprintf(sum, "\x00%s\x00%d\x00", path[len(root):], entry.Type())
		switch entry.Type() {
		case fs.ModeSymlink:
			target, err := os.Readlink(path)
			fmt.Fprint(sum, target)
			return err
		case 0:
			file, err := os.Open(path)
			if err != nil {
				return err
			}
			_, err = io.Copy(sum, file)
			return errors.Join(err, file.Close())
		default:
			return nil
		}
	})
	return fmt.Sprintf("%x", sum.Sum(nil)), err
}

func matches(path, wanted string) bool {
	found, err := fingerprint(path)
	return err == nil && found == wanted
}

// setAside renames someone else's file to a free name beside it, and returns that.
func setAside(path string) (string, error) {
	aside := path + ".old"
	for n := 2; exists(aside); n++ {
		aside = fmt.Sprintf("%s.old%d", path, n)
	}
	return aside, os.Rename(path, aside)
}
