package hook

import (
	"strings"
	"testing"
)

const first, second = "98176485-1649-4d04-a82e-513599a1ba4e", "70f869e1-8eeb-4928-adef-0a08234c6f62"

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
