package store

import (
	"errors"
	"fmt"

	sqlite3 "modernc.org/sqlite/lib"
)

// ErrNewer is the error for a database that a later version of the program has written.
var ErrNewer = errors.New("it was written by a newer Agent Reaper: restart or upgrade this one")

// The user_version of a database is its format. A change to the tables, or to the shape of a document or of Record,
// needs a new one, and a step in migrate.
const (
	formatEmpty    = iota
	formatFirst    // may hold secrets that its masking missed
	formatRemasked // holds them only in free pages and the log
	formatCurrent
)

const tables = `
CREATE TABLE IF NOT EXISTS documents (key TEXT PRIMARY KEY, value BLOB NOT NULL);

CREATE TABLE IF NOT EXISTS history (
	id       INTEGER PRIMARY KEY AUTOINCREMENT,
	time     INTEGER NOT NULL, -- Unix nanoseconds
	elapsed  INTEGER NOT NULL, -- seconds since history began, less any leaps of the clock
	written  INTEGER NOT NULL, -- bytes since history began
	finished INTEGER NOT NULL,
	record   TEXT NOT NULL
);

CREATE TABLE IF NOT EXISTS mentions (
	kind   TEXT NOT NULL, -- pid or port
	number INTEGER NOT NULL,
	id     INTEGER NOT NULL,
	PRIMARY KEY (kind, number, id)
) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS mentions_by_id ON mentions (id);

CREATE TABLE IF NOT EXISTS totals (
	day       TEXT NOT NULL,
	program   TEXT NOT NULL,
	agent     TEXT NOT NULL,
	project   TEXT NOT NULL,
	trees     INTEGER NOT NULL,
	processes INTEGER NOT NULL,
	memory    INTEGER NOT NULL,
	PRIMARY KEY (day, program, agent, project)
) WITHOUT ROWID;
`

// everyColumn fails if a table is not as above.
const everyColumn = `SELECT key, value, history.id, time, elapsed, written, finished, record, kind, number, mentions.id,
	day, program, agent, project, trees, processes, memory FROM documents, history, mentions, totals LIMIT 0`

// readFormat fails for a format that this program cannot use.
func (c *connection) readFormat() error {
	err := c.row("PRAGMA user_version").Scan(&c.format)
	switch {
	case err != nil:
		return err
	case c.format < 0:
		return fmt.Errorf("%w: its format is %d", errDamaged, c.format)
	case c.format > formatCurrent:
		return fmt.Errorf("%w (format %d, and this one reads up to %d)", ErrNewer, c.format, formatCurrent)
	}
	return nil
}

func (c *connection) setFormat(format int) error {
	return c.exec(fmt.Sprintf("PRAGMA user_version = %d", format))
}

// migrate brings the database up to date. The folder must be locked.
func (c *connection) migrate() error {
	if c.format == formatCurrent {
		return nil
	}
	if err := c.exec("PRAGMA journal_mode = WAL"); err != nil {
		return err
	}
	err := c.write(func(c *connection) error {
		if err := c.repair(); err != nil {
			return err
		}
		switch c.format {
		case formatEmpty:
			return c.setFormat(formatCurrent)
		case formatFirst:
			return errors.Join(c.remask(), c.setFormat(formatRemasked))
		}
		return nil
	})
	if err != nil {
		return err
	}
	// Scrubbing needs room on the disk and no other reader. The database works without it, so the next program tries again.
	if c.readFormat() == nil && c.format == formatRemasked {
		_ = c.scrub()
	}
	return nil
}

// scrub rewrites the file and empties the log, so that neither holds anything that was replaced or removed.
func (c *connection) scrub() error {
	if err := c.exec("VACUUM"); err != nil {
		return err
	}
	var busy, frames, copied int
	if err := c.row("PRAGMA wal_checkpoint(TRUNCATE)").Scan(&busy, &frames, &copied); err != nil || busy != 0 {
		return err
	}
	return c.setFormat(formatCurrent)
}

// repair creates any table that is missing. One that has lost a column is damage.
func (c *connection) repair() error {
	err := c.exec(tables + everyColumn)
	if resultCode(err) == sqlite3.SQLITE_ERROR {
		return fmt.Errorf("%w: %w", errDamaged, err)
	}
	return err
}
