package stop

import "testing"

func TestOnlyATrapThatReturnsToAWaitRunsTheNextStep(t *testing.T) {
	const waiting = "; sleep 9 & wait; release"
	for script, want := range map[string]bool{
		"trap 'echo bye' TERM" + waiting:                                     true,
		"tidy() { rm lock; }; trap tidy EXIT INT SIGTERM" + waiting:          true,
		"trap : 15; read -r line; release":                                   true,
		"trap 'rm lock; exit 1' TERM" + waiting:                              false,
		"a() { b; }; b() { :; exit; }; trap a TERM" + waiting:                false,
		"a() { b; }; b() { a; exit; }; trap a TERM" + waiting:                true,
		"trap -- 'rm lock; exit' TERM" + waiting:                             false,
		`trap "rm '$lock'; exit $code" TERM` + waiting:                       false,
		`trap "trap - TERM; kill $$" TERM` + waiting:                         false,
		"trap : EXIT; for s in INT TERM; do trap : $s; done" + waiting:       true,
		"trap : EXIT; for s in INT TERM; do trap exit $s; done" + waiting:    false,
		"trap : EXIT; trap : {INT,TERM}" + waiting:                           true,
		"trap : EXIT; trap $both" + waiting:                                  true,
		"trap : EXIT; builtin trap : TERM" + waiting:                         true,
		`trap : EXIT; eval "trap '$handler' TERM"` + waiting:                 true,
		"(trap 'trap - TERM; kill $$' TERM" + waiting + ")":                  true,
		"a() { trap 'trap - TERM; kill $$' TERM" + waiting + "; }; a &":      true,
		"trap : TERM; a & sleep 1; for x in b c; do $x & done; command wait": false,
		"trap 'trap - TERM; kill $$' TERM" + waiting:                         false,
		"trap 'rm lock' EXIT" + waiting:                                      false,
		"trap : EXIT; trap '' TERM" + waiting:                                false,
		"trap 'kill $!' TERM; server & wait":                                 false,
		"trap 'rm lock' TERM; sleep 9; release":                              true,
		"trap : EXIT; echo 'trap : TERM'" + waiting:                          false,
		"trap : 'TERM'" + waiting:                                            true,
		"trap : TERM; . $library; run":                                       true,
		"trap exit TERM; . $library" + waiting:                               false,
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

func TestEveryWayToWaitCounts(t *testing.T) {
	for _, wait := range []string{
		"builtin wait", "command -- wait", `\wait`, "'wait'", "builtin read x", "mapfile x", "select x in a; do :; done",
		": <fifo", "while kill -0 $p; do sleep .1; done", "for ((;;)); do sleep .1; done",
	} {
		s := newShellScript()
		s.add("trap : TERM; " + wait + "; release; server & wait")
		if !s.termRunsNextStep() {
			t.Errorf("%s was missed", wait)
		}
	}
}
