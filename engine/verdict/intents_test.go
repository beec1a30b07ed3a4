package verdict

import (
	"regexp"
	"slices"
	"testing"
	"time"

	"agentreaper/engine/agents"
	"agentreaper/engine/proc"
)

// shape is how one system shows the same processes.
type shape struct {
	// system is done to a program of the system's own, and window to one that has a window.
	system, window trait
	app            string
}

func onEachSystem(t *testing.T, test func(*testing.T, *world, shape)) {
	t.Run("Linux", func(t *testing.T) { test(t, newWorld(), shape{func(*proc.Process) {}, holding(toDisplay), "gedit"}) })
	t.Run("macOS", func(t *testing.T) {
		test(t, newWorld(), shape{hidden, func(p *proc.Process) { p.Window = proc.HasWindow }, "/Applications/Notes.app/Contents/MacOS/Notes"})
	})
}

func expectStopped(t *testing.T, ruling Ruling, want ...*proc.Process) {
	t.Helper()
	var got []*proc.Process
	for _, f := range ruling.Stop {
		got = append(got, f.Members...)
	}
	for _, p := range got {
		if !slices.Contains(proc.IDs(want), p.ID) {
			t.Errorf("%s was stopped", p.Args)
		}
	}
	for _, p := range want {
		if !slices.Contains(proc.IDs(got), p.ID) {
			t.Errorf("%s was left running", p.Args)
		}
	}
}

// drain looks twice, as the engine does, with meanwhile in between.
func (w *world) drain(intent Intent, meanwhile func()) Ruling {
	w.memory = w.judge(intent).Memory
	w.awake += 2 * time.Second
	meanwhile()
	ruling := w.judge(intent)
	w.memory = ruling.Memory
	return ruling
}

func TestADrainStopsOnlyWhatIsProvenAndOffersTheRest(t *testing.T) {
	onEachSystem(t, func(t *testing.T, _ *world, s shape) {
		for _, how := range []string{"ended", "one turn", "handed over", "nothing is automatic"} {
			w := newWorld()
			w.policy.Rules = []Rule{{Tier: AlwaysKill, Pattern: regexp.MustCompile("^ruled")}}
			agent := w.agent()
			w.end(agent)
			server, exporting := w.orphan("mcp-server-git", severed, serverOf(agent.PID)), w.orphan("mcp-server-pdf", severed, serverOf(agent.PID))
			task := w.orphan(toolShell, leading, withStdio(null, taskOutput), commandOf(agent.PID), s.system)
			vite := w.start(task, "vite", commandOf(agent.PID), holding(listener))
			job := w.orphan("sleep 600", withStdio(null, taskOutput), commandOf(agent.PID), s.system)
			download, ruled := w.orphan("wget", commandOf(agent.PID), holding(outgoing)), w.orphan("ruled", commandOf(agent.PID))
			anothers := w.orphan("mcp-server-git", severed)

			intent := Intent{Purpose: Drain, Owner: agent.ID, Runs: []string{"run-1"}, OneTurn: how == "one turn", HandedOver: how == "handed over"}
			want, jobIs := []*proc.Process{server}, "offered suspected"
			switch how {
			case "ended":
				want = append(want, task, vite, ruled)
			case "handed over":
				jobIs = "quarantined"
			case "nothing is automatic":
				w.policy.Automation, want = ReapNothing, nil
			}
			expectStopped(t, w.drain(intent, func() { signs["traffic"](w, download); signs["files on a disk"](w, exporting) }), want...)
			after := w.sweep(time.Second)
			expectStopped(t, after)
			expect(t, after, job, jobIs)
			expect(t, after, download, "working")
			expect(t, after, anothers, "quarantined")
		}
	})
}

func TestAClearedConversationsJobsAreOfferedAndNotStopped(t *testing.T) {
	onEachSystem(t, func(t *testing.T, w *world, s shape) {
		agent := w.agent()
		agent.Record = &agents.Record{Runs: []string{"run-2"}}
		job := w.orphan("sleep 600", withStdio(null, taskOutput), commandOf(agent.PID), s.system, func(p *proc.Process) { p.Session = 999 })
		ofServer := w.orphan("ffmpeg", serverOf(agent.PID))
		expectStopped(t, w.drain(Intent{Purpose: DrainCleared, Owner: agent.ID, Runs: []string{"run-1"}}, func() {}))
		after := w.sweep(time.Minute)
		expect(t, after, job, "offered suspected")
		expect(t, after, ofServer, "agent-lives")
	})
}

func TestATeardownSparesOnlyWhatIsNotOursAnAppOrADaemon(t *testing.T) {
	onEachSystem(t, func(t *testing.T, w *world, s shape) {
		w.lastPID = selfPID - 1
		guard := w.orphan("reap guard -- vim", withEnv("TMUX", "/tmp/own,7,0"))
		command := w.start(guard, "vim")
		launcher := w.start(command, "sh|-c|tmux new", s.system)
		doomed := []*proc.Process{
			command, launcher, w.start(guard, "adopted"), w.start(command, "postgres", holding(listener), holding(accepted)), w.start(command, "bash", s.system),
			w.start(command, "ssh -N host", s.system), w.start(command, "job", func(p *proc.Process) { p.Launch = proc.Service }),
		}
		w.kept = []proc.ID{doomed[2].ID}
		editor := w.start(command, "python editor.py", s.window)
		spared := []*proc.Process{
			w.start(guard, "typed", withEnv("TMUX", "/tmp/other,9,0")), w.start(launcher, "tmux new"), editor, w.start(editor, "spell"), w.start(command, s.app),
			w.start(command, "sudo make", func(p *proc.Process) { p.UID = 0 }),
		}
		ruling := w.judge(Intent{Purpose: TearDown, Owner: command.ID, Targets: proc.IDs(slices.Concat(doomed, spared))})
		expectStopped(t, ruling, doomed...)
		if !ruling.Stop[0].HoldsData {
			t.Error("the database gets no more time than the rest")
		}
	})
}

func TestAStopOfAgentsTakesWhatTheyStartedButNoAppDaemonOrKeptJob(t *testing.T) {
	onEachSystem(t, func(t *testing.T, w *world, s shape) {
		agent := w.agent()
		agent.Record = &agents.Record{Runs: []string{"run-1"}}
		holding(toDisplay)(agent)
		task := w.start(agent, toolShell, leading, withStdio(null, taskOutput), s.system)
		doomed := []*proc.Process{
			agent, task, w.start(task, "vite", holding(listener), holding(accepted)), w.start(agent, "mcp-server-git"),
			w.orphan("sleep 600", withStdio(null, taskOutput), commandOf(agent.PID), s.system), w.orphan("claude daemon run"),
		}
		w.start(agent, "node viewer.js", s.window)
		w.start(w.start(agent, "mcp-server-docs", s.window), "helper")
		w.start(agent, s.app)
		w.orphan("ssh-agent", commandOf(agent.PID))
		w.orphan("job", commandOf(deadAgent), func(p *proc.Process) { delete(p.Env, "CLAUDE_CODE_SESSION_ID") })
		w.start(w.orphan("kitty"), "codex")
		w.kept = []proc.ID{w.orphan("backup", commandOf(agent.PID)).ID}
		expectStopped(t, w.judge(Intent{Purpose: StopAgents, Types: []string{"claude"}}), doomed...)
	})
}

func TestAPersonCanOverruleAllButAnotherUser(t *testing.T) {
	w := newWorld()
	editor := w.start(w.agent(), "code")
	w.kept = []proc.ID{editor.ID}
	daemon, foreign := w.start(editor, "watchman"), w.start(editor, "sudo ls", func(p *proc.Process) { p.UID = 0 })
	w.start(editor, "born since")
	expectStopped(t, w.judge(Intent{Purpose: Overrule, Targets: []proc.ID{editor.ID, daemon.ID, foreign.ID}}), editor, daemon)
}

func TestADrainOffersWhatNamesOnlyItsTypeOfAgent(t *testing.T) {
	w := newWorld()
	earlier := w.orphan("sleep 600", withEnv("GEMINI_CLI", "1"))
	agent := w.agent()
	w.end(agent)
	job, another := w.orphan("sleep 700", withEnv("GEMINI_CLI", "1")), w.orphan("sleep 800", withEnv("QWEN_CODE", "1"))
	expectStopped(t, w.drain(Intent{Purpose: Drain, Owner: agent.ID, Types: []string{"gemini"}}, func() {}))
	after := w.sweep(time.Second)
	expectStopped(t, after)
	expect(t, after, job, "offered suspected")
	for _, p := range []*proc.Process{earlier, another} {
		expect(t, after, p, "quarantined")
	}
}
