package store

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"io"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"
	"testing"
	"time"

	"agentreaper/engine/report"
)

// firstFormat is a database that the first release wrote. It has secrets such as Hunter1111abc in commands, names,
// evidence, totals, documents and free pages.
func firstFormat(t *testing.T) (folder string) {
	packed, err := gzip.NewReader(bytes.NewReader(contents(t, "testdata/format1.db.gz")))
	must(t, err)
	database, err := io.ReadAll(packed)
	must(t, err)
	return folderWith(t, database)
}

// connectAsIs does not migrate, like a program of the first release.
func connectAsIs(t *testing.T, folder string) *connection {
	c, err := dial(filepath.Join(folder, databaseName), "")
	must(t, err)
	t.Cleanup(func() { _ = c.close() })
	return c
}

func filesWithSecrets(t *testing.T, folder string) (found []string) {
	// The index is left out: closing it would drop this process's locks.
	for _, name := range []string{databaseName, databaseName + logSuffix} {
		if path := filepath.Join(folder, name); !isEmpty(path) && bytes.Contains(contents(t, path), []byte("Hunter")) {
			found = append(found, name)
		}
	}
	return found
}

// everything is what the database holds, as JSON with sorted keys and one value on each line.
func everything(t *testing.T, c *connection) []string {
	var text string
	must(t, c.row(`SELECT json_array(
		json((SELECT json_group_array(json_array(id, time, elapsed, written, finished, json(record))) FROM history)),
		json((SELECT json_group_array(json_array(kind, number, id)) FROM mentions)),
		json((SELECT json_group_array(json_array(day, program, agent, project, trees, processes, memory)) FROM totals)),
		json((SELECT json_group_object(key, json(CAST(value AS TEXT))) FROM documents)))`).Scan(&text))
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	var all any
	must(t, decoder.Decode(&all))
	lines, err := json.MarshalIndent(all, "", "")
	must(t, err)
	return strings.Split(string(lines), "\n")
}

func TestAnUpgradeTakesOutTheSecretsAndNothingElse(t *testing.T) {
	folder := firstFormat(t)
	running := connectAsIs(t, folder)
	must(t, running.exec(`UPDATE history SET record = replace(record, 'Hunter4444abc', 'Hunter4445abc')`))
	if found := filesWithSecrets(t, folder); len(found) != 2 {
		t.Fatalf("only %q hold secrets to begin with", found)
	}
	secret := regexp.MustCompile(`(me:)?Hunter\d{4}abc`)
	before := everything(t, running)

	s := open(t, folder)
	after := everything(t, s.conn)
	if len(after) != len(before) {
		t.Fatalf("%d values became %d", len(before), len(after))
	}
	for i, line := range before {
		if after[i] != secret.ReplaceAllString(line, "***") {
			t.Errorf("%s became %s", line, after[i])
		}
	}
	must(t, s.Check())
	if found := filesWithSecrets(t, folder); found != nil || s.conn.format != formatCurrent {
		t.Errorf("%q hold secrets in format %d", found, s.conn.format)
	}
}

func TestTotalsThatDifferedInASecretAreAddedUp(t *testing.T) {
	folder := firstFormat(t)
	must(t, connectAsIs(t, folder).exec(`DELETE FROM totals; INSERT INTO totals VALUES
		('2027-01-04', 'srv Hunter1234abc', '', '', 1, 2, 3), ('2027-01-04', 'srv Hunter5678abc', '', '', 1, 2, 3), ('2027-01-04', 'srv ***', '', '', 1, 2, 3)`))
	totals, err := open(t, folder).Totals(time.Time{})
	if want := []Share{{"srv ***", report.Tally{Trees: 3, Processes: 6, Memory: 9}}}; err != nil || !reflect.DeepEqual(totals.Programs, want) {
		t.Errorf("got %+v, %v", totals.Programs, err)
	}
}

func TestAnUpgradeRemovesWhatItCannotDecode(t *testing.T) {
	folder := firstFormat(t)
	must(t, connectAsIs(t, folder).exec(`UPDATE history SET record = '{Hunter' WHERE id = 2; UPDATE documents SET value = '{Hunter' WHERE key = 'agents'`))
	records, err := open(t, folder).Recent(99)
	if found := filesWithSecrets(t, folder); err != nil || len(records) != 7 || found != nil {
		t.Errorf("%d records are left (%v), and %q hold secrets", len(records), err, found)
	}
}

func TestAnInterruptedUpgradeIsFinished(t *testing.T) {
	folder := firstFormat(t)
	c := connectAsIs(t, folder)
	must(t, errors.Join(c.remask(), c.setFormat(formatRemasked)))
	open(t, folder)
	if found := filesWithSecrets(t, folder); found != nil {
		t.Errorf("%q hold secrets", found)
	}
}

func TestADatabaseThatCannotBeUpgradedIsMaskedAsItIsRead(t *testing.T) {
	s := &Store{folder: firstFormat(t)}
	must(t, readWithoutWriting(s.Path(), func(c *connection) error {
		var err error
		s.conn = c
		c.file, err = createPrivate(s.Path())
		records, recentErr := s.Recent(99)
		totals, totalsErr := s.Totals(time.Time{})
		agents, getErr := Get(s, Key[json.RawMessage]("agents"))
		shown, encodeErr := json.Marshal([]any{records, totals, agents})
		if len(records) != 8 || totals.Trees != 8 || !bytes.Contains(agents, []byte("remote")) || bytes.Contains(shown, []byte("Hunter")) {
			t.Errorf("got %s", shown)
		}
		return errors.Join(err, recentErr, totalsErr, getErr, encodeErr)
	}))
}
