package main

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
)

const psLine = "ps -eo pid,ppid,tty,args"

// timed is a command's median.
type timed struct {
	name string
	took time.Duration
}

// commandNames are the commands with a target. PID stands for a leak's.
func commandNames() []string { return []string{"reap preview", "reap run", "reap", "reap why PID"} }

func (w *scene) line(name string) []string {
	return strings.Fields(strings.Replace(name, "PID", strconv.Itoa(w.leaks[0].PID), 1))
}

// beside times commands in turn with ps.
func (b *bench) beside(w *scene, names ...string) (ps time.Duration, commands []timed) {
	trials := []trial{b.running(w.World, strings.Fields(psLine)...)}
	for _, name := range names {
		trials = append(trials, b.running(w.World, w.line(name)...))
	}
	times := b.medians(trials...)
	for i, name := range names {
		commands = append(commands, timed{name, times[i+1]})
	}
	return times[0], commands
}

func (b *bench) commands() {
	var before []timed
	var sizeBefore int
	for _, size := range b.sizes {
		w := b.workstation(size, leaksAmong(size))
		b.heading("Commands at %d processes, %d of them leaks", w.size, len(w.leaks))
		ps, commands := b.beside(w, commandNames()...)
		b.show(psLine, span(ps))
		for _, c := range commands {
			figure := fmt.Sprintf("%s  %5.2f × ps", span(c.took), ratio(c.took, ps))
			if size < usualSize {
				b.show(c.name, figure) // starting a program is most of it
			} else {
				b.judge(c.name, figure, "at most 0.50 × ps", c.took <= ps/2)
			}
		}
		if before != nil {
			b.heading("From %d to %d processes", sizeBefore, w.size)
			b.linear(before, commands, float64(w.size)/float64(sizeBefore))
		}
		before, sizeBefore = commands, w.size
		w.Close()
	}
}

// linear judges whether commands have slowed by no more than their work has grown.
func (b *bench) linear(before, after []timed, growth float64) {
	for i, c := range after {
		slowed := ratio(c.took, before[i].took)
		b.judge(c.name, fmt.Sprintf("%s  %5.2f × before", span(c.took), slowed), fmt.Sprintf("at most %.2f ×", growth), slowed <= growth)
	}
}

// manyFindings grows the leaks tenfold, among the same other processes.
func (b *bench) manyFindings() {
	few := max(b.findings/10, 1)
	w := b.workstation(b.size, few)
	defer w.Close()
	_, before := b.beside(w, commandNames()...)
	w.leaks = slices.Concat(w.leaks, leak(w.World, servers(b.findings-few)...))
	w.Reap("run")
	b.heading("From %d to %d findings, at %d processes in the end", few, w.Preview().Counts.Quarantined, b.countProcesses())
	ps, after := b.beside(w, commandNames()...)
	b.show(psLine, span(ps))
	b.linear(before, after, float64(b.findings)/float64(few))
}
