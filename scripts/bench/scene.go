package main

import (
	"fmt"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"agentreaper/engine/scan"
	"agentreaper/test/stage"
	"agentreaper/test/stage/desktop"
)

// nothingDue keeps the leaks in quarantine for the whole run.
const nothingDue = `quarantine_severed = "24h"` + "\n"

// scene is a world that looks like a developer's machine.
type scene struct {
	*stage.World
	leaks   []*stage.Actor
	server  *stage.Actor     // a dev server, if there is one
	size    int              // all the processes that a command sees, but itself
	desktop *desktop.Desktop // nil until the app is first launched
}

func leaksAmong(size int) int { return max(size*8/100, 1) }

// canStage reports whether a user may have size processes, and still start more. If not, it says what is left out.
func (b *bench) canStage(size int) bool {
	const headroom = 500
	var limit unix.Rlimit
	b.must(unix.Getrlimit(unix.RLIMIT_NPROC, &limit))
	fits := uint64(size+headroom) <= limit.Cur
	if !fits {
		b.leaveOut(fmt.Sprintf("the commands at %d processes", size), fmt.Sprint("`ulimit -u` is ", limit.Cur))
	}
	return fits
}

// workstation stages three live agents, leaks that are not yet due, and a crowd, and sweeps once.
func (b *bench) workstation(size, leaks int) *scene {
	w := &scene{World: stage.NewWithAccount(b)}
	w.Settings(nothingDue)
	w.Start(
		stage.Terminal(stage.Claude(stage.MCPServer(), stage.ToolShell("npm run dev", stage.DevServer()))),
		stage.Terminal(stage.ClaudeSession(stage.NewSession(), "busy", stage.MCPServer())),
		stage.Terminal(stage.ClaudeSession(stage.NewSession(), "waiting")),
	)
	w.leaks = leak(w.World, servers(leaks)...)
	w.size = b.fill(w.World, size)
	w.Reap("run")
	if found := w.Preview().Counts; found.Quarantined != leaks || found.KillReady != 0 {
		b.Fatalf("bench: %d leaks were staged, but reap counts %+v", leaks, found)
	}
	return w
}

// servers are MCP servers of one process each.
func servers(count int) []*stage.Actor {
	kinds := []string{"memory", "github", "fetch", "git", "time"}
	all := make([]*stage.Actor, count)
	for i := range all {
		all[i] = stage.Server(fmt.Sprintf("mcp-server-%s --workspace {project}/%d", kinds[i%len(kinds)], i)).With(stage.Cheaply)
	}
	return all
}

// leak starts servers under agents that are then killed.
func leak(w *stage.World, servers ...*stage.Actor) []*stage.Actor {
	const perAgent = 10
	for some := range slices.Chunk(servers, perAgent) {
		claude := stage.Claude(some...)
		w.Start(claude)
		w.Kill(claude)
	}
	return servers
}

// fill starts ordinary programs until the machine has size processes, and returns how many it has.
func (b *bench) fill(w *stage.World, size int) int {
	const perApp, atOnce = 10, 20
	var apps []*stage.Actor
	for missing := size - b.countProcesses(); missing > 0; missing -= perApp {
		apps = append(apps, app(len(apps), min(missing, perApp)-1))
	}
	for some := range slices.Chunk(apps, atOnce) {
		w.Start(some...)
	}
	return b.countProcesses()
}

// app is shaped like an Electron program: a large environment, and helpers with long arguments on socket pairs.
func app(n, helpers int) *stage.Actor {
	line := fmt.Sprintf("/opt/app%d/app {home}/apps/main", n%8)
	flags := " --type=utility"
	for i := range 20 {
		flags += fmt.Sprintf(" --feature-%d-%d=enabled", n, i)
	}
	root := stage.Program(line).With(stage.Cheaply)
	root.Env = map[string]string{}
	for i := range 40 {
		root.Env[fmt.Sprint("SETTING_", i)] = strings.Repeat("x", 40)
	}
	for range helpers {
		helper := stage.Program(line + flags).With(stage.Cheaply)
		helper.Stdio = stage.Sockets
		root.Children = append(root.Children, helper)
	}
	return root
}

func (b *bench) countProcesses() int {
	table, err := scan.Table()
	b.must(err)
	return len(table.Processes)
}
