package scan

import (
	"bytes"
	"encoding/json"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"pgregory.net/rapid"

	"agentreaper/engine/agents"
	"agentreaper/engine/proc"
)

var recorded = proc.Process{ID: proc.ID{PID: 412, Start: 9000}, Started: time.Date(2027, time.January, 4, 9, 0, 0, 7e8, time.UTC)}

const busyRecord = `{"pid":412,"procStart":"9000","sessionId":"now","jobId":"j1","status":"busy","statusUpdatedAt":1799053200000,"new":[1]}`

// recordReader returns what reads a session's record in a folder that has the job j1, and a job's record outside jobs/.
func recordReader(t testing.TB) func(session []byte) (*agents.Record, error) {
	folder := t.TempDir()
	write := func(name string, text []byte) error {
		path := filepath.Join(folder, name)
		return errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, text, 0o600))
	}
	if err := errors.Join(
		write("jobs/j1/state.json", []byte(`{"movedFromSessionId":"before"}`)),
		write("state.json", []byte(`{"movedFromSessionId":"outside"}`)),
	); err != nil {
		t.Fatal(err)
	}
	return func(session []byte) (*agents.Record, error) {
		if err := write("sessions/412.json", session); err != nil {
			panic(err)
		}
		return claudeRecord(&recorded, folder)
	}
}

func TestARecordThatIsCutShortIsUnknownAndNotAbsent(t *testing.T) {
	read := recordReader(t)
	record, err := read([]byte(busyRecord))
	if err != nil || record.Status != agents.Busy || !slices.Equal(record.Runs, []string{"now", "before"}) || record.Changed.Unix() != 1799053200 {
		t.Fatalf("got %+v, %v", record, err)
	}
	for end := range len(busyRecord) {
		if record, err := read([]byte(busyRecord[:end])); err == nil {
			t.Errorf("%q gives %+v", busyRecord[:end], record)
		}
	}
}

func TestARecordIsBelievedUnlessItNamesAnotherProcess(t *testing.T) {
	own := map[string]bool{
		"9000": true, "9001": false, "Mon Jan  4 09:00:00 2027": true, "Mon Jan  4 09:00:01 2027 ": true, "Mon Jan  4 08:59:58 2027": false,
		"": true, "a form that is yet to come": true,
	}
	read := recordReader(t)
	rapid.Check(t, func(t *rapid.T) {
		session := claudeSession{
			PID: rapid.IntRange(411, 413).Draw(t, "pid"), Name: rapid.String().Draw(t, "name"),
			ProcStart: rapid.SampledFrom(slices.Sorted(maps.Keys(own))).Draw(t, "start"),
		}
		text, _ := json.Marshal(session)
		record, err := read(text)
		if err != nil || (record != nil) != (session.PID == 412 && own[session.ProcStart]) || record != nil && record.Name != session.Name {
			t.Fatalf("%s gives %+v, %v", text, record, err)
		}
	})
}

func FuzzClaudeRecord(f *testing.F) {
	for _, text := range []string{busyRecord, "", "null", "[]", `{"pid":"412"}`, `{"pid":412,"jobId":".."}`, `{"pid":412,"jobId":"j1/../.."}`, `{"pid":412,"jobId":"\u0000"}`} {
		f.Add([]byte(text))
	}
	read := recordReader(f)
	f.Fuzz(func(t *testing.T, text []byte) {
		record, err := read(text)
		if record != nil && (err != nil || slices.Contains(record.Runs, "") || slices.Contains(record.Runs, "outside") && !bytes.Contains(text, []byte("outside"))) {
			t.Fatalf("got %+v, %v", record, err)
		}
	})
}

func TestAPathThatHangsIsWaitedForOnceAndTriedAgainWhenItAnswers(t *testing.T) {
	var looks atomic.Int64
	path, answers := t.TempDir(), make(chan struct{})
	look := func(string) (int64, error) {
		defer func() { <-answers }()
		return looks.Add(1), nil
	}
	for range 3 {
		if _, err := WithTimeout(path, look); !errors.Is(err, ErrHangs) {
			t.Fatal(err)
		}
	}
	close(answers)
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(time.Millisecond) {
		if count, err := WithTimeout(path, look); err == nil {
			if count != 2 {
				t.Errorf("it was looked at %d times, want 2", count)
			}
			return
		}
	}
	t.Error("it was never tried again")
}
