package store

import (
	"errors"
	"fmt"
)

// ErrNewer is the error for a database that a later version of the program has written.
var ErrNewer = errors.New("it was written by a newer Agent Reaper: restart or upgrade this one")

// migrations lead from an empty database to today's. The user_version of a database counts those that it has had, so
// add to the end, and never edit one. A change to the shape of a document or of Record needs one too.
var migrations = [...]string{`
CREATE TABLE documents (key TEXT PRIMARY KEY, value BLOB NOT NULL);

CREATE TABLE history (
	id       INTEGER PRIMARY KEY AUTOINCREMENT,
	time     INTEGER NOT NULL, -- Unix nanoseconds
	elapsed  INTEGER NOT NULL, -- seconds since history began, less any leaps of the clock
	written  INTEGER NOT NULL, -- bytes since history began
	finished INTEGER NOT NULL,
	record   TEXT NOT NULL
);

CREATE TABLE mentions (
	kind   TEXT NOT NULL, -- pid or port
	number INTEGER NOT NULL,
	id     INTEGER NOT NULL,
	PRIMARY KEY (kind, number, id)
) WITHOUT ROWID;
CREATE INDEX mentions_by_id ON mentions (id);

CREATE TABLE totals (
	day       TEXT NOT NULL,
	program   TEXT NOT NULL,
	agent     TEXT NOT NULL,
	project   TEXT NOT NULL,
	trees     INTEGER NOT NULL,
	processes INTEGER NOT NULL,
	memory    INTEGER NOT NULL,
	PRIMARY KEY (day, program, agent, project)
) WITHOUT ROWID;
`}

// version is the number of migrations that the database has had.
func (c *connection) version() (int, error) {
	var version int
	switch err := c.row("PRAGMA user_version").Scan(&version); {
	case err != nil:
		return 0, err
	case version < 0:
		return 0, fmt.Errorf("%w: its format is %d", errDamaged, version)
	case version > len(migrations):
		return 0, fmt.Errorf("%w (format %d, and this one reads up to %d)", ErrNewer, version, len(migrations))
	}
	return version, nil
}

// migrate brings the database up to date. The folder must be locked.
func (c *connection) migrate() error {
	version, err := c.version()
	if err != nil || version == len(migrations) {
		return err
	}
	if err := c.exec("PRAGMA journal_mode = WAL"); err != nil {
		return err
	}
	return c.write(func(c *connection) error {
		for _, migration := range migrations[version:] {
			if err := c.exec(migration); err != nil {
				return err
			}
		}
		return c.exec(fmt.Sprintf("PRAGMA user_version = %d", len(migrations)))
	})
}
