package main

import (
	"fmt"
	"path/filepath"
	"time"

	"agentreaper/engine/agents"
	"agentreaper/test/stage"
)

// runsHooks stands in for Claude Code. For each pair of lines, it runs the first with the second as its input.
const runsHooks = `export CLAUDE_PID=$$; echo ready
while read -r hook && read -r event; do
	case $(printf '%s\n' "$event" | sh -c "$hook") in *deny*) echo refused;; *) echo done;; esac
done`

const eventForm = `{"hook_event_name":%q,"session_id":%q,"cwd":%q,"reason":"clear","tool_name":"Bash","tool_input":{"command":%q}}`

func (b *bench) hooks() {
	w := stage.New(b)
	defer w.Close()
	theirs := stage.DevServer()
	w.Start(stage.Terminal(stage.Claude(stage.ToolShell("npm run dev", theirs))))
	size := b.fill(w, b.size)
	b.heading("The hooks, at %d processes", size)
	started, session := b.timeHooks(w)
	last := started[len(started)-1]

	server := stage.MCPServer()
	claude := stage.ClaudeSession(session, "idle", server)
	server.Env["CLAUDE_CODE_MESSAGING_SOCKET"] = fmt.Sprintf("{tmp}/cc-socks/%d.sock", last.PID)
	w.Start(claude)
	w.Kill(claude)
	began := time.Now()
	last.end()
	b.within("reclaiming a dead run's MCP server", b.awaitGone(server).Sub(began), 10*time.Second)
	for _, agent := range started[:len(started)-1] {
		agent.end()
	}
	w.Until("the watchers to end", func() bool { return b.countProcesses() <= size })
}

// timeHooks needs another agent's dev server, for the hook to spare. It returns the agents that it has started, and the
// session of the last.
func (b *bench) timeHooks(w *stage.World) (started []*shell, session string) {
	// The commands are only text for the hook to read. Nothing runs them.
	fireWith := func(agent *shell, event, session, command string, want ...string) time.Duration {
		began := time.Now()
		_, err := fmt.Fprintf(agent.input, "%s\n"+eventForm+"\n", agents.Claude.HookLine(), event, session, w.Path("{project}"), command)
		b.must(err)
		return b.expect(agent, want...).Sub(began)
	}
	fire := func(agent *shell, event, session string) time.Duration {
		return fireWith(agent, event, session, "", "done")
	}
	// A hook hides its failures, but one that has worked leaves a list of sessions, which its watcher removes in the end.
	sessionLists := func() int {
		found, err := filepath.Glob(filepath.Join(w.Paths().Data, "claude-*"))
		b.must(err)
		return len(found)
	}
	start := b.medians(func() time.Duration {
		time.Sleep(breather)
		agent := b.converse(w, w.Command("sh", "-c", runsHooks))
		b.expect(agent, "ready")
		started, session = append(started, agent), stage.NewSession()
		return fire(agent, "SessionStart", session)
	})
	if sessionLists() != len(started) {
		b.Fatalf("bench: %d sessions were started, but the hook listed %d", len(started), sessionLists())
	}
	b.show("a session's start, with its briefing", span(start[0]))
	last := started[len(started)-1]
	for _, row := range []struct {
		what, event, command, want string
		limit                      time.Duration
	}{
		{"before a command that kills nothing", "PreToolUse", "npm test 2>&1 | tail -20", "done", 10 * time.Millisecond},
		{"after a command", "PostToolUse", "npm test", "done", 10 * time.Millisecond},
		{"before kill of a given PID", "PreToolUse", "kill -9 4000000", "done", 10 * time.Millisecond},
		{"before pkill -f that finds nothing", "PreToolUse", "pkill -f no-such-program", "done", 40 * time.Millisecond},
		{"refusing pkill -f", "PreToolUse", "pkill -f vite", "refused", 40 * time.Millisecond},
		{"refusing kill fed by lsof", "PreToolUse", "lsof -ti :1-65535 | xargs kill -9", "refused", 40 * time.Millisecond},
	} {
		passed := 0
		took := b.medians(func() time.Duration {
			time.Sleep(breather)
			// A hook that runs out of time lets the command pass.
			took := fireWith(last, row.event, session, row.command, row.want, "done")
			if last.lines.Text() != row.want {
				passed++
			}
			return took
		})
		if passed > 0 {
			b.judgeAtAnySize(row.what, fmt.Sprintf("%7d were let through", passed), "none", false)
		}
		b.within(row.what, took[0], row.limit)
	}
	end := b.medians(func() time.Duration {
		time.Sleep(breather)
		return fire(last, "SessionEnd", stage.NewSession())
	})
	b.within("a session's end, at /clear", end[0], 20*time.Millisecond)
	return started, session
}
