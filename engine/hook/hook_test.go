package hook

import (
	"slices"
	"strings"
	"testing"

	"agentreaper/engine/proc"
	"agentreaper/engine/scan"
)

const first, second = "98176485-1649-4d04-a82e-513599a1ba4e", "70f869e1-8eeb-4928-adef-0a08234c6f62"

func TestWhatABackgroundSessionDoesToADrain(t *testing.T) {
	for _, test := range []struct {
		name, ended, state string
		handedOver         bool
		runs               []string
	}{
		{"moved away", first, "working", true, []string{first}},
		{"moved away, and its turn is done", first, "done", true, []string{first}},
		{"moved away, and stopped at once", first, "stopped", false, []string{first}},
		{"the background session was stopped", second, "stopped", false, []string{second, first}},
		{"the background session may be restarted", second, "working", true, []string{second, first}},
		{"a state of a later version", second, "dozing", true, []string{second, first}},
		{"another run", "0000000000000000", "working", false, []string{"0000000000000000"}},
	} {
		intent := drainOf(proc.ID{PID: 7}, []string{test.ended}, []scan.ClaudeJob{{Session: second, MovedFrom: first, State: test.state}})
		if intent.HandedOver != test.handedOver || !slices.Equal(intent.Runs, test.runs) {
			t.Errorf("%s: %+v", test.name, intent)
		}
	}
}

func FuzzReadEvent(f *testing.F) {
	for _, session := range []string{first, "", "tmp", "../" + first, first + `\n` + second, "-" + first} {
		f.Add(`{"hook_event_name":"SessionStart","session_id":"` + session + `"}`)
	}
	f.Fuzz(func(t *testing.T, input string) {
		e, err := readEvent(strings.NewReader(input))
		if err == nil && (len(e.Session) < 16 || e.Session[0] == '-' || strings.ContainsAny(e.Session, "/. \n\x00")) {
			t.Errorf("accepted the session %q", e.Session)
		}
	})
}
