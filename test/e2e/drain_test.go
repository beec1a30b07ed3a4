package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"agentreaper/engine/agents"
	"agentreaper/engine/catalog"
	"agentreaper/engine/proc"
	"agentreaper/engine/scan"
	"agentreaper/engine/stop"
	"agentreaper/test/stage"
)

// releasedLine is what the first release's plugin runs.
const releasedLine = `PATH="$HOME/Applications/Agent Reaper.app/Contents/MacOS:$HOME/.local/bin:$PATH:/opt/homebrew/bin:/usr/local/bin" ` +
	`reap claude-hook >/dev/null 2>&1; exit 0`

// hookOf is a child for Claude that runs the plugin's hook when fire is called. It is done once its output has been
// closed by all who hold it, which is what Claude Code waits for.
func hookOf(t *testing.T, w *stage.World, line, event, session, reason string) (child *stage.Actor, fire func()) {
	t.Helper()
	file := w.WriteFile("{tmp}/"+stage.NewSession(), fmt.Sprintf(`{"hook_event_name":%q,"session_id":%q,"reason":%q}`, event, session, reason))
	const script = `until [ -e "$1.go" ]; do sleep 0.1; done; said=$(sh -c "$2" <"$1" 2>&1 7>&1); echo "$?$said" >"$1.said"`
	child = &stage.Actor{Args: []string{"sh", "-c", script, "sh", file, line}, Role: stage.Real, Setsid: true, Stdio: stage.Null}
	return child, func() {
		w.WriteFile(file+".go", "")
		w.Until("the hook to finish", func() bool { return !child.Alive() })
		if said, err := os.ReadFile(file + ".said"); string(said) != "0\n" {
			t.Fatalf("the hook's status and output are %q (%v)", said, err)
		}
	}
}

// copiesFor returns the detached copies of reap that hooks have started for an agent.
func copiesFor(t *testing.T, agent *stage.Actor) (found []proc.ID) {
	t.Helper()
	scanner, err := scan.New("", must(catalog.New(nil)))
	if err != nil {
		t.Fatal(err)
	}
	snapshot := must(scanner.Snapshot(true))
	reaps := slices.DeleteFunc(slices.Clone(snapshot.Processes), func(p *proc.Process) bool { return p.Name != "reap" })
	scanner.ReadAll(snapshot, proc.Command, reaps)
	for _, p := range reaps {
		if line := p.UnmaskedLine() + " "; strings.Contains(line, fmt.Sprintf(" %d %d ", agent.PID, agent.Start)) {
			found = append(found, p.ID)
		}
	}
	return found
}

// watcherOf waits until lineage has been recorded, and so just one copy is left.
func watcherOf(t *testing.T, w *stage.World, agent *stage.Actor) proc.ID {
	t.Helper()
	var copies []proc.ID
	w.Until("just one watcher to be left", func() bool { copies = copiesFor(t, agent); return len(copies) == 1 })
	return copies[0]
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// watched starts a Claude Code with the plugin. end kills it, and waits until its watcher has finished.
func watched(t *testing.T, w *stage.World, session string, children ...*stage.Actor) (end func()) {
	t.Helper()
	start, fire := hookOf(t, w, agents.Claude.HookLine(), "SessionStart", session, "")
	resume, fireAgain := hookOf(t, w, agents.Claude.HookLine(), "SessionStart", stage.NewSession(), "")
	claude := stage.ClaudeSession(session, "idle", append(children, start, resume)...)
	w.Start(stage.Terminal(claude))
	fire()
	fireAgain()
	watcher := watcherOf(t, w, claude)
	return func() {
		w.Kill(claude)
		w.Until("the watcher to finish", func() bool { return !stop.Alive(watcher) })
		if lists, _ := filepath.Glob(w.Paths().Data + "/claude-*"); len(lists) > 0 {
			t.Errorf("left %s", lists)
		}
	}
}

// veiled is a job whose variables cannot be read, as on macOS, and whose output goes to a session's folder.
func veiled(session string) *stage.Actor {
	return &stage.Actor{
		Args: []string{"env", "-i", "sleep", "600"}, Role: stage.Real,
		Log: "{tmp}/claude-501/shop/" + session + "/tasks/b1.output",
	}
}

func TestThePluginDrainsAnEndedRun(t *testing.T) {
	w := parallelWorld(t, "")
	w.Settings("[[whitelist]]\npattern = '^node keep-me'\n")
	session := stage.NewSession()
	justStarted := veiled(session)
	justStarted.Args = []string{"sh", "-c", "echo ready; exec sleep 600"}
	jobs := []*stage.Actor{stage.Daemon("sleep 5"), stage.DevServer(), veiled(session), justStarted}
	own := []*stage.Actor{stage.MCPServer(), idleTask()}
	spared := []*stage.Actor{
		stage.Node("keep-me.js"), stage.Daemon("postgres -D data"), stage.Daemon("ssh-agent"), veiled(stage.NewSession()),
		stage.Node("train.js").With(playing(stage.Churn)), stage.Node("build.js").With(playing(stage.Write)),
	}
	children := slices.Clone(own)
	for _, job := range slices.Concat(jobs, spared) {
		children = append(children, stage.Detached(job))
	}
	earlier, neighbour := memoryServer(), stage.Claude(stage.Detached(stage.Program("sleep 6")))
	w.Orphan(earlier)
	w.Start(stage.Terminal(neighbour))
	end := watched(t, w, session, children...)
	end()
	wantGone(t, own...)
	wantAlive(t, slices.Concat(jobs, spared, []*stage.Actor{earlier, neighbour})...)
	wantOffered(t, w, jobs...)
	wantText(t, w.Reap("logs", "--json"), "Claude Code plugin")
}

func wantOffered(t *testing.T, w *stage.World, jobs ...*stage.Actor) {
	t.Helper()
	preview := w.Preview()
	for _, job := range jobs {
		if f := preview.Of(job); f.Verdict != "kill-ready" || f.Automatic {
			t.Errorf("%v is not offered: %+v", job, f)
		}
	}
}

func TestAfterARunOfOneTurnOnlyItsServersGo(t *testing.T) {
	w := parallelWorld(t, "")
	session, server, task := stage.NewSession(), memoryServer(), stage.ToolShell("npm run dev", stage.DevServer())
	start, fire := hookOf(t, w, releasedLine, "SessionStart", session, "")
	claude := stage.ClaudeSession(session, "idle", server, task, start).With(func(a *stage.Actor) { a.Args = append(a.Args, "-p", "show me") })
	w.Start(stage.Terminal(claude))
	fire()
	watcher := watcherOf(t, w, claude)
	w.Kill(claude)
	w.Until("the watcher to finish", func() bool { return !stop.Alive(watcher) })
	wantGone(t, server)
	wantAlive(t, task)
}

func TestThePluginHoldsBack(t *testing.T) {
	for name, hold := range map[string]func(*stage.World){
		"paused":       func(w *stage.World) { w.Reap("pause") },
		"bad settings": func(w *stage.World) { w.Settings("[[whitelist]") },
		"uninstalled":  func(w *stage.World) { w.Reap("uninstall") },
	} {
		t.Run(name, func(t *testing.T) {
			w := parallelWorld(t, "")
			server := memoryServer()
			end := watched(t, w, stage.NewSession(), server)
			hold(w)
			end()
			wantAlive(t, server)
		})
	}
}

func TestThePluginKeepsWorkThatIsMovingToTheBackground(t *testing.T) {
	w := parallelWorld(t, "")
	session, server, task := stage.NewSession(), memoryServer(), stage.ToolShell("sleep 5", stage.Program("sleep 5"))
	end := watched(t, w, session, server, task)
	// The session that takes over has not started yet.
	w.WriteFile("{home}/.claude/jobs/70f869e1/state.json", fmt.Sprintf(`{"state":"working","sessionId":%q,"movedFromSessionId":%q}`, stage.NewSession(), session))
	end()
	wantGone(t, server)
	wantAlive(t, task)
}

func TestClearOffersTheConversationsDetachedJobs(t *testing.T) {
	w := parallelWorld(t, "")
	old, current := stage.NewSession(), stage.NewSession()
	ofOld := func(a *stage.Actor) { a.Env = map[string]string{"CLAUDE_CODE_SESSION_ID": old} }
	jobs := []*stage.Actor{stage.Program("sleep 5"), veiled(old)}
	subshell := stage.Program("sh -c job", stage.Program("sleep 8")).With(playing(stage.Leave))
	spared := []*stage.Actor{
		stage.Detached(stage.Program("sleep 6")),
		stage.ToolShell("(job &); sleep 7", subshell, stage.Program("sleep 7")).With(ofOld),
		stage.Node("server.js", stage.Program("launch", stage.Daemon("indexer")).With(playing(stage.Leave))).With(talkingOn(stage.Sockets)).With(ofOld),
	}
	clear, fire := hookOf(t, w, agents.Claude.HookLine(), "SessionEnd", old, "clear")
	claude := stage.ClaudeSession(current, "shell", append(spared, stage.Detached(jobs[0]).With(ofOld), stage.Detached(jobs[1]), clear)...)
	w.Start(stage.Terminal(claude))
	fire()
	w.Until("the drain to finish", func() bool { return len(copiesFor(t, claude)) == 0 })
	wantAlive(t, slices.Concat(jobs, spared)...)
	wantOffered(t, w, jobs...)
	for _, f := range w.Preview().Findings {
		if f.Verdict != "protected" && !slices.Contains(f.PIDs, jobs[0].PID) && !slices.Contains(f.PIDs, jobs[1].PID) {
			t.Errorf("offered too: %+v", f)
		}
	}
}

func TestTheHookFailsOpen(t *testing.T) {
	w := parallelWorld(t, "")
	stranger := stage.Claude()
	w.Start(stranger)
	start := fmt.Sprintf(`{"hook_event_name":"SessionStart","session_id":%q}`, stage.NewSession())
	for _, test := range []struct{ input, variable string }{
		{"", "A=1"}, {"not JSON", "A=1"}, {start, "A=1"}, {start, "HOME="}, {start, "PATH=/nowhere"},
		{start, "CLAUDE_PID=" + pidOf(stranger)},
	} {
		cmd := w.Command("sh", "-c", agents.Claude.HookLine())
		cmd.Stdin, cmd.Env = strings.NewReader(test.input), append(cmd.Env, test.variable)
		if result := w.Finish(cmd); result != (stage.Result{}) {
			t.Errorf("%+v: %v", test, result)
		}
	}
	if len(copiesFor(t, stranger)) > 0 {
		t.Error("it watches an agent that did not run the hook")
	}
}

func TestATaskFromBeforeAClearMovesToTheBackgroundToo(t *testing.T) {
	w := parallelWorld(t, "")
	cleared, background := stage.NewSession(), stage.NewSession()
	task, stranger := stage.ToolShell("sleep 5", stage.Program("sleep 5")), stage.ToolShell("sleep 6", stage.Program("sleep 6"))
	task.Env = map[string]string{"CLAUDE_CODE_SESSION_ID": cleared}
	w.Orphan(task, stranger)

	folder := fmt.Sprintf("{tmp}/claude-%d/shop/", w.UID)
	if err := os.Symlink(w.WriteFile(folder+cleared+"/tasks/b1.output", ""), w.Mkdir(folder+background+"/tasks")+"/b1.output"); err != nil {
		t.Fatal(err)
	}
	worker := stage.Claude()
	worker.Files = map[string]string{
		"{home}/.claude/sessions/{self}.json":     fmt.Sprintf(`{"pid":{self},"sessionId":%q,"jobId":"70f869e1"}`, background),
		"{home}/.claude/jobs/70f869e1/state.json": fmt.Sprintf(`{"movedFromSessionId":%q}`, stage.NewSession()),
	}
	w.Start(claudeSupervisor(worker))
	if p := w.Preview(); p.Of(task).Verdict != "protected" || p.Of(stranger).Verdict != "quarantined" {
		t.Errorf("the moved task is %+v, and the other %+v", p.Of(task), p.Of(stranger))
	}
}
