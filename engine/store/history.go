package store

import (
	"database/sql"
	"encoding/json"
	"errors"
	"time"

	"agentreaper/engine/report"
)

// The limits of history. The totals have none.
const (
	MaxAge   = 90 * 24 * time.Hour
	MaxBytes = 32 << 20

	// maxLeap is the most that the time between two records adds to the age of those before, so that a clock that
	// jumps ahead by years costs a week of history and not all of it.
	maxLeap = 7 * 24 * time.Hour
)

// maxMatches is how many records ByPID and ByPort return.
const maxMatches = 20

// Begin puts records on the disk, unfinished, and sets their IDs. Call it before the first signal.
func (s *Store) Begin(records []report.Record) error {
	if len(records) == 0 {
		return nil
	}
	return s.use(func(c *connection) error {
		return c.writeDurably(func(c *connection) error {
			if err := c.prune(); err != nil {
				return err
			}
			for i := range records {
				records[i].Finished = false
				if err := c.insert(&records[i]); err != nil {
					return err
				}
			}
			return nil
		})
	})
}

// Finish completes records, and adds what did not survive to the totals. Finishing a record again changes nothing.
func (s *Store) Finish(records []report.Record) error {
	if len(records) == 0 {
		return nil
	}
	return s.write(func(c *connection) error {
		for i := range records {
			if err := c.finish(&records[i]); err != nil {
				return err
			}
		}
		return nil
	})
}

func (c *connection) finish(r *report.Record) error {
	var finished bool
	err := c.row("SELECT finished FROM history WHERE id = ? AND time = ?", r.ID, r.Time.UnixNano()).Scan(&finished)
	if errors.Is(err, sql.ErrNoRows) {
		// It was begun in a database that has since been replaced, or could not be begun at all.
		err = c.insert(r)
	}
	r.Finished = true
	if err != nil || finished {
		return err
	}
	encoded, err := json.Marshal(r)
	if err != nil {
		return err
	}
	if err := c.exec("UPDATE history SET finished = 1, record = ? WHERE id = ?", string(encoded), r.ID); err != nil {
		return err
	}
	if err := c.mention(r); err != nil {
		return err
	}
	return c.addToTotals(totalsRow{day(r.Time), r.Name, r.Agent, r.Project, r.Freed()})
}

// position is how far history had come with one record. Both of its measures only grow.
type position struct{ time, elapsed, written int64 }

// end is the position of the newest record, or zero.
func (c *connection) end() (position, error) {
	var p position
	const newest = "SELECT CAST(time AS INT), CAST(elapsed AS INT), CAST(written AS INT) FROM history ORDER BY id DESC LIMIT 1"
	err := c.row(newest).Scan(&p.time, &p.elapsed, &p.written)
	if errors.Is(err, sql.ErrNoRows) {
		return p, nil
	}
	return p, err
}

func (c *connection) insert(r *report.Record) error {
	last, err := c.end()
	if err != nil {
		return err
	}
	encoded, err := json.Marshal(r)
	if err != nil {
		return err
	}
	leap := min(max(r.Time.Unix()-last.time/int64(time.Second), 0), int64(maxLeap/time.Second))
	err = c.row("INSERT INTO history (time, elapsed, written, finished, record) VALUES (?, ?, ?, 0, ?) RETURNING id",
		r.Time.UnixNano(), last.elapsed+leap, last.written+int64(len(encoded)), string(encoded)).Scan(&r.ID)
	if err != nil {
		return err
	}
	return c.mention(r)
}

// mention indexes a record by its PIDs and ports.
func (c *connection) mention(r *report.Record) error {
	pids := make([]int, len(r.Processes))
	for i, p := range r.Processes {
		pids[i] = p.PID
	}
	encoded, err := json.Marshal(map[string][]int{"pid": pids, "port": r.Ports})
	if err != nil {
		return err
	}
	return c.exec(`INSERT OR IGNORE INTO mentions
		SELECT kind.key, number.value, ? FROM json_each(?) AS kind, json_each(kind.value) AS number`, r.ID, string(encoded))
}

// prune removes what is past a limit. It reads only the records that it removes, and the first that it keeps.
func (c *connection) prune() error {
	last, err := c.end()
	if err != nil {
		return err
	}
	const firstKept = "(SELECT id FROM history WHERE elapsed >= ?1 AND written > ?2 ORDER BY id LIMIT 1)"
	return c.exec("DELETE FROM mentions WHERE id < "+firstKept+"; DELETE FROM history WHERE id < "+firstKept,
		last.elapsed-int64(MaxAge/time.Second), last.written-MaxBytes)
}

// Recent returns up to limit records, newest first.
func (s *Store) Recent(limit int) ([]report.Record, error) {
	return s.records("ORDER BY id DESC LIMIT ?", max(limit, 0))
}

// After returns the records that were begun after the one with this ID, newest first.
func (s *Store) After(id int64) ([]report.Record, error) {
	return s.records("WHERE id > ? ORDER BY id DESC", id)
}

// Before returns up to limit records that were begun before the one with this ID, newest first.
func (s *Store) Before(id int64, limit int) ([]report.Record, error) {
	return s.records("WHERE id < ? ORDER BY id DESC LIMIT ?", id, limit)
}

// ByPID returns the latest records of trees in which a process had pid, newest first.
func (s *Store) ByPID(pid int) ([]report.Record, error) { return s.mentioning("pid", pid) }

// ByPort returns the latest records of trees that listened on port, newest first.
func (s *Store) ByPort(port int) ([]report.Record, error) { return s.mentioning("port", port) }

func (s *Store) mentioning(kind string, number int) ([]report.Record, error) {
	return s.records(`WHERE id IN (SELECT id FROM mentions WHERE kind = ? AND number = ? ORDER BY id DESC LIMIT ?)
		ORDER BY id DESC`, kind, number, maxMatches)
}

func (s *Store) records(clause string, args ...any) ([]report.Record, error) {
	var records []report.Record
	err := s.read(func(c *connection) error {
		records = nil
		return c.each(func(rows *sql.Rows) {
			var (
				id      int64
				encoded []byte
				r       report.Record
			)
			if rows.Scan(&id, &encoded) != nil || json.Unmarshal(encoded, &r) != nil {
				return
			}
			if c.format == formatFirst { // the disk had no room to migrate it
				remaskRecord(&r)
			}
			r.ID = id
			r.FillCommand()
			records = append(records, r)
		}, "SELECT id, record FROM history "+clause, args...)
	})
	return records, err
}
