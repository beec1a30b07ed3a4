package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"time"

	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"
)

// busyTimeout is how long one program waits for another to finish a write.
const busyTimeout = 30 * time.Second

// errDamaged marks damage that SQLite itself does not notice.
var errDamaged = errors.New("the database is damaged")

// connection is one SQLite connection to one file.
type connection struct {
	pool *sql.DB
	sql  *sql.Conn

	file, log   fs.FileInfo
	dataVersion int64 // as Changed last saw it
}

func newConnection(path string) (*connection, error) {
	file, err := createPrivate(path)
	if err != nil {
		return nil, err
	}
	c := &connection{file: file, dataVersion: -1}
	address := url.URL{Scheme: "file", Path: path, RawQuery: fmt.Sprintf("_busy_timeout=%d", busyTimeout.Milliseconds())}
	if c.pool, err = sql.Open("sqlite", address.String()); err != nil {
		return nil, err
	}
	if c.sql, err = c.pool.Conn(context.Background()); err != nil {
		return nil, errors.Join(err, c.pool.Close())
	}
	if err = c.prepare(); err != nil {
		return nil, errors.Join(err, c.close())
	}
	c.log, _ = os.Stat(path + logSuffix) // with no log there is none to recognise later
	return c, nil
}

func (c *connection) prepare() error {
	if err := c.migrate(); err != nil {
		return err
	}
	// A small cache keeps the app small, and a short log keeps it quick to open after a crash.
	return c.exec(`PRAGMA synchronous = NORMAL; PRAGMA cache_size = -256; PRAGMA temp_store = MEMORY;
		PRAGMA wal_autocheckpoint = 128; PRAGMA journal_size_limit = 1048576`)
}

func (c *connection) close() error { return errors.Join(c.sql.Close(), c.pool.Close()) }

func (c *connection) exec(query string, args ...any) error {
	_, err := c.sql.ExecContext(context.Background(), query, args...)
	return err
}

func (c *connection) row(query string, args ...any) *sql.Row {
	return c.sql.QueryRowContext(context.Background(), query, args...)
}

// each calls visit on every row of a query's result.
func (c *connection) each(visit func(*sql.Rows) error, query string, args ...any) error {
	rows, err := c.sql.QueryContext(context.Background(), query, args...)
	if err != nil {
		return err
	}
	defer func() { _ = rows.Close() }()
	for rows.Next() {
		if err := visit(rows); err != nil {
			return err
		}
	}
	return rows.Err()
}

func (c *connection) write(work func(*connection) error) error {
	return c.transact("BEGIN IMMEDIATE", work)
}

// writeDurably returns once the transaction is on the disk.
func (c *connection) writeDurably(work func(*connection) error) error {
	if err := c.exec("PRAGMA synchronous = FULL"); err != nil {
		return err
	}
	return errors.Join(c.write(work), c.exec("PRAGMA synchronous = NORMAL"))
}

func (c *connection) transact(begin string, work func(*connection) error) error {
	if err := c.exec(begin); err != nil {
		return err
	}
	committed := false
	defer func() {
		if !committed {
			_ = c.exec("ROLLBACK") // after some errors, SQLite has done so itself
		}
	}()
	// A newer program may have migrated the database since it was opened.
	if _, err := c.version(); err != nil {
		return err
	}
	if err := work(c); err != nil {
		return err
	}
	err := c.exec("COMMIT")
	committed = err == nil
	return err
}

// resultCode is SQLite's primary result code for err, or zero.
func resultCode(err error) int {
	if failure, ok := errors.AsType[*sqlite.Error](err); ok {
		return failure.Code() & 0xff
	}
	return 0
}

func isDamage(err error) bool {
	code := resultCode(err)
	return code == sqlite3.SQLITE_CORRUPT || code == sqlite3.SQLITE_NOTADB || errors.Is(err, errDamaged)
}
