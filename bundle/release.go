package bundle

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// Release describes the archive for one system.
type Release struct {
	App       App
	OS, Arch  string
	Documents []string // files to put beside the programs
	Signer    Signer
}

// Archive writes agent-reaper_VERSION_OS_ARCH.tar.gz into folder, and returns its path. It unpacks to one folder of the
// same name, in which `./reap install` works.
func (r Release) Archive(folder string) (string, error) {
	if err := checkVersion(r.App.Version); err != nil {
		return "", err
	}
	scratch, err := os.MkdirTemp("", "agent-reaper-release")
	if err != nil {
		return "", err
	}
	defer func() { _ = os.RemoveAll(scratch) }()
	name := strings.Join([]string{"agent-reaper", r.App.Version, r.OS, r.Arch}, "_")
	if err := r.layOut(filepath.Join(scratch, name)); err != nil {
		return "", err
	}
	packed, err := pack(os.DirFS(scratch), name)
	if err != nil {
		return "", err
	}
	path := filepath.Join(folder, name+".tar.gz")
	return path, writeFile(path, packed, 0o644)
}

func (r Release) layOut(folder string) (err error) {
	for _, document := range r.Documents {
		err = errors.Join(err, copyFile(document, filepath.Join(folder, filepath.Base(document)), 0o644))
	}
	if r.OS != "darwin" {
		for _, name := range programs {
			err = errors.Join(err, copyFile(filepath.Join(r.App.Programs, name), filepath.Join(folder, name), 0o755))
		}
		return err
	}
	if err != nil {
		return err
	}
	app, err := r.App.Assemble(folder)
	if err != nil {
		return err
	}
	if err := r.Signer.Seal(app, r.App.ID, r.Arch); err != nil {
		return err
	}
	return os.Symlink(AppName+"/Contents/MacOS/reap", filepath.Join(folder, "reap"))
}

// pack returns a compressed tar of the folder root, which carries neither the builder's name nor their umask.
func pack(files fs.FS, root string) ([]byte, error) {
	var packed bytes.Buffer
	compressor := gzip.NewWriter(&packed)
	archive := tar.NewWriter(compressor)
	err := fs.WalkDir(files, root, func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		header := tar.Header{Name: path, Mode: 0o644, ModTime: info.ModTime()}
		if info.Mode()&0o100 != 0 {
			header.Mode = 0o755
		}
		var content []byte
		switch entry.Type() {
		case fs.ModeDir:
			header.Typeflag, header.Name = tar.TypeDir, path+"/"
		case fs.ModeSymlink:
			header.Typeflag = tar.TypeSymlink
			header.Linkname, err = fs.ReadLink(files, path)
		default:
			content, err = fs.ReadFile(files, path)
			header.Size = int64(len(content))
		}
		if err := errors.Join(err, archive.WriteHeader(&header)); err != nil {
			return err
		}
		_, err = archive.Write(content)
		return err
	})
	err = errors.Join(err, archive.Close(), compressor.Close())
	return packed.Bytes(), err
}

// WriteChecksums lists the archives of folder in its checksums.txt, in the format that `shasum -a 256 -c` reads.
func WriteChecksums(folder string) error {
	archives, err := fs.Glob(os.DirFS(folder), "*.tar.gz")
	if err != nil || len(archives) == 0 {
		return errors.Join(err, fmt.Errorf("%s holds no archive", folder))
	}
	var list []byte
	for _, name := range archives {
		content, err := os.ReadFile(filepath.Join(folder, name))
		if err != nil {
			return err
		}
		list = fmt.Appendf(list, "%x  %s\n", sha256.Sum256(content), name)
	}
	return writeFile(filepath.Join(folder, "checksums.txt"), list, 0o644)
}
