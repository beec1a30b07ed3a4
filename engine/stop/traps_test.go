package stop

import "testing"

func TestOnlyATrapThatReturnsToAWaitRunsTheNextStep(t *testing.T) {
	const waiting = "; sleep 9 & wait; release"
	for script, want := range map[string]bool{
		"trap 'echo bye' TERM" + waiting:                            true,
		"tidy() { rm lock; }; trap tidy EXIT INT SIGTERM" + waiting: true,
		"trap : 15; read -r line; release":                          true,
		"trap 'rm lock; exit 1' TERM" + waiting:                     false,
		"a() { b; }; b() { a; exit; }; trap a TERM" + waiting:       false,
		"trap 'trap - TERM; kill $$' TERM" + waiting:                false,
		"trap 'rm lock' EXIT" + waiting:                             false,
		"trap : EXIT; trap '' TERM" + waiting:                       false,
		"trap 'kill $!' TERM; server & wait":                        false,
		"trap 'rm lock' TERM; sleep 9; release":                     false,
		"trap : EXIT; echo 'trap : TERM'" + waiting:                 false,
		"trap : 'TERM'" + waiting:                                   true,
		"trap : TERM; . $library; run":                              true,
		"trap exit TERM; . $library" + waiting:                      false,
		// The shell catches TERM, so these have a trap that was not found.
		"set_traps" + waiting: true,
		"trap (":              true,
	} {
		s := newShellScript()
		s.add(script)
		if got := s.termRunsNextStep(); got != want {
			t.Errorf("%s: got %t", script, got)
		}
	}
}
