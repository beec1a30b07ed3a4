package main

import (
	"fmt"
	"os"
	"strings"
	"time"

	"agentreaper/engine/words"
	"agentreaper/test/stage"
)

const bold, dim, red, green, yellow = "1", "2", "1;31", "1;32", "1;33"

// screen tells the story. On a terminal it uses colour, and leaves time to read.
type screen struct{ isTerminal bool }

func (s screen) paint(style, text string) string {
	if !s.isTerminal || os.Getenv("NO_COLOR") != "" {
		return text
	}
	return "\x1b[" + style + "m" + text + "\x1b[m"
}

func (s screen) pause(length time.Duration) {
	if s.isTerminal {
		time.Sleep(length)
	}
}

func (s screen) heading(text string) { fmt.Printf("\n%s\n\n", s.paint(bold, text)) }

func (s screen) say(format string, args ...any) { fmt.Printf("  "+format+"\n", args...) }

func (s screen) list(parts []part) {
	for _, p := range parts {
		s.say("%s  %-38s %s", p.project, p.what, s.paint(dim, words.Count(len(p.tree.Tree()), "process")))
		s.pause(150 * time.Millisecond)
	}
	s.pause(2 * time.Second)
}

// reap runs the real command straight onto the screen.
func (s screen) reap(t stage.T, w *stage.World, args ...string) {
	fmt.Println(s.paint(dim, "$"), s.paint(bold, "reap "+strings.Join(args, " ")))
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
	colours := map[fate]string{reaped: red, approved: yellow, spared: green, maimed: red}
	for _, p := range parts {
		outcome := p.outcome()
		s.say("%s  %s  %s", s.paint(colours[outcome], fmt.Sprintf("%-8s", outcome)), p.project, p.what)
		s.pause(150 * time.Millisecond)
		if outcome != p.fate {
			wrong = append(wrong, p.what)
		}
	}
	return wrong
}
