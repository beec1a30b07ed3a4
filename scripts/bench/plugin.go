package main

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"time"

	claudeplugin "agentreaper/bundle/claude-plugin"
	"agentreaper/test/stage"
)

// runsHooks stands in for Claude Code. For each pair of lines, it runs the first with the second as its input.
const runsHooks = `export CLAUDE_PID=$$; echo ready
while read -r hook && read -r event; do printf '%s\n' "$event" | sh -c "$hook"; echo done; done`

func (b *bench) plugin() {
	var plugin struct {
		Hooks map[string][]struct{ Hooks []struct{ Command string } }
	}
	b.must(json.Unmarshal([]byte(claudeplugin.Hooks), &plugin))
	w := stage.New(b)
	defer w.Close()
	size := b.fill(w, b.size)
	b.heading("The plugin's hooks, at %d processes", size)

	fire := func(agent *shell, event, session string) time.Duration {
		began := time.Now()
		_, err := fmt.Fprintf(agent.input, "%s\n{\"hook_event_name\":%q,\"session_id\":%q,\"reason\":\"clear\"}\n", plugin.Hooks[event][0].Hooks[0].Command, event, session)
		b.must(err)
		return b.expect(agent, "done").Sub(began)
	}
	// A hook hides its failures, but one that has worked leaves a list of sessions, which its watcher removes in the end.
	sessionLists := func() int {
		found, err := filepath.Glob(filepath.Join(w.Paths().Data, "claude-*"))
		b.must(err)
		return len(found)
	}
	var agents []*shell
	var session string
	start := b.medians(func() time.Duration {
		time.Sleep(breather)
		agent := b.converse(w, w.Command("sh", "-c", runsHooks))
		b.expect(agent, "ready")
		agents, session = append(agents, agent), stage.NewSession()
		return fire(agent, "SessionStart", session)
	})
	if sessionLists() != len(agents) {
		b.Fatalf("bench: %d sessions were started, but the hook listed %d", len(agents), sessionLists())
	}
	b.within("SessionStart", start[0], 20*time.Millisecond)
	last := agents[len(agents)-1]
	end := b.medians(func() time.Duration {
		time.Sleep(breather)
		return fire(last, "SessionEnd", stage.NewSession())
	})
	b.within("SessionEnd, at /clear", end[0], 20*time.Millisecond)

	server := stage.MCPServer()
	claude := stage.ClaudeSession(session, "idle", server)
	server.Env["CLAUDE_CODE_MESSAGING_SOCKET"] = fmt.Sprintf("{tmp}/cc-socks/%d.sock", last.PID)
	w.Start(claude)
	w.Kill(claude)
	began := time.Now()
	last.end()
	b.within("reclaiming a dead run's MCP server", b.awaitGone(server).Sub(began), 10*time.Second)
	for _, agent := range agents[:len(agents)-1] {
		agent.end()
	}
	w.Until("the watchers to end", func() bool { return b.countProcesses() <= size })
}
