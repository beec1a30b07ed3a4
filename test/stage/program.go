package stage

import (
	"fmt"
	"os"
	"slices"
)

// T is the part of testing.TB that a world needs.
type T interface {
	Helper()
	Fatalf(format string, args ...any)
	Cleanup(func())
}

// Main gives a program that is no test its T. A failure is printed, and exits with status 1.
func Main(run func(T)) {
	p := new(program)
	defer p.cleanUp()
	run(p)
}

type program struct{ cleanups []func() }

func (*program) Helper() {}

func (p *program) Cleanup(do func()) { p.cleanups = append(p.cleanups, do) }

func (p *program) Fatalf(format string, args ...any) {
	fmt.Fprintf(os.Stderr, format+"\n", args...)
	// The worlds' keepers clean up as soon as this program has gone.
	os.Exit(1)
}

func (p *program) cleanUp() {
	for _, do := range slices.Backward(p.cleanups) {
		do()
	}
}
