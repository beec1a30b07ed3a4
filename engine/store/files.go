package store

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"agentreaper/engine/files"
)

// SQLite keeps recent writes, and its index of them, in two files beside the database.
const (
	logSuffix   = "-wal"
	indexSuffix = "-shm"
)

const asidePrefix = databaseName + ".damaged-"

// SetAside returns the damaged databases that any program has set aside, until the user removes them.
func (s *Store) SetAside() []string {
	entries, _ := os.ReadDir(s.folder) // a folder that cannot be read fails every other use
	var paths []string
	for _, entry := range entries {
		name := entry.Name()
		if strings.HasPrefix(name, asidePrefix) && !strings.HasSuffix(name, logSuffix) && !strings.HasSuffix(name, indexSuffix) {
			paths = append(paths, filepath.Join(s.folder, name))
		}
	}
	return paths
}

// withFolderLocked lets one program at a time pair the database with its log, which SQLite does by name alone.
func (s *Store) withFolderLocked(work func() error) error {
	if info, err := os.Stat(s.folder); err == nil && info.Mode()&0o077 != 0 {
		_ = os.Chmod(s.folder, info.Mode()&0o700) // the files are private even where this is refused
	}
	// With the dot, a folder that has just been removed is an error, and no file is created in its place.
	unlock, err := files.Lock(s.folder+"/.", busyTimeout)
	if err != nil {
		return err
	}
	defer unlock()
	return work()
}

// connect opens the file that is now at the database's path. The folder must be locked.
func (s *Store) connect() error {
	path := s.Path()
	// An emptied file is removed, so that every program that has it open sees a new one, and none writes its log to it.
	if isEmpty(path) && (s.conn != nil || !isEmpty(path+indexSuffix)) {
		if err := files.Remove(path); err != nil {
			return err
		}
	}
	// A log that outlived its database would be played into whatever has taken its place.
	_, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) || s.conn != nil && files.IsAt(s.conn.log, path+logSuffix) && !files.IsAt(s.conn.file, path) {
		if err := files.Remove(path+logSuffix, path+indexSuffix); err != nil {
			return err
		}
	}
	_ = s.disconnect() // its file has gone, so nothing more can be saved
	s.conn, err = newConnection(path)
	if isDamage(err) {
		if err = moveAside(path); err == nil {
			s.conn, err = newConnection(path)
		}
	}
	return err
}

// setAside gives up the connected database, unless another program has done so first. The folder must be locked.
func (s *Store) setAside() error {
	// It is moved before it is closed, because SQLite then leaves the files as they are.
	if files.IsAt(s.conn.file, s.Path()) {
		if err := moveAside(s.Path()); err != nil {
			return err
		}
	}
	return s.connect()
}

func moveAside(path string) error {
	aside := filepath.Join(filepath.Dir(path), asidePrefix+time.Now().Format("20060102-150405.000000"))
	// The log goes first: if this is interrupted, a log without a database would be removed.
	if err := os.Rename(path+logSuffix, aside+logSuffix); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return os.Rename(path, aside)
}

// createPrivate makes the file if it is absent. SQLite gives the log and the index the same mode.
func createPrivate(path string) (fs.FileInfo, error) {
	// An existing file must not be opened: closing it would drop the locks that SQLite holds in this process.
	info, err := os.Stat(path)
	if !errors.Is(err, fs.ErrNotExist) {
		return info, err
	}
	if err := errors.Join(files.Remove(path+indexSuffix), os.WriteFile(path, nil, 0o600)); err != nil {
		return nil, err
	}
	return os.Stat(path)
}

// holds reports whether path still leads to the connected file, and that has not been emptied.
func (c *connection) holds(path string) bool {
	now, err := os.Stat(path)
	return err == nil && os.SameFile(c.file, now) && now.Size() > 0
}

func isEmpty(path string) bool {
	info, err := os.Stat(path)
	return errors.Is(err, fs.ErrNotExist) || err == nil && info.Size() == 0
}
