package store

import (
	"bytes"
	"database/sql"
	"encoding/json"
	"strings"

	"agentreaper/engine/mask"
	"agentreaper/engine/report"
)

// remask masks again what was stored in format 1, whose masking let some secrets through.
func (c *connection) remask() error {
	if err := c.rewrite("history", "record", remaskEncodedRecord); err != nil {
		return err
	}
	if err := c.rewrite("documents", "value", remaskDocument); err != nil {
		return err
	}
	return c.remaskTotals()
}

// rewrite passes each value of a column through change, a few at a time. A value that cannot be decoded may hold a
// secret, and is of no use: change returns nil for it, and its row is removed.
func (c *connection) rewrite(table, column string, change func(stored []byte) []byte) error {
	for last, more := int64(0), true; more; {
		batch := map[int64][]byte{}
		err := c.each(func(rows *sql.Rows) {
			var stored []byte
			if rows.Scan(&last, &stored) == nil {
				batch[last] = change(stored)
			}
		}, "SELECT rowid, "+column+" FROM "+table+" WHERE rowid > ? ORDER BY rowid LIMIT 100", last)
		for id, value := range batch {
			switch {
			case err != nil:
			case value == nil:
				err = c.exec("DELETE FROM "+table+" WHERE rowid = ?", id)
			default:
				err = c.exec("UPDATE "+table+" SET "+column+" = ? WHERE rowid = ?", string(value), id)
			}
		}
		if err != nil {
			return err
		}
		more = len(batch) > 0
	}
	return nil
}

func remaskEncodedRecord(stored []byte) []byte {
	var r report.Record
	if json.Unmarshal(stored, &r) != nil {
		return nil
	}
	remaskRecord(&r)
	encoded, _ := json.Marshal(r) // it has just been decoded
	return encoded
}

func remaskRecord(r *report.Record) {
	r.Name, r.Project, r.Reason = mask.Text(r.Name), mask.Text(r.Project), mask.Text(r.Reason)
	for i, sentence := range r.Evidence {
		if before, pattern, found := strings.Cut(sentence, "pattern is `"); found {
			r.Evidence[i] = before + "pattern is `" + mask.Pattern(strings.TrimSuffix(pattern, "`.")) + "`."
		} else {
			r.Evidence[i] = mask.Text(sentence)
		}
	}
	remaskAll(r.Removed)
	remaskAll(r.DumpNotes)
	for i := range r.Processes {
		p := &r.Processes[i]
		p.Command, p.Folder = mask.Text(p.Command), mask.Text(p.Folder)
		remaskAll(p.Connections)
		for name, value := range p.Markers {
			p.Markers[name] = strings.TrimPrefix(mask.Text(name+"="+value), name+"=")
		}
	}
}

func remaskAll(texts []string) {
	for i, text := range texts {
		texts[i] = mask.Text(text)
	}
}

// remaskTotals adds together the rows whose names differed only in a secret.
func (c *connection) remaskTotals() error {
	var changed []totalsRow
	err := c.eachTotal("", func(row totalsRow) {
		if row.masked() != row {
			changed = append(changed, row)
		}
	})
	if err != nil {
		return err
	}
	for _, row := range changed {
		err := c.exec("DELETE FROM totals WHERE day = ? AND program = ? AND agent = ? AND project = ?", row.day, row.program, row.agent, row.project)
		if err != nil {
			return err
		}
	}
	for _, row := range changed {
		if err := c.addToTotals(row.masked()); err != nil {
			return err
		}
	}
	return nil
}

func (row totalsRow) masked() totalsRow {
	row.program, row.project = mask.Text(row.program), mask.Text(row.project)
	return row
}

func remaskDocument(stored []byte) []byte {
	var document any
	decoder := json.NewDecoder(bytes.NewReader(stored))
	decoder.UseNumber() // times in nanoseconds do not fit a float
	if decoder.Decode(&document) != nil {
		return nil
	}
	encoded, _ := json.Marshal(remaskField("", document)) // it has just been decoded
	return encoded
}

// remaskField masks only the fields that hold free text. Others, such as the ID of a boot, look like keys and must stay.
func remaskField(name string, value any) any {
	switch value := value.(type) {
	case string:
		if name == "name" || name == "summary" || name == "text" {
			return mask.Text(value)
		}
	case []any:
		for i := range value {
			value[i] = remaskField(name, value[i])
		}
	case map[string]any:
		fields := make(map[string]any, len(value))
		for key, field := range value {
			if name == "comebacks" { // its keys hold a rule's pattern
				key = mask.Pattern(key)
			}
			fields[key] = remaskField(key, field)
		}
		return fields
	}
	return value
}
