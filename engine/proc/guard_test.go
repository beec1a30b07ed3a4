package proc

import (
	"flag"
	"math"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1") // the same cases run every time, unless the command line asks for others
	m.Run()
}

func TestAWitnessNamesItsGuardInAnyFolder(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		guard := ID{PID: rapid.IntRange(1, math.MaxInt32).Draw(t, "pid"), Start: rapid.Uint64().Draw(t, "start")}
		witness := rapid.String().Draw(t, "folder") + "/" + WitnessName(guard)
		if got, ok := GuardOf(witness); !ok || got != guard {
			t.Fatalf("GuardOf(%q) = %v, %v", witness, got, ok)
		}
	})
}

// A witness that remains has its trees reaped, so no other file may pass for one.
func FuzzGuardOf(f *testing.F) {
	for _, name := range []string{
		"", "reap-guard.412.9000", "reap-guard.412", "reap-guard.412.9000.log", "reap-guard.412.9000/", "reap-guard.+412.09000",
		"reap-guard. 412.9000", "reap-guard.-412.9000", "reap-guard.0.0", "reap-guard.412.18446744073709551616",
	} {
		f.Add("/tmp/" + name)
	}
	f.Fuzz(func(t *testing.T, witness string) {
		if guard, ok := GuardOf(witness); ok && (guard.PID <= 0 || !strings.HasSuffix("/"+witness, "/"+WitnessName(guard))) {
			t.Fatalf("%q is taken for the witness of %v", witness, guard)
		}
	})
}
