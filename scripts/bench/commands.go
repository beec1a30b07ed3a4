package main

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
)

const psLine = "ps -eo pid,ppid,tty,args"

// timed is a command's median, and that of the ps with which it took turns.
type timed struct {
	name     string
	took, ps time.Duration
}

// commandNames are the commands with a target. PID stands for a leak's.
var commandNames = []string{"reap preview", "reap run", "reap", "reap why PID", "reap agents", "reap bar"}

func (w *scene) line(name string) []string {
	if w.server != nil {
		name = strings.Replace(name, "PORT", strconv.Itoa(w.server.Port), 1)
	}
	return strings.Fields(strings.Replace(name, "PID", strconv.Itoa(w.leaks[0].PID), 1))
}

// beside times commands in turn with ps.
func (b *bench) beside(w *scene, names ...string) (commands []timed) {
	trials := []trial{b.running(w.World, strings.Fields(psLine)...)}
	for _, name := range names {
		trials = append(trials, b.running(w.World, w.line(name)...))
	}
	times := b.medians(trials...)
	for i, name := range names {
		commands = append(commands, timed{name, times[i+1], times[0]})
	}
	return commands
}

// timeCommands times every command with no app, and then `reap bar`, which asks the app if there is one.
func (b *bench) timeCommands(w *scene) []timed {
	commands := b.beside(w, commandNames...)
	if !b.canShowApp("reap bar with the app running") {
		return commands
	}
	if w.desktop == nil {
		w.desktop = b.launch(w.World)
	} else {
		w.desktop.Launch()
	}
	defer w.desktop.Quit()
	bar := b.beside(w, "reap bar")[0]
	bar.name += ", with the app running"
	return append(commands, bar)
}

func (b *bench) commands() {
	var before []timed
	var sizeBefore int
	for _, size := range b.sizes {
		if !b.canStage(size) {
			continue
		}
		w := b.workstation(size, leaksAmong(size))
		b.heading("Commands at %d processes, %d of them leaks", w.size, len(w.leaks))
		commands := b.timeCommands(w)
		b.show(psLine, span(commands[0].ps))
		for _, c := range commands {
			figure := fmt.Sprintf("%s  %5.2f × ps", span(c.took), ratio(c.took, c.ps))
			if size < usualSize {
				b.show(c.name, figure) // starting a program is most of it
			} else {
				b.judge(c.name, figure, "at most 0.50 × ps", c.took <= c.ps/2)
			}
		}
		// Outside a namespace, the machine's own processes may be more than both sizes.
		if before != nil && w.size >= 2*sizeBefore {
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
	if !b.canStage(b.size + b.findings) {
		return
	}
	few := max(b.findings/10, 1)
	w := b.workstation(b.size, few)
	defer w.Close()
	before := b.timeCommands(w)
	w.leaks = slices.Concat(w.leaks, leak(w.World, servers(b.findings-few)...))
	w.Reap("run")
	b.heading("From %d to %d findings, at %d processes in the end", few, w.Preview().Counts.Quarantined, b.countProcesses())
	after := b.timeCommands(w)
	b.show(psLine, span(after[0].ps))
	b.linear(before, after, float64(b.findings)/float64(few))
}
