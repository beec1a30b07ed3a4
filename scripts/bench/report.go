package main

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

// scoreboard prints figures as they come, and remembers what to say again at the end.
type scoreboard struct {
	section string
	met     int
	missed  []string
	leftOut []string
	// unjudged says that the scene is not of the size for which the targets are set.
	unjudged bool
}

func (r *scoreboard) heading(format string, args ...any) {
	r.section = fmt.Sprintf(format, args...)
	fmt.Printf("\n%s\n", r.section)
}

// show prints a figure that has no target.
func (r *scoreboard) show(what, figure string) { row(what, figure, "", "") }

// judge prints a figure beside its target.
func (r *scoreboard) judge(what, figure, target string, met bool) {
	if r.unjudged {
		r.show(what, figure)
	} else {
		r.judgeAtAnySize(what, figure, target, met)
	}
}

func (r *scoreboard) judgeAtAnySize(what, figure, target string, met bool) {
	if met {
		r.met++
		row(what, figure, target, "ok")
		return
	}
	r.missed = append(r.missed, fmt.Sprintf("%s: %s: %s, not %s", r.section, what, strings.Join(strings.Fields(figure), " "), target))
	row(what, figure, target, "MISS")
}

func (r *scoreboard) within(what string, took, limit time.Duration) {
	r.judge(what, span(took), "at most "+strings.NewReplacer("ms", " ms", "s", " s").Replace(limit.String()), took <= limit)
}

func row(what, figure, target, outcome string) {
	fmt.Println(strings.TrimRight(fmt.Sprintf("  %-36s %-34s %-22s %s", what, figure, target, outcome), " "))
}

func (r *scoreboard) leaveOut(what, why string) {
	if line := what + ": " + why; !slices.Contains(r.leftOut, line) {
		r.leftOut = append(r.leftOut, line)
	}
}

func (r *scoreboard) sumUp(took time.Duration) {
	fmt.Printf("\nTargets met: %d of %d. The run took %v.\n", r.met, r.met+len(r.missed), took.Round(time.Second))
	for _, line := range r.missed {
		fmt.Println("  MISS", line)
	}
	for _, line := range r.leftOut {
		fmt.Println("  Left out:", line)
	}
}

func span(d time.Duration) string {
	if d >= 2*time.Second {
		return fmt.Sprintf("%7.1f s ", d.Seconds())
	}
	return fmt.Sprintf("%7.1f ms", d.Seconds()*1000)
}

func ratio(a, b time.Duration) float64 { return float64(a) / float64(b) }
