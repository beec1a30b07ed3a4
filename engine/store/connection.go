package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"syscall"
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
	// prepared are the queries for one row. Every sweep makes the same few, and to parse one takes longer than to run it.
	prepared map[string]*sql.Stmt

	file, log   fs.FileInfo
	format      int   // as the latest transaction found it
	dataVersion int64 // as Changed last saw it
	roster      *storedRoster
}

func newConnection(path string) (*connection, error) {
	file, err := createPrivate(path)
	if err != nil {
		return nil, err
	}
	c, err := dial(path, fmt.Sprintf("_busy_timeout=%d", busyTimeout.Milliseconds()))
	if err != nil {
		return nil, err
	}
	if err := c.migrate(); err != nil {
		return nil, errors.Join(err, c.close())
	}
	c.file = file
	c.log, _ = os.Stat(path + logSuffix) // with no log there is none to recognise later
	return c, nil
}

// readWithoutWriting is for a disk that has no room for the log and its index, which even a reader must create.
func readWithoutWriting(path string, work func(*connection) error) error {
	if !isEmpty(path + logSuffix) {
		return errors.New("the latest writes are only in the log")
	}
	options := "mode=ro&immutable=1"
	if isEmpty(path) {
		options = "mode=memory"
	}
	c, err := dial(path, options)
	if err != nil {
		return err
	}
	if c.format == formatEmpty {
		err = c.repair()
	}
	return errors.Join(err, work(c), c.close())
}

func dial(path, options string) (*connection, error) {
	address := url.URL{Scheme: "file", OmitHost: true, Path: path, RawQuery: options}
	pool, err := sql.Open("sqlite", address.String())
	if err != nil {
		return nil, err
	}
	c := &connection{pool: pool, dataVersion: -1, prepared: map[string]*sql.Stmt{}}
	if c.sql, err = pool.Conn(context.Background()); err != nil {
		return nil, errors.Join(err, pool.Close())
	}
	if err = c.prepare(); err != nil {
		return nil, errors.Join(err, c.close())
	}
	return c, nil
}

func (c *connection) prepare() error {
	if err := c.readFormat(); err != nil {
		return err
	}
	// A small cache keeps the app small, and a short log keeps it quick to open after a crash. Without fullfsync, a
	// sync on macOS stops at the drive's cache.
	return c.exec(`PRAGMA synchronous = NORMAL; PRAGMA fullfsync = ON; PRAGMA cache_size = -256; PRAGMA temp_store = MEMORY;
		PRAGMA wal_autocheckpoint = 128; PRAGMA journal_size_limit = 1048576`)
}

func (c *connection) close() (err error) {
	for _, statement := range c.prepared {
		err = errors.Join(err, statement.Close())
	}
	return errors.Join(err, c.sql.Close(), c.pool.Close())
}

func (c *connection) exec(query string, args ...any) error {
	_, err := c.sql.ExecContext(context.Background(), query, args...)
	return err
}

func (c *connection) row(query string, args ...any) *sql.Row {
	if c.prepared[query] == nil {
		statement, err := c.sql.PrepareContext(context.Background(), query)
		if err != nil {
			return c.sql.QueryRowContext(context.Background(), query, args...) // for a row that holds the error
		}
		c.prepared[query] = statement
	}
	return c.prepared[query].QueryRow(args...)
}

// each calls visit on every row of a query's result. A visit leaves out a row that it cannot decode, which spoils no other.
func (c *connection) each(visit func(*sql.Rows), query string, args ...any) error {
	rows, err := c.sql.QueryContext(context.Background(), query, args...)
	if err != nil {
		return err
	}
	defer func() { _ = rows.Close() }()
	for rows.Next() {
		visit(rows)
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
	if err := c.readFormat(); err != nil {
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

func isUnwritable(err error) bool {
	switch resultCode(err) {
	case sqlite3.SQLITE_FULL, sqlite3.SQLITE_READONLY, sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_IOERR:
		return true
	default:
		return errors.Is(err, fs.ErrPermission) || errors.Is(err, syscall.EROFS) ||
			errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT)
	}
}
