package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"agentreaper/engine/agents"
	"agentreaper/engine/stop"
	"agentreaper/test/stage"
)

// The commands in these tests are only text for the hooks to read. Nothing runs them.

// connected is a stand-in agent that runs its hooks when it is told to.
type connected struct {
	*stage.Actor
	w       *stage.World
	agent   *agents.Agent
	session string
	folder  string
	fired   int
}

func connectedAs(w *stage.World, agentType string, cast func(...*stage.Actor) *stage.Actor, children ...*stage.Actor) *connected {
	c := &connected{w: w, agent: agents.Of(agentType), session: stage.NewSession(), folder: w.Mkdir("{tmp}/" + stage.NewSession())}
	const script = `n=0; while :; do n=$((n+1)); until [ -e "$1/$n.go" ]; do sleep 0.05; done; sh -c "$2" <"$1/$n" >"$1/out"; mv "$1/out" "$1/$n.said"; done`
	line := c.agent.HookLine()
	if agentType == "opencode" {
		line = `PATH="` + agents.HookPath + `"; ` + c.agent.HookCall() // its module runs reap itself, and takes several lines
	}
	hooks := &stage.Actor{Args: []string{"sh", "-c", script, "sh", c.folder, line}, Role: stage.Real, Setsid: true, Stdio: stage.Null}
	c.Actor = cast(append(children, hooks)...)
	return c
}

// fire runs the hook for an occasion, and returns its answer.
func (c *connected) fire(occasion agents.Occasion, command string) string {
	events := c.agent.Hooks.Events
	name := events[slices.IndexFunc(events, func(e agents.HookEvent) bool { return e.Means == occasion })].Name
	c.fired++
	file := c.w.WriteFile(fmt.Sprintf("%s/%d", c.folder, c.fired), fmt.Sprintf(
		`{"hook_event_name":%q,"session_id":%q,"cwd":%q,"tool_name":%q,"tool_input":{"command":%q},"prompt":"PRIVATE"}`,
		name, c.session, c.w.Path("{project}"), c.agent.Hooks.ShellTool, command))
	c.w.WriteFile(file+".go", "")
	var said []byte
	c.w.Until("the hook to finish", func() (done bool) {
		var err error
		said, err = os.ReadFile(file + ".said")
		return err == nil
	})
	return string(said)
}

func gemini(children ...*stage.Actor) *stage.Actor {
	return stage.Node("{home}/lib/node_modules/@google/gemini-cli/bundle/gemini.js", children...)
}

var connectable = map[string]func(...*stage.Actor) *stage.Actor{"claude": stage.Claude, "codex": stage.Codex, "gemini": gemini, "opencode": stage.Opencode}

func TestEachAgentIsShieldedAndBriefed(t *testing.T) {
	for agentType, cast := range connectable {
		t.Run(agentType, func(t *testing.T) {
			w := parallelWorld(t, "")
			theirs, users, own := stage.DevServer(), stage.Node("users-own.js"), stage.Node("its-own.js")
			c := connectedAs(w, agentType, cast, own)
			w.Start(stage.Terminal(stage.Claude(stage.ToolShell("npm run dev", theirs))), stage.Terminal(users), stage.Terminal(c.Actor))
			// The shield gives up after a second, which a busy machine can take.
			answers := func(occasion agents.Occasion, command, want string) {
				w.Until("the hook to say "+want, func() bool { return strings.Contains(c.fire(occasion, command), want) })
			}
			answers(agents.SessionStarts, "", "the work of another Claude Code session")
			answers(agents.BeforeTool, "pkill -f vite # PRIVATE", "the work of another Claude Code session")
			answers(agents.BeforeTool, "lsof -ti :1-65535 | xargs kill -9", "port")
			answers(agents.BeforeTool, "pkill -f own.js", "the user's own")
			for _, command := range []string{"pkill -f its-own.js", "echo pkill -f vite", "kill " + pidOf(users)} {
				if said := c.fire(agents.BeforeTool, command); said != "" {
					t.Errorf("%s: %s", command, said)
				}
			}
			w.Until("the refusals to be recorded", func() bool { return strings.Contains(w.Reap("logs"), "1 process of yours") })
			wantText(t, w.Reap("logs", "--json"), `"kind":"pkill"`)
			w.Settings("shield = false")
			if said := c.fire(agents.BeforeTool, "pkill -f vite"); said != "" {
				t.Errorf("with the shield off: %s", said)
			}
			wantAlive(t, theirs, users, own)
			for _, file := range slices.Concat(must(filepath.Glob(w.Paths().Data+"/*")), must(filepath.Glob(w.Paths().Data+"/*/*"))) {
				if content, _ := os.ReadFile(file); strings.Contains(string(content), "PRIVATE") {
					t.Errorf("%s holds a command or a prompt", file)
				}
			}
		})
	}
}

func TestHooksGiveTheState(t *testing.T) {
	w := parallelWorld(t, "")
	c := connectedAs(w, "opencode", stage.Opencode)
	w.Start(stage.Terminal(c.Actor))
	for _, step := range []struct {
		occasion agents.Occasion
		want     string
	}{{agents.TurnStarts, "working"}, {agents.AsksUser, "needs-you"}, {agents.UserAnswered, "working"}, {agents.TurnEnds, "idle"}} {
		c.fire(step.occasion, "")
		wantText(t, w.Reap("agents", "--json"), `"state":"`+step.want+`"`)
	}
}

// Only lineage ties these servers to their agents: no variable names the process, and no sweep has run.
func TestAKilledAgentIsDrainedByWhatItsHooksRecorded(t *testing.T) {
	for _, agentType := range []string{"codex", "gemini"} {
		t.Run(agentType, func(t *testing.T) {
			w := parallelWorld(t, "")
			server, anothers := stage.Server("node tools.js"), stage.Server("node tools.js")
			c := connectedAs(w, agentType, connectable[agentType], server)
			w.Start(stage.Terminal(c.Actor), stage.Terminal(connectable[agentType](anothers)))
			c.fire(agents.SessionStarts, "")
			watcher := watcherOf(t, w, c.Actor)
			w.Kill(c.Actor)
			w.Until("the watcher to finish", func() bool { return !stop.Alive(watcher) })
			wantGone(t, server)
			wantAlive(t, anothers)
		})
	}
}

func TestASessionThatADaemonEndsIsDrained(t *testing.T) {
	w := parallelWorld(t, "")
	w.Settings("") // with the usual waits, only a drain offers anything
	job, anothers := stage.Daemon("sleep 5"), stage.Daemon("sleep 5")
	command := stage.Program("launch", job, anothers)
	c := connectedAs(w, "codex", stage.Codex, command)
	c.Args, c.Setsid = append(c.Args, "app-server", "--managed-daemon"), true
	for actor, thread := range map[*stage.Actor]string{job: c.session, anothers: stage.NewSession()} {
		actor.Env = map[string]string{"CODEX_THREAD_ID": thread, "CODEX_SESSION_ID": thread}
	}
	w.Orphan(c.Actor)
	// Codex's variables name no process. Without lineage, any older Codex on this machine might own the jobs.
	c.fire(agents.TurnStarts, "")
	watcherOf(t, w, c.Actor)
	w.Kill(command)
	// A drain offers nothing while it cannot read some other Codex, as when another test's is just starting.
	w.Until("a drain to offer the job", func() bool {
		c.fire(agents.SessionEnds, "")
		w.Until("the drain to finish, and leave the watcher", func() bool { return len(copiesFor(t, c.Actor)) == 1 })
		return w.Preview().Of(job).Verdict == "kill-ready"
	})
	wantOffered(t, w, job)
	if f := w.Preview().Of(anothers); f.Verdict == "kill-ready" {
		t.Errorf("another session's job is offered: %+v", f)
	}
	if !c.Alive() {
		t.Error("the daemon was killed")
	}
	wantAlive(t, job, anothers)
}

func TestConnectAndRemove(t *testing.T) {
	w := parallelWorld(t, "")
	const users = `{"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "say done"}]}]}}`
	file := w.WriteFile("{home}/.codex/hooks.json", users)
	wantText(t, w.Run("reap", "doctor").Stdout, "reap connect codex")
	wantText(t, w.Reap("connect"), "Hooks need review")

	var report struct {
		Agents []struct{ Agent, State string }
	}
	if err := json.Unmarshal([]byte(w.Reap("connect", "gemini", "codex", "--json")), &report); err != nil || fmt.Sprint(report) != "{[{codex connected} {gemini connected}]}" {
		t.Errorf("%+v (%v)", report, err)
	}
	if result := w.Run("reap", "connect", "aider"); result.Code != 2 {
		t.Errorf("an agent without hooks: %v", result)
	}
	w.Reap("connect", "--remove")
	if content, _ := os.ReadFile(file); string(content) != users {
		t.Errorf("the user's file is now %s", content)
	}
	wantText(t, w.Reap("connect", "--remove"), "no hooks")
}

func TestConnectingWarnsOfAReapFromBeforeTheHooks(t *testing.T) {
	w := parallelWorld(t, "")
	if said := w.Reap("connect", "claude"); strings.Contains(said, "do nothing") {
		t.Errorf("with this reap it says %s", said)
	}
	older := w.WriteFile("{home}/Applications/Agent Reaper.app/Contents/MacOS/reap", "#!/bin/sh\nexit 2\n")
	if err := os.Chmod(older, 0o700); err != nil {
		t.Fatal(err)
	}
	wantText(t, w.Reap("connect", "claude", "--json"), "an older or broken reap")
	wantText(t, w.Run("reap", "doctor", "--json").Stdout, "an older or broken reap")
}
