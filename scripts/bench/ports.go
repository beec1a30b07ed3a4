package main

import (
	"fmt"
	"os/exec"
	"strconv"
	"strings"

	"agentreaper/test/stage"
)

// ports times the two commands that answer who has a port, beside the tools that people use for that.
func (b *bench) ports() {
	if !b.canStage(b.size) {
		return
	}
	w := b.workstation(b.size, leaksAmong(b.size))
	defer w.Close()
	server := stage.DevServer()
	client := stage.Program("firefox").With(func(a *stage.Actor) { a.ClientOf = server.Leaf() })
	w.Start(stage.Terminal(stage.Claude(stage.ToolShell("npm run dev", server))), client)
	b.heading("Ports at %d processes", b.countProcesses())

	names := []string{"reap ports", "reap why :PORT"}
	for _, rival := range []struct {
		line  string
		share float64
	}{{"ss -ltnp", 0.5}, {"lsof -nP -iTCP -sTCP:LISTEN", 0.25}} {
		line := strings.Fields(rival.line)
		if _, err := exec.LookPath(line[0]); err != nil {
			b.leaveOut("the ports beside "+line[0], "it is not installed")
			continue
		}
		times := b.medians(
			b.running(w.World, line...),
			b.running(w.World, "reap", "ports"),
			b.running(w.World, "reap", "why", ":"+strconv.Itoa(server.Leaf().Port)),
		)
		b.show(rival.line, span(times[0]))
		for i, name := range names {
			share := ratio(times[i+1], times[0])
			b.judge(name, fmt.Sprintf("%s  %5.2f × %s", span(times[i+1]), share, line[0]), fmt.Sprintf("at most %.2f × %s", rival.share, line[0]), share <= rival.share)
		}
	}
}
