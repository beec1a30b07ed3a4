package main

import (
	"fmt"
	"os"
	"strings"
	"time"

	"agentreaper/app/term"
	"agentreaper/engine/words"
	"agentreaper/test/stage"
)

// screen tells the story. On a terminal it uses colour, and leaves time to read.
type screen struct{ *term.Page }

func (s screen) pause(length time.Duration) {
	if term.Is(os.Stdout) {
		time.Sleep(length)
	}
}

func (s screen) heading(text string) { fmt.Printf("\n%s\n\n", s.Paint(term.Bold, text)) }

func (s screen) say(format string, args ...any) { fmt.Printf("  "+format+"\n", args...) }

func (s screen) list(parts []part) {
	for _, p := range parts {
		s.say("%s  %-38s %s", p.project, p.what, s.Paint(term.Dim, words.Count(len(p.tree.Tree()), "process")))
		s.pause(150 * time.Millisecond)
	}
	s.pause(2 * time.Second)
}

// reap runs the real command straight onto the screen.
func (s screen) reap(t stage.T, w *stage.World, args ...string) {
	fmt.Println(s.Paint(term.Dim, "$"), s.Paint(term.Bold, "reap "+strings.Join(args, " ")))
	cmd := w.Command("reap", args...)
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	cmd.Env = append(cmd.Env, "TERM="+os.Getenv("TERM"), "NO_COLOR="+os.Getenv("NO_COLOR"))
	if err := cmd.Run(); err != nil {
		t.Fatalf("reap %s: %v", strings.Join(args, " "), err)
	}
	s.pause(3 * time.Second)
}

// fates shows each part's outcome, and returns those that are wrong.
func (s screen) fates(parts []part) (wrong []string) {
	colours := map[fate]term.Style{reaped: term.Red, approved: term.Yellow, spared: term.Green, inPart: term.Red}
	for _, p := range parts {
		outcome := p.outcome()
		s.say("%s  %s  %s", s.Paint(colours[outcome], fmt.Sprintf("%-8s", outcome)), p.project, p.what)
		s.pause(150 * time.Millisecond)
		if outcome != p.fate {
			wrong = append(wrong, p.what)
		}
	}
	return wrong
}
