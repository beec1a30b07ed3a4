package main

import (
	"slices"

	"agentreaper/test/stage"
)

type fate string

const (
	reaped   fate = "reaped"
	approved fate = "approved"
	spared   fate = "spared"
	inPart   fate = "in part"
)

// part is one tree of the story, and what should become of it.
type part struct {
	project, what string
	tree          *stage.Actor
	fate          fate

	outlivedSweep bool
}

// outcome is what did become of it.
func (p part) outcome() fate {
	tree := p.tree.Tree()
	size := len(tree)
	switch living := len(slices.DeleteFunc(tree, func(a *stage.Actor) bool { return !a.Alive() })); {
	case living == size:
		return spared
	case living > 0:
		return inPart
	case p.outlivedSweep:
		return approved
	}
	return reaped
}

type story struct {
	parts  []part
	doomed []*stage.Actor
}

func begin(w *stage.World) story {
	server, browser, idle := stage.MCPServer(), stage.HeadlessBrowser(), stage.ToolShell("npm run dev", stage.DevServer())
	tests := stage.ToolShell("node e2e.js", stage.Node("e2e.js", browser))
	docs := stage.Program("mkdocs serve").With(func(a *stage.Actor) { a.Listen = stage.AnyPort })
	visited := stage.ToolShell("mkdocs serve", docs)
	// It has a session of its own, because a dev server is only offered while another task of its agent is in use.
	writer := stage.Claude(visited)
	job := stage.Program("python3 backfill.py")
	build := stage.Program("cargo build --release").With(func(a *stage.Actor) { a.Role, a.Log = stage.Write, "{project}/build.log" })
	tmux := stage.Daemon("tmux new -d")
	shop := stage.Claude(server, tests, idle, stage.Detached(job), stage.Detached(build), stage.Detached(tmux))

	twin, waitedFor := stage.MCPServer(), stage.Program("python3 backfill.py")
	blog := stage.Claude(twin, stage.Detached(waitedFor)).With(func(a *stage.Actor) { a.Dir = "{home}/code/blog" })

	w.Start(stage.Terminal(shop), stage.Terminal(writer), stage.Terminal(blog), &stage.Actor{Args: []string{"firefox"}, ClientOf: docs})
	return story{
		doomed: []*stage.Actor{shop, writer, tests, tests.Children[0]},
		parts: []part{
			{project: "shop", what: "an MCP server", tree: server, fate: reaped},
			{project: "shop", what: "a test's headless browser", tree: browser, fate: reaped},
			{project: "shop", what: "a dev server that nobody visits", tree: idle, fate: reaped},
			{project: "shop", what: "a silent script, left with &", tree: job, fate: approved},
			{project: "shop", what: "a docs server with a browser tab open", tree: visited, fate: spared},
			{project: "shop", what: "a build that is writing its log", tree: build, fate: spared},
			{project: "shop", what: "a tmux server", tree: tmux, fate: spared},
			{project: "blog", what: "the same MCP server", tree: twin, fate: spared},
			{project: "blog", what: "the same silent script, left with &", tree: waitedFor, fate: spared},
		},
	}
}
