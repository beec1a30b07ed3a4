package verdict

import (
	"net/netip"
	"regexp"
	"strconv"
	"testing"
	"time"

	"agentreaper/engine/agents"
	"agentreaper/engine/proc"
)

var (
	port           = netip.MustParseAddrPort("127.0.0.1:3000")
	listener       = proc.Descriptor{Kind: proc.TCP, Link: proc.Listening, Local: port}
	accepted       = proc.Descriptor{Kind: proc.TCP, Link: proc.Connected, Local: port, Remote: netip.MustParseAddrPort("127.0.0.1:50000")}
	severed        = withStdio(deadSocket, deadSocket)
	closedTerminal = proc.Descriptor{Kind: proc.Terminal, Link: proc.Broken}
	hungUp         = withStdio(closedTerminal, closedTerminal)
	outgoing       = proc.Descriptor{Kind: proc.TCP, Link: proc.Connected, Counted: true, Local: accepted.Remote, Remote: netip.MustParseAddrPort("127.0.0.1:5432")}
)

// scenes each build a world, and return the process whose outcome is wanted. The outcomes are model-labelled.
var scenes = []struct {
	name, want string
	build      func(*world) *proc.Process
}{
	{"what only its variables call a server", "offered suspected", func(w *world) *proc.Process {
		return w.orphan("tickets serve", severed, serverOf(deadAgent))
	}},
	{"a native server that only its arguments give away", "reaped severed", func(w *world) *proc.Process {
		return w.orphan("tickets --stdio", severed)
	}},
	{"a server behind an unlisted launcher", "offered suspected", func(w *world) *proc.Process {
		input := proc.Descriptor{Kind: proc.Unix, Link: proc.Broken, Handle: 3}
		return w.start(w.orphan("vault-exec", withStdio(input, deadSocket)), "mcp-server-git")
	}},
	{"a server behind a shell, seen under its agent", "reaped severed", func(w *world) *proc.Process {
		agent := w.agent()
		server := w.start(w.start(agent, "sh|-c|tickets serve", withStdio(liveSocket, liveSocket)), "tickets serve")
		w.sweep(0)
		w.end(agent)
		return server
	}},
	{"a server under a subreaper that no catalogue names", "reaped severed", func(w *world) *proc.Process {
		runner := w.orphan("runner")
		agent := w.start(runner, "claude")
		server := w.start(agent, "tickets serve", withStdio(liveSocket, liveSocket))
		w.sweep(0)
		w.end(agent)
		server.Parent = runner.PID
		return server
	}},
	{"a server whose launcher died while its client lives", "live-owner", func(w *world) *proc.Process {
		return w.orphan("mcp-server-git", withStdio(liveSocket, liveSocket))
	}},
	{"a job with dead pipes", "offered suspected", func(w *world) *proc.Process {
		return w.orphan("export-all", severed, commandOf(deadAgent))
	}},
	{"a job fed by a finished pipe, of an agent that marks servers and commands alike", "offered suspected", func(w *world) *proc.Process {
		return w.orphan("import-all", withStdio(deadPipe, deadSocket), withEnv("GEMINI_CLI", "1"))
	}},
	{"a job with dead pipes that no agent started", "no finding", func(w *world) *proc.Process {
		return w.orphan("migrate", severed)
	}},
	{"a job whose agent's PID has been reused", "offered suspected", func(w *world) *proc.Process {
		job := w.orphan("job", commandOf(w.lastPID+2))
		w.orphan("stranger")
		return job
	}},
	{"a server with a fragile store open", "offered suspected", func(w *world) *proc.Process {
		return w.orphan("mcp-server-notes", severed, holding(proc.Descriptor{Kind: proc.Regular, Writes: true, Path: "/data/notes.duckdb"}))
	}},
	{"a server with SQLite open", "reaped severed", func(w *world) *proc.Process {
		return w.orphan("mcp-server-notes", severed, holding(proc.Descriptor{Kind: proc.Regular, Writes: true, Path: "/data/notes.sqlite"}))
	}},
	{"an unlisted server that listens", "offered suspected", func(w *world) *proc.Process {
		return w.orphan("tickets serve", severed, serverOf(deadAgent), holding(listener))
	}},
	{"a listening server with a live copy", "offered suspected", func(w *world) *proc.Process {
		w.start(w.agent(), "mcp-server-hub", withStdio(liveSocket, liveSocket))
		return w.orphan("mcp-server-hub", severed, serverOf(deadAgent), holding(listener))
	}},
	{"a listening server of an agent, with no copy", "reaped severed", func(w *world) *proc.Process {
		return w.orphan("mcp-server-hub", severed, serverOf(deadAgent), holding(listener))
	}},
	{"the same with no origin", "offered suspected", func(w *world) *proc.Process {
		return w.orphan("mcp-server-hub", severed, holding(listener))
	}},
	{"a server with a client", "in-use", func(w *world) *proc.Process {
		return w.orphan("mcp-server-hub", severed, holding(listener), holding(accepted))
	}},
	{"a server whose only client is its own child", "reaped severed", func(w *world) *proc.Process {
		server := w.orphan("mcp-server-hub", severed, serverOf(deadAgent), holding(listener), holding(accepted))
		w.start(server, "esbuild --service", holding(proc.Descriptor{Kind: proc.TCP, Link: proc.Connected, Local: accepted.Remote, Remote: port}))
		return server
	}},
	{"a dead agent's dev server", "reaped abandoned", deadDevServer},
	{"any other task of a dead agent", "offered suspected", func(w *world) *proc.Process {
		return w.start(deadTask(w), "sleep 1800")
	}},
	{"a subshell of that task", "offered suspected", func(w *world) *proc.Process {
		return w.start(w.orphan(toolShell, withStdio(null, logFile), commandOf(deadAgent)), "vite")
	}},
	{"a task on its own pty, whose master another orphan inherited", "reaped abandoned", func(w *world) *proc.Process {
		pty := proc.Descriptor{Kind: proc.Terminal, Link: proc.Connected, Device: 77}
		return w.start(w.orphan(toolShell, leading, withStdio(pty, pty), commandOf(deadAgent), func(p *proc.Process) { p.TTY = 77 }), "vite")
	}},
	{"a task with hidden variables that a newer session took over", "agent-lives", func(w *world) *proc.Process {
		output := proc.Descriptor{Kind: proc.Regular, Path: "/tmp/claude-501/shop/run-1/tasks/a.output"}
		task := w.orphan(toolShell, leading, withStdio(null, output), func(p *proc.Process) { p.EnvHidden = true })
		w.agent().Record = &agents.Record{Runs: []string{"run-2", "run-1"}}
		return task
	}},
	{"a task while a living agent's record is unreadable", "unknown", func(w *world) *proc.Process {
		w.unreadable[w.agent().PID] = proc.OwnRecord
		return w.orphan(toolShell, leading, commandOf(deadAgent))
	}},
	{"a task that runs sudo", "not-ours", func(w *world) *proc.Process {
		task := w.orphan(toolShell, leading, commandOf(deadAgent))
		w.start(task, "sudo make install").UID = 0
		return task
	}},
	{"a job that writes to the user's terminal", "live-terminal", func(w *world) *proc.Process {
		agent := w.agent()
		job := w.start(agent, "job", commandOf(agent.PID))
		w.end(agent)
		return job
	}},
	{"an unlisted app that an agent opened", "interactive-app", func(w *world) *proc.Process {
		display := proc.Descriptor{Kind: proc.Unix, Link: proc.Connected, PeerPath: "@/tmp/.X11-unix/X0"}
		return w.orphan("sketchpad", commandOf(deadAgent), holding(display))
	}},
	{"the user's job from a tmux that a dead agent started", "no finding", func(w *world) *proc.Process {
		tmux := w.orphan("tmux new -d", commandOf(deadAgent))
		job := w.orphan("train", commandOf(deadAgent))
		job.Env["TMUX"] = "/tmp/tmux-501/default," + strconv.Itoa(tmux.PID) + ",0"
		return job
	}},
	{"the user's job from an editor that a dead agent opened", "no finding", func(w *world) *proc.Process {
		agent := w.agent()
		editor := w.start(agent, "code", commandOf(agent.PID), withStdio(null, null))
		job := w.start(editor, "train")
		w.sweep(0)
		w.end(agent)
		w.end(editor)
		return job
	}},
	{"a job of a thread that the daemon still has loaded", "agent-lives", func(w *world) *proc.Process {
		w.orphan("codex app-server --managed-daemon").Record = &agents.Record{ListsAllRuns: true, Runs: []string{"t1"}}
		return w.orphan("job", withEnv("CODEX_THREAD_ID", "t1"))
	}},
	{"a job of a thread that the daemon has unloaded", "offered suspected", func(w *world) *proc.Process {
		w.orphan("codex app-server --managed-daemon").Record = &agents.Record{ListsAllRuns: true}
		return w.orphan("job", withEnv("CODEX_THREAD_ID", "t1"))
	}},
	{"a job while an older agent that records no thread runs", "agent-lives", func(w *world) *proc.Process {
		w.start(w.orphan("kitty"), "codex exec").Record = &agents.Record{ListsAllRuns: true}
		return w.orphan("job", withEnv("CODEX_THREAD_ID", "t1"))
	}},
	{"a job while only a newer agent of its type runs", "offered suspected", func(w *world) *proc.Process {
		job := w.orphan("job", withEnv("CODEX_THREAD_ID", "t1"))
		w.start(w.orphan("kitty"), "codex")
		return job
	}},
	{"a cut-off agent in the middle of a turn", "working", func(w *world) *proc.Process {
		return w.orphan("claude -p task", severed, func(p *proc.Process) { p.Record = &agents.Record{Status: agents.Busy} })
	}},
	{"the user's own binary with an agent's name", "no-basis", func(w *world) *proc.Process {
		return w.orphan("./pi 1000000", severed)
	}},
	{"the same, from a build folder", "no-basis", func(w *world) *proc.Process {
		return w.orphan("target/release/crush", severed)
	}},
	{"the installed agent of that name", "reaped severed", func(w *world) *proc.Process {
		return w.orphan("node /usr/lib/node_modules/@mariozechner/pi-coding-agent/dist/cli.js", hungUp)
	}},
	{"a leak in a container", "unknown", func(w *world) *proc.Process {
		return w.orphan("mcp-server-git", severed, func(p *proc.Process) { p.Launch = proc.Contained })
	}},
	{"a leak whose parent cannot be seen", "unknown", func(w *world) *proc.Process {
		return w.orphan("mcp-server-git", severed, func(p *proc.Process) { p.Parent = 4000 })
	}},
	{"a leak whose PID 1 is hidden", "reaped severed", func(w *world) *proc.Process {
		leak := w.orphan("mcp-server-git", severed)
		w.processes = w.processes[1:]
		return leak
	}},
	{"a cut-off agent with a guarded server", "reaped severed", func(w *world) *proc.Process {
		guard := w.start(w.orphan("claude", installed, hungUp), "reap guard -- mcp-server-git", withStdio(liveSocket, liveSocket))
		return w.start(guard, "mcp-server-git")
	}},
	{"a guard that was detached on purpose", "live-owner", func(w *world) *proc.Process {
		return w.start(w.orphan("reap guard -- vite", commandOf(deadAgent)), "vite")
	}},
	{"what a killed guard left", "reaped abandoned", func(w *world) *proc.Process {
		witness := "/tmp/" + proc.WitnessName(proc.ID{PID: deadAgent, Start: 1})
		w.witnesses[witness] = true
		return w.orphan("job", withEnv(proc.GuardVariable, witness))
	}},
	{"a job that only inherited a finished guard's marker", "no-basis", func(w *world) *proc.Process {
		return w.orphan("job", withEnv(proc.GuardVariable, "/tmp/"+proc.WitnessName(proc.ID{PID: deadAgent, Start: 1})))
	}},
	{"a whitelisted leak", "whitelisted", func(w *world) *proc.Process {
		w.policy.Whitelist = []Exemption{{Pattern: regexp.MustCompile("server-git"), Project: project}}
		return w.orphan("mcp-server-git", severed)
	}},
	{"a leak in a folder that only begins like the whitelisted one", "reaped severed", func(w *world) *proc.Process {
		w.policy.Whitelist = []Exemption{{Project: project}}
		return w.orphan("mcp-server-git", severed, func(p *proc.Process) { p.Cwd = project + "-old" })
	}},
	{"a leak whose whitelist entry has expired", "reaped severed", func(w *world) *proc.Process {
		w.policy.Whitelist = []Exemption{{Project: project, Until: epoch.Add(time.Minute)}}
		return w.orphan("mcp-server-git", severed)
	}},
}

func TestScenes(t *testing.T) {
	for _, scene := range scenes {
		t.Run(scene.name, func(t *testing.T) {
			w := newWorld()
			p := scene.build(w)
			expect(t, w.settle(), p, scene.want)
		})
	}
}

func expect(t *testing.T, ruling Ruling, p *proc.Process, want string) {
	t.Helper()
	if got := outcome(ruling, p); got != want {
		t.Errorf("%s: got %q, want %q (%+v)", p.Args, got, want, findingWith(ruling.Findings, p))
	}
}

func TestOrdinaryProcessesAreNotReadClosely(t *testing.T) {
	w := newWorld()
	agent := w.agent()
	job := w.orphan("job", commandOf(agent.PID))
	helper := w.start(w.orphan("music"), "music --type=utility")
	w.sweep(time.Second)
	if w.asked[helper.PID] != 0 || (w.asked[agent.PID]|w.asked[job.PID])&proc.Descriptors != 0 {
		t.Errorf("asked for %v", w.asked)
	}
}
