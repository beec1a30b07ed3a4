package verdict

import (
	"strings"
	"testing"
	"time"

	"agentreaper/engine/proc"
)

func wakes(_ *world, p *proc.Process) { p.Counters.Ran += 80_000 }

func TestAnUnlistedJobThatKeepsWakingIsOfferedByItself(t *testing.T) {
	every := func(looks int) sign {
		n := 0
		return func(w *world, p *proc.Process) {
			if n++; n%looks == 0 {
				wakes(w, p)
			}
		}
	}
	for name, test := range map[string]struct {
		command string
		listens bool
		give    sign
		single  bool
	}{
		"at every look":        {"python poll.py", false, wakes, true},
		"every five minutes":   {"python poll.py", false, every(20), true},
		"on a Mac":             {"python poll.py", false, func(_ *world, p *proc.Process) { p.Counters.SystemCalls++ }, true},
		"once":                 {"python poll.py", false, every(50), false},
		"a server":             {"python serve.py", true, wakes, false},
		"a catalogued watcher": {"tsc --watch", false, wakes, false},
	} {
		w := newWorld()
		job := w.orphan(test.command, commandOf(deadAgent))
		if test.listens {
			holding(listener)(job)
		}
		f := findingWith(w.live(17, job, test.give).Findings, job)
		if f.Verdict != KillReady || f.InReapAll == test.single || strings.Contains(f.Reason, "keeps waking") != test.single {
			t.Errorf("%s: %s, in Reap Now for all: %t. %s", name, f.Verdict, f.InReapAll, f.Reason)
		}
	}
}

func TestAJobThatWokeInALongGapIsSingleUntilItHasSleptForAWait(t *testing.T) {
	w := newWorld()
	job := w.orphan("python poll.py", commandOf(deadAgent))
	w.sweep(time.Second)
	wakes(w, job)
	if findingWith(w.sweep(time.Hour).Findings, job).InReapAll {
		t.Error("it is not single")
	}
	if !findingWith(w.live(16, job, nothing).Findings, job).InReapAll {
		t.Error("it stays single")
	}
}

func TestAServerUnderAWatcherIsReapedOnlyIfItsUseWouldShow(t *testing.T) {
	onAMac := func(_ *world, p *proc.Process) { p.Counters.SystemCalls++ }
	for name, test := range map[string]struct {
		command string
		give    sign
		want    string
	}{
		"Python that sleeps":       {"python api.py", nothing, "reaped abandoned"},
		"Python that wakes":        {"python api.py", wakes, "offered suspected"},
		"Node, whose writes count": {"node api.js", wakes, "reaped abandoned"},
		"Node on a Mac":            {"node api.js", onAMac, "offered suspected"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld()
			api := w.start(w.start(deadTask(w), "nodemon"), test.command, holding(listener))
			ruling := w.live(17, api, test.give)
			expect(t, ruling, api, test.want)
			if f := findingWith(ruling.Findings, api); f.Basis == Suspected && f.InReapAll {
				t.Errorf("it is not single: %s", f.Reason)
			}
		})
	}
}
