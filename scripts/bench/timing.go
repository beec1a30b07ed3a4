package main

import (
	"bufio"
	"errors"
	"io"
	"os"
	"os/exec"
	"slices"
	"time"

	"agentreaper/test/stage"
)

const (
	// Once a comparison has taken roundsBudget, it ends as soon as it has fewestRounds.
	roundsBudget = 10 * time.Second
	fewestRounds = 3
)

// trial does something once, and returns how long the part that matters took.
type trial func() time.Duration

// medians runs trials in turn, so that a change in the machine's load falls on all alike. The first round only warms up.
func (b *bench) medians(trials ...trial) []time.Duration {
	for _, try := range trials {
		try()
	}
	times := make([][]time.Duration, len(trials))
	for round, began := 0, time.Now(); round < b.runs && (round < fewestRounds || time.Since(began) < roundsBudget); round++ {
		for i := range trials {
			turn := (i + round) % len(trials)
			times[turn] = append(times[turn], trials[turn]())
		}
	}
	middles := make([]time.Duration, len(trials))
	for i := range times {
		slices.Sort(times[i])
		middles[i] = times[i][len(times[i])/2]
	}
	return middles
}

// running times a command from its start to its exit, with its output discarded. It must succeed.
func (b *bench) running(w *stage.World, line ...string) trial {
	return func() time.Duration {
		cmd := w.Command(line[0], line[1:]...)
		began := time.Now()
		if err := cmd.Run(); err != nil {
			b.Fatalf("bench: %v: %v. Run again, it gave %v", cmd, err, w.Finish(w.Command(line[0], line[1:]...)))
		}
		return time.Since(began)
	}
}

// await returns the moment at which a condition is seen to hold. Unlike World.Until, it is late by 2% at most, or by
// half a millisecond.
func (b *bench) await(what string, holds func() bool) time.Time {
	for began := time.Now(); !holds(); time.Sleep(max(time.Since(began)/50, 500*time.Microsecond)) {
		if time.Since(began) > stage.Patience {
			b.Fatalf("bench: waited %v for %s", stage.Patience, what)
		}
	}
	return time.Now()
}

// shell is a running script that is spoken to in lines.
type shell struct {
	*stage.Actor
	cmd    *exec.Cmd
	input  io.WriteCloser
	output *os.File
	lines  *bufio.Scanner
}

func (b *bench) converse(w *stage.World, cmd *exec.Cmd) *shell {
	input, inputErr := cmd.StdinPipe()
	output, theirs, outputErr := os.Pipe()
	b.must(errors.Join(inputErr, outputErr))
	defer theirs.Close()
	cmd.Stdout = theirs
	return &shell{Actor: w.Background(cmd), cmd: cmd, input: input, output: output, lines: bufio.NewScanner(output)}
}

// expect returns the moment at which a script says its next line, which must be one of want.
func (b *bench) expect(s *shell, want ...string) time.Time {
	b.must(s.output.SetReadDeadline(time.Now().Add(stage.Patience)))
	if !s.lines.Scan() || !slices.Contains(want, s.lines.Text()) {
		b.Fatalf("bench: %v said %q, not %q (%v)", s.cmd, s.lines.Text(), want, s.lines.Err())
	}
	return time.Now()
}

// end closes a script's input, and waits for it to exit.
func (s *shell) end() {
	s.input.Close()
	_ = s.cmd.Wait() // it may have been signalled
	s.output.Close()
}
