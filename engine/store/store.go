// Package store keeps state and history in one SQLite database, which the app and any number of commands share.
package store

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"

	sqlite3 "modernc.org/sqlite/lib"
)

const databaseName = "state.db"

// Store is the user's database. It is safe for concurrent use.
type Store struct {
	folder string

	mu     sync.Mutex
	conn   *connection // nil after a failure to connect, which the next use tries again
	closed bool
}

// At returns the database in folder. The first use opens it, and creates both if need be, so any failure shows there.
// A damaged database is set aside and a new one begun. On a full or read-only disk it can still be read, and writes fail
// until the disk takes them again.
func At(folder string) *Store { return &Store{folder: folder} }

// Close releases the database.
func (s *Store) Close() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.closed = true
	return s.disconnect()
}

// Path is the database's file.
func (s *Store) Path() string { return filepath.Join(s.folder, databaseName) }

// Changed reports whether another Store has written since the last call. It is true on the first call, and when in doubt.
func (s *Store) Changed() bool {
	changed := true
	err := s.use(func(c *connection) error {
		var version int64
		if err := c.row("PRAGMA data_version").Scan(&version); err != nil {
			return err
		}
		changed, c.dataVersion = version != c.dataVersion, version
		return nil
	})
	return changed || err != nil
}

// Check reads the whole database. If it is damaged, it is set aside, and the error says what was wrong.
func (s *Store) Check() error {
	var found error
	err := s.use(func(c *connection) error {
		var result string
		err := c.row("PRAGMA integrity_check(1)").Scan(&result)
		if err == nil && result != "ok" {
			err = fmt.Errorf("%w: %s", errDamaged, strings.Join(strings.Fields(result), " "))
		}
		if isDamage(err) {
			found = fmt.Errorf("%s has been set aside: %w", s.Path(), err)
		}
		return err
	})
	return cmp.Or(err, found)
}

// read runs work on one consistent view of the database.
func (s *Store) read(work func(*connection) error) error {
	err := s.use(func(c *connection) error { return c.transact("BEGIN", work) })
	if isUnwritable(err) && readWithoutWriting(s.Path(), work) == nil {
		return nil
	}
	return err
}

// write runs work as one transaction, which outlives this program but perhaps not a power cut.
func (s *Store) write(work func(*connection) error) error {
	return s.use(func(c *connection) error { return c.write(work) })
}

// use runs work on the file that is now at the database's path. If that proves damaged, work runs again on a new one.
func (s *Store) use(work func(*connection) error) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return fmt.Errorf("%s: %w", s.Path(), os.ErrClosed)
	}
	err := s.attempt(work)
	if isDamage(err) && s.conn != nil {
		if err = s.withFolderLocked(s.setAside); err == nil {
			err = s.attempt(work)
		}
	}
	switch {
	case isUnwritable(err):
		_ = s.disconnect() // a connection that SQLite has made read-only stays so
		return fmt.Errorf("%s cannot be written (is the disk full, or read-only?): %w", s.Path(), err)
	case err != nil:
		return fmt.Errorf("%s: %w", s.Path(), err)
	default:
		return nil
	}
}

func (s *Store) attempt(work func(*connection) error) error {
	if s.conn == nil || !s.conn.holds(s.Path()) {
		if err := s.withFolderLocked(s.connect); err != nil {
			return err
		}
	}
	err := work(s.conn)
	// The statements are fixed, so such an error may mean that a table has gone.
	if resultCode(err) == sqlite3.SQLITE_ERROR {
		if err := s.conn.repair(); err != nil {
			return err
		}
		return work(s.conn)
	}
	return err
}

func (s *Store) disconnect() error {
	if s.conn == nil {
		return nil
	}
	c := s.conn
	s.conn = nil
	return c.close()
}
