// Demo shows Agent Reaper at work on real processes, which it starts in a scratch folder. It can touch nothing else.
package main

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"agentreaper/app/term"
	"agentreaper/test/stage"
)

const settings = `quarantine_severed = "2s"
quarantine = "4s"
term_grace = "1s"
`

func main() { stage.Main(demo) }

func demo(t stage.T) {
	s := screen{term.For(os.Stdout)}
	s.heading("Agent Reaper, on real processes")
	w := stage.New(t)
	w.Settings(settings)
	w.Program("reap")
	s.say("Stand-ins with real terminals, pipes and sockets play the agents, in %s.", w.Dir)
	s.say("Nothing outside that folder is judged or signalled. Quarantines are cut to seconds.")

	s.heading("1. Three Claude Code sessions are at work, two in shop and one in blog")
	story := begin(w)
	s.list(story.parts)
	w.Reap("run")

	s.heading("2. The two in shop crash. Everything that they started runs on")
	w.Kill(story.doomed...)
	w.Reap("run")
	s.reap(t, w, "preview")

	s.heading("3. The quarantines pass, and a sweep reaps what is proven")
	w.Until("the quarantines to pass", func() bool {
		time.Sleep(200 * time.Millisecond)
		preview := w.Preview()
		return !slices.ContainsFunc(story.parts, func(p part) bool { return p.fate != spared && preview.Of(p.tree).ReadyInSeconds > 0 })
	})
	s.reap(t, w, "run")
	for i := range story.parts {
		story.parts[i].outlivedSweep = story.parts[i].tree.Alive()
	}

	s.heading("4. A doubtful job waits until you approve")
	s.reap(t, w, "run", "--approve")

	s.heading("5. What became of each, by the process table")
	if wrong := s.fates(story.parts); len(wrong) > 0 {
		t.Fatalf("\nThis should not have happened to: %s.", strings.Join(wrong, "; "))
	}
	w.Close()
	fmt.Println("\nThe stand-ins and the scratch folder are gone.")
}
