package scan

import (
	"flag"
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"agentreaper/engine/proc"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1") // the same cases run every time, unless the command line asks for others
	m.Run()
}

// statLine has every field of a real one, with a name that looks like the end of the name.
const statLine = "412 (a) Z 1 (b) S 400 412 399 34816 412 4194304 96 61 0 0 7 5 3 2 20 -5 4 0 9000 2592768 218 18446744073709551615 " +
	"94245 94263 14072 0 0 0 0 0 0 0 0 0 17 1 0 0 0 0 0 94279 94280 94300 14073 14074 14074 14075 0\n"

func TestStatLines(t *testing.T) {
	var got stat
	want := stat{
		pid: 412, name: "a) Z 1 (b", state: 'S', parent: 400, group: 412, session: 399, tty: 34816, foreground: true,
		ticks: 17, threads: 4, start: 9000, pages: 218, childFaults: 61,
	}
	if err := got.parse([]byte(statLine)); err != nil || got != want {
		t.Errorf("got %+v, %v", got, err)
	}
	for end := range strings.Index(statLine, " 218") {
		if err := got.parse([]byte(statLine[:end])); err == nil {
			t.Errorf("%q is accepted", statLine[:end])
		}
	}
}

func TestNoNameChangesTheRestOfAStatLine(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		number := rapid.IntRange(1, 1<<22)
		want := stat{
			name:  string(rapid.SliceOfN(rapid.SampledFrom([]byte("() \n1Z-\xff")), 0, 64).Draw(t, "name")),
			state: rapid.SampledFrom([]byte("RSDTtZXI")).Draw(t, "state"), start: rapid.Uint64().Draw(t, "start"),
			pid: number.Draw(t, "pid"), parent: number.Draw(t, "parent"), group: number.Draw(t, "group"), session: number.Draw(t, "session"),
			tty: proc.Device(number.Draw(t, "tty")), threads: 1,
		}
		line := fmt.Sprintf("%d (%s) %c %d %d %d %d -1 0 0 0 0 0 0 0 0 0 -2 -20 1 0 %d 0 0 0\n",
			want.pid, want.name, want.state, want.parent, want.group, want.session, want.tty, want.start)
		got := stat{name: "the last reading", kernel: true}
		if err := got.parse([]byte(line)); err != nil || got != want {
			t.Fatalf("%q gives %+v, %v", line, got, err)
		}
	})
}

func FuzzStat(f *testing.F) {
	for _, line := range []string{statLine, "", "1 () ", ")(", "(x) S"} {
		f.Add([]byte(line))
	}
	f.Fuzz(func(t *testing.T, line []byte) {
		before := stat{pid: 1, name: "init", start: 1}
		got := before
		if err := got.parse(line); err != nil && got != before || err == nil && !strings.Contains(string(line), "("+got.name+")") {
			t.Fatalf("got %+v, %v", got, err)
		}
	})
}
