package main

import (
	"fmt"
	"os"
	"runtime"
	"slices"
	"strconv"
	"syscall"
	"time"

	"agentreaper/test/stage"
)

// tellsOfTerm says when it is ready, and when it gets TERM.
const tellsOfTerm = `trap 'echo TERM; exit' TERM; echo ready; read line`

func guardWith(flags ...string) []string {
	return slices.Concat([]string{"reap", "guard"}, flags, []string{"--"})
}

func (b *bench) guard() {
	w := stage.New(b)
	defer w.Close()
	b.heading("reap guard beside tini, at %d processes", b.fill(w, b.size))
	tini := []string{"tini", "-s", "--"}
	hasTini := b.has("tini", "the figures for tini")

	trials := []trial{b.running(w, "true"), b.running(w, append(guardWith(), "true")...)}
	if hasTini {
		trials = append(trials, b.running(w, append(tini, "true")...))
	}
	times := b.medians(trials...)
	b.within("added to true", times[1]-times[0], 5*time.Millisecond)
	if hasTini {
		b.show("  by tini", span(times[2]-times[0]))
	}

	b.firstTerm(w, tini, hasTini)

	if runtime.GOOS != "linux" {
		b.leaveOut("guard's CPU while it waits", "it is only measured on Linux")
		return
	}
	const wait = 3 * time.Second
	waiting := func(wrapper []string) time.Duration {
		s := b.wrap(w, wrapper, time.Second)
		defer s.end()
		before := b.footprintOf(s.PID)
		time.Sleep(wait)
		return b.footprintOf(s.PID).cpu - before.cpu
	}
	used := waiting(guardWith("--watch-path", w.Project))
	b.judge(fmt.Sprint("CPU while it waits for ", wait), fmt.Sprintf("%7d µs", used.Microseconds()), "none", used == 0)
	if hasTini {
		b.show("  by tini", fmt.Sprintf("%7d µs", waiting(tini).Microseconds()))
	}
}

// wrap runs tellsOfTerm under a wrapper, and lets both settle.
func (b *bench) wrap(w *stage.World, wrapper []string, settle time.Duration) *shell {
	s := b.converse(w, w.Command(wrapper[0], slices.Concat(wrapper[1:], []string{"sh", "-c", tellsOfTerm})...))
	b.expect(s, "ready")
	time.Sleep(settle)
	return s
}

func (b *bench) firstTerm(w *stage.World, tini []string, hasTini bool) {
	after := func(wrapper []string, trigger func(*shell)) time.Duration {
		s := b.wrap(w, wrapper, 50*time.Millisecond)
		defer s.end()
		began := time.Now()
		trigger(s)
		return b.expect(s, "TERM").Sub(began)
	}
	terminate := func(s *shell) { w.Signal(s.Actor, syscall.SIGTERM) }
	trials := []trial{
		func() time.Duration {
			owner := b.converse(w, w.Command("cat"))
			defer owner.end()
			return after(guardWith("--watch-pid", strconv.Itoa(owner.PID)), func(*shell) { terminate(owner) })
		},
		func() time.Duration {
			path := w.WriteFile("{project}/watched", "")
			return after(guardWith("--watch-path", path), func(*shell) { b.must(os.Remove(path)) })
		},
		func() time.Duration { return after(guardWith(), terminate) },
	}
	if hasTini {
		trials = append(trials, func() time.Duration { return after(tini, terminate) })
	}
	times := b.medians(trials...)
	for i, trigger := range []string{"a process exits", "a path is deleted", "it gets TERM"} {
		b.within("first TERM after "+trigger, times[i], 10*time.Millisecond)
	}
	if hasTini {
		b.show("  by tini", span(times[3]))
	}
}
