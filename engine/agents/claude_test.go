package agents

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"
	"testing"
	"testing/fstest"
	"time"

	"pgregory.net/rapid"
)

var recorded = Process{PID: 412, Start: 9000, Folder: "/claude", Started: time.Date(2027, time.January, 4, 9, 0, 0, 7e8, time.UTC)}

const busyRecord = `{"pid":412,"procStart":"9000","sessionId":"now","jobId":"j1","status":"busy","statusUpdatedAt":1799053200000,"new":[1]}`

// read reads a session's record in a folder that has the job j1, and a job's record outside jobs/.
func read(session []byte) (*Record, error) {
	return claudeRecord(fstest.MapFS{
		"claude/jobs/j1/state.json": {Data: []byte(`{"movedFromSessionId":"before"}`)},
		"claude/state.json":         {Data: []byte(`{"movedFromSessionId":"outside"}`)},
		"claude/sessions/412.json":  {Data: session},
	}, recorded)
}

func TestARecordThatIsCutShortIsUnknownAndNotAbsent(t *testing.T) {
	record, err := read([]byte(busyRecord))
	if err != nil || record.Status != Busy || !slices.Equal(record.Runs, []string{"now", "before"}) || record.Changed.Unix() != 1799053200 {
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
	f.Fuzz(func(t *testing.T, text []byte) {
		record, err := read(text)
		if record != nil && (err != nil || slices.Contains(record.Runs, "") || slices.Contains(record.Runs, "outside") && !bytes.Contains(text, []byte("outside"))) {
			t.Fatalf("got %+v, %v", record, err)
		}
	})
}

func TestWhatABackgroundSessionDoesToADrain(t *testing.T) {
	for _, test := range []struct {
		name, ended, state string
		handedOver         bool
		runs               []string
	}{
		{"moved away", "first", "working", true, []string{"first"}},
		{"moved away, and its turn is done", "first", "done", true, []string{"first"}},
		{"moved away, and stopped at once", "first", "stopped", false, []string{"first"}},
		{"the background session was stopped", "second", "stopped", false, []string{"second", "first"}},
		{"the background session may be restarted", "second", "working", true, []string{"second", "first"}},
		{"a state of a later version", "second", "dozing", true, []string{"second", "first"}},
		{"another run", "0000000000000000", "working", false, []string{"0000000000000000"}},
	} {
		record := `{"sessionId":"second","movedFromSessionId":"first","state":"` + test.state + `"}`
		runs, carriedOn := claudeHandover(fstest.MapFS{"c/jobs/j/state.json": {Data: []byte(record)}}, "/c", []string{test.ended})
		if carriedOn != test.handedOver || !slices.Equal(runs, test.runs) {
			t.Errorf("%s: %v, %v", test.name, runs, carriedOn)
		}
	}
}
