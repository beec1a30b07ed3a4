package stop

import (
	"os/exec"
	"testing"
	"time"
)

// handlers are bodies of a function that handles TERM, and whether each surely ends every kind of shell.
var handlers = map[string]bool{
	"exit":                           true,
	"cd /none || exit 1; exit $?":    true,
	"exec true":                      true,
	"trap - TERM; kill $$":           true,
	"trap - TERM && kill -s TERM $$": true,
	"trap - 15 EXIT; kill 0":         true,
	"kill -9 $$":                     true,
	"a() { return; }; a; exit":       true,
	"{ :; exit; } >/dev/null 2>&1":   true,
	"while :; do break; done; exit":  true,
	"(return); exit":                 true,
	"if false; then exit 1; elif false; then exit 2; else exit; fi": true,

	": # runs on exit":                  false,
	"true docker exec db":               false,
	`echo "will exit soon"`:             false,
	"cd / || exit 1":                    false,
	"false && exit":                     false,
	"if false; then exit; fi":           false,
	"for x in $no; do exit; done":       false,
	"kill $! || return 0":               false,
	"true kill $(echo $$)":              false,
	"true && return; exit":              false,
	"command return; exit":              false,
	"eval return; exit":                 false,
	"break; exit":                       false,
	"(exit)":                            false,
	"exit &":                            false,
	"exit | cat":                        false,
	": $(exit)":                         false,
	"a() { exit; }":                     false,
	"exec 2>/dev/null":                  false,
	"exec $nothing":                     false,
	"exit >/none/log":                   false,
	"builtin exit":                      false,
	": $((1/0)); exit":                  false,
	"trap - TERM; kill -0 $$":           false,
	"trap '' TERM; kill 0":              false,
	"false && trap - TERM; kill $$":     false,
	"trap - TERM; trap : TERM; kill $$": false,
	"a() { false || return; exit; }; a": false,
}

func handling(body string) string { return "bye() {\n" + body + "\n}\ntrap bye TERM\n" }

func TestAHandlerExitsOnlyIfItDoesOnEveryPath(t *testing.T) {
	for body, want := range handlers {
		s := newShellScript()
		s.add(handling(body))
		if len(s.onTerm) == 0 || s.surelyExits(s.onTerm[0]) != want {
			t.Errorf("%s: want %t", body, want)
		}
	}
}

func TestNoRealShellTakesItsNextStepAfterAHandler(t *testing.T) {
	scripts := []string{"TRAPTERM() { :; }\n", "set -u\n" + handling(": $unset; exit"), handling(": /none/*; exit"), "trap -- exit TERM\n"}
	for body := range handlers {
		scripts = append(scripts, handling(body))
	}
	for _, name := range []string{"bash", "dash", "zsh"} {
		t.Run(name, func(t *testing.T) {
			program, err := exec.LookPath(name)
			if err != nil || testing.Short() {
				t.Skip("it needs this shell, and starts it many times")
			}
			for _, text := range scripts {
				snapshot, tree, done := script(t, "#!"+program+"\n"+text+pause+" &\nwait $!\n: >$DONE")
				if outcome := stopTree(snapshot, tree, 500*time.Millisecond); exists(done) || len(outcome.Survivors) > 0 {
					t.Errorf("%snext step taken: %t; %+v", text, exists(done), outcome)
				}
			}
		})
	}
}
