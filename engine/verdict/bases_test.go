package verdict

import (
	"net/netip"
	"strconv"
	"testing"
	"time"

	"agentreaper/engine/proc"
)

// lookAlikes come close to a proven leak, and stand beside the leaks that they resemble. The outcomes are model-labelled.
var lookAlikes = []struct {
	name, want string
	build      func(*world) *proc.Process
}{
	{"a server with a browser that could be reattached", "offered suspected", func(w *world) *proc.Process {
		return w.start(w.orphan("playwright-mcp", severed), "chrome --headless --remote-debugging-port=9222")
	}},
	{"a server with a throwaway browser", "reaped severed", func(w *world) *proc.Process {
		return w.start(w.orphan("playwright-mcp", severed), "chrome --headless --remote-debugging-pipe")
	}},
	{"a pool worker that listens", "offered suspected", func(w *world) *proc.Process {
		return w.orphan("python|-c|from multiprocessing.spawn import spawn_main", severed, holding(listener))
	}},
	{"a pool worker that does not", "reaped severed", func(w *world) *proc.Process {
		return w.orphan("python|-c|from multiprocessing.spawn import spawn_main", severed)
	}},
	{"a task that runs containers", "offered suspected", func(w *world) *proc.Process {
		return w.start(deadTask(w), "docker compose up")
	}},
	{"a task that follows their logs", "offered suspected", func(w *world) *proc.Process {
		return w.start(deadTask(w), "docker compose logs -f")
	}},
	{"a server whose container cannot be identified", "offered suspected", func(w *world) *proc.Process {
		return seenAsServer(w, "claude", "docker run -i tickets")
	}},
	{"a task whose init would pass the signal on to a database", "shared-daemon", func(w *world) *proc.Process {
		task := deadTask(w)
		w.start(w.start(task, "dumb-init postgres"), "postgres")
		return task
	}},
	{"a server below an init", "reaped severed", func(w *world) *proc.Process {
		return w.start(w.orphan("tini mcp-server-git", severed, serverOf(deadAgent)), "mcp-server-git")
	}},
	{"a dev server in a deleted folder, while an agent that may own it runs", "offered suspected", func(w *world) *proc.Process {
		w.start(w.orphan("kitty"), "codex").Cwd = "/elsewhere"
		return inDeletedFolder(w)
	}},
	{"a job whose marker names an init", "offered suspected", func(w *world) *proc.Process {
		return w.orphan("job", commandOf(1))
	}},
	{"a job whose marker names an older program that no catalogue knows", "agent-lives", func(w *world) *proc.Process {
		return w.orphan("job", withEnv("OPENCODE_PID", strconv.Itoa(w.orphan("my-fork").PID)))
	}},

	// A name is no proof.
	{"a job whose only child is its resource tracker", "no finding", func(w *world) *proc.Process {
		job := w.orphan("python train.py", severed)
		w.start(job, "python|-c|from multiprocessing.resource_tracker import main")
		return job
	}},
	{"a server by name whose terminal closed", "no-basis", func(w *world) *proc.Process { return w.orphan("mcp-proxy", hungUp, holding(listener)) }},
	{"a language server by name whose terminal closed", "no-basis", func(w *world) *proc.Process { return w.orphan("./metals prices.csv", hungUp) }},
	{"an agent by name alone whose terminal closed", "no-basis", func(w *world) *proc.Process { return w.orphan("amp", hungUp) }},
	{"one that has marked its children", "reaped severed", func(w *world) *proc.Process {
		return w.start(w.orphan("gemini", hungUp), "mcp-server-git", withStdio(liveSocket, liveSocket), withEnv("GEMINI_CLI", "1"))
	}},
	{"one that only passes on the marker that it was given", "offered suspected", func(w *world) *proc.Process {
		return w.start(w.orphan("gemini", hungUp, withEnv("GEMINI_CLI", "1")), "mcp-server-git", withStdio(deadSocket, deadSocket))
	}},
	{"a run of one turn whose terminal closed", "no-basis", func(w *world) *proc.Process { return w.orphan("codex exec fix", installed, hungUp) }},
	{"another, on dead pipes", "no-basis", func(w *world) *proc.Process { return w.orphan("opencode run fix", installed, severed) }},
	{"an agent in a mode that is not known", "offered suspected", func(w *world) *proc.Process { return w.orphan("gemini fix", installed, hungUp) }},
	{"a command of an agent that starts commands like servers", "offered suspected", func(w *world) *proc.Process {
		return seenAsServer(w, "aider", "migrate-db")
	}},
	{"a job of a living agent's server", "agent-lives", func(w *world) *proc.Process { return w.orphan("ffmpeg", severed, serverOf(w.agent().PID)) }},
	{"a server that a hook detached", "offered suspected", func(w *world) *proc.Process {
		return w.orphan("memory-mcp", severed, commandOf(deadAgent), func(p *proc.Process) { p.Env["CLAUDE_PROJECT_DIR"] = project })
	}},

	// A proof is about one program.
	{"a job below a cut-off server", "offered suspected", func(w *world) *proc.Process { return w.start(leakedServer(w), "psql -f migrate.sql") }},
	{"a task below an agent whose terminal closed", "offered suspected", func(w *world) *proc.Process {
		return w.start(w.start(w.orphan("claude", installed, hungUp), toolShell, leading, withStdio(null, logFile)), "vite")
	}},
	{"a worker below a watcher", "offered suspected", func(w *world) *proc.Process { return w.start(w.start(deadTask(w), "nodemon"), "node queue.js") }},
	{"a listener below a watcher", "reaped abandoned", func(w *world) *proc.Process {
		return w.start(w.start(deadTask(w), "nodemon"), "node api.js", holding(listener))
	}},
	{"a dev server with more commands after it", "offered suspected", func(w *world) *proc.Process {
		return w.start(w.start(deadTask(w), "sh|-c|vite; release"), "vite")
	}},
	{"a cut-off server with a shell on its pipes", "offered suspected", func(w *world) *proc.Process { return w.start(leakedServer(w), "zsh") }},
	{"a cut-off server with a tunnel", "offered suspected", func(w *world) *proc.Process { return w.start(leakedServer(w), "cloudflared tunnel run") }},
	{"a cut-off server with a window on its own display", "offered suspected", func(w *world) *proc.Process {
		server := leakedServer(w)
		w.start(server, "Xvfb :9", holding(proc.Descriptor{Kind: proc.Unix, Link: proc.Listening, Path: toDisplay.PeerPath}))
		return w.start(server, "chromium", holding(toDisplay))
	}},
	{"a cut-off server with a window on another display", "interactive-app", func(w *world) *proc.Process {
		return w.start(leakedServer(w), "sketchpad", holding(toDisplay))
	}},
	{"a window with no bundle on a Mac", "interactive-app", func(w *world) *proc.Process {
		return w.orphan("python editor.py", commandOf(deadAgent), func(p *proc.Process) { p.Window = proc.HasWindow })
	}},
	{"a server that lies in an app's bundle", "reaped severed", func(w *world) *proc.Process {
		return seenAsServer(w, "claude", "/Applications/Notes.app/Contents/Helpers/bridge")
	}},
	{"a shell with no terminal", "offered suspected", func(w *world) *proc.Process { return w.orphan("bash", severed, commandOf(deadAgent)) }},

	{"a Python job below a watcher", "offered suspected", func(w *world) *proc.Process {
		return w.start(w.start(deadTask(w), "watchfiles"), "python|-c|from multiprocessing.spawn import spawn_main")
	}},
	{"a worker below a watcher, with a debugger's port", "offered suspected", func(w *world) *proc.Process {
		return w.start(w.start(deadTask(w), "nodemon"), "node --inspect=3000 queue.js", holding(listener))
	}},
	{"a job that a server has forked", "offered suspected", func(w *world) *proc.Process { return w.start(leakedServer(w), "mcp-server-git") }},
	{"the next command of a server's shell", "offered suspected", func(w *world) *proc.Process {
		return w.start(seenAsServer(w, "claude", "sh|-c|tickets; render"), "render")
	}},
	{"an agent that serves a port, whose terminal closed", "no-basis", func(w *world) *proc.Process {
		return w.orphan("codex app-server --listen ws://127.0.0.1:4500", installed, hungUp, holding(listener))
	}},

	{"a queue worker that is its own watcher", "offered suspected", func(w *world) *proc.Process { return w.start(deadTask(w), "bun --watch queue.js") }},
	{"a server that is", "reaped abandoned", func(w *world) *proc.Process { return w.start(deadTask(w), "bun --hot api.js", holding(listener)) }},
	{"a dev server that the user's own tunnel leads to", "offered suspected", func(w *world) *proc.Process {
		w.start(w.orphan("kitty"), "ssh -R 80:localhost:3000 host")
		return deadDevServer(w)
	}},
	{"a dev server whose port another job of its agent names", "offered suspected", func(w *world) *proc.Process {
		w.orphan("wormhole share 3000", commandOf(deadAgent))
		return deadDevServer(w)
	}},
	{"a busy job of an agent's plugin", "offered suspected", func(w *world) *proc.Process {
		w.burning = seenAsServer(w, "opencode", "reindex")
		return w.burning
	}},
	{"a busy script named like a server, of a living agent's server", "offered suspected", func(w *world) *proc.Process {
		w.burning = w.orphan("python render_mcp.py", severed, serverOf(w.agent().PID))
		w.sweep(time.Minute)
		return w.burning
	}},
	{"the user's script named like a server, waiting on a connection", "offered suspected", func(w *world) *proc.Process {
		return w.orphan("python fit_mcp.py", severed, holding(outgoing))
	}},
	{"the user's job from a guard's screen, which the guard adopted", "no finding", func(w *world) *proc.Process {
		guard := w.start(w.orphan("kitty"), "reap guard -- screen")
		witness := "/tmp/" + proc.WitnessName(guard.ID)
		w.witnesses[witness] = true
		w.lastPID += 2
		job := w.start(guard, "backup", withStdio(null, null), withEnv(proc.GuardVariable, witness, "STY", strconv.Itoa(guard.PID+1)+".work"))
		w.sweep(0)
		w.end(guard)
		return job
	}},

	// Browsers.
	{"a browser on port 0 of a living agent", "agent-lives", func(w *world) *proc.Process { return browserOnAnyPort(w, commandOf(w.agent().PID)) }},
	{"a browser on port 0 of an ended agent", "reaped abandoned", func(w *world) *proc.Process { return browserOnAnyPort(w, commandOf(deadAgent)) }},
	{"a browser on port 0 with no origin", "offered suspected", func(w *world) *proc.Process { return browserOnAnyPort(w, withEnv()) }},
	{"a headless Firefox with no client", "offered suspected", func(w *world) *proc.Process { return w.orphan("firefox -headless") }},

	// Dev servers whose use would not be seen.
	{"a dev server that was only left with &", "offered suspected", inDeletedFolder},
	{"a dev server seen as the agent's own child", "reaped abandoned", func(w *world) *proc.Process {
		agent := w.start(w.orphan("kitty"), "codex")
		server := w.start(agent, "vite", leading, withStdio(null, liveSocket))
		w.sweep(0)
		w.end(agent)
		return server
	}},
	{"a dev server that other machines can reach", "offered suspected", func(w *world) *proc.Process {
		return w.start(deadTask(w), "next dev", holding(proc.Descriptor{Kind: proc.TCP, Link: proc.Listening, Local: netip.MustParseAddrPort("[::]:3000")}))
	}},
	{"a dev server on a Unix socket", "offered suspected", func(w *world) *proc.Process {
		return w.start(deadTask(w), "puma", holding(proc.Descriptor{Kind: proc.Unix, Link: proc.Listening, Path: "/tmp/puma.sock"}))
	}},
	{"a dev server with a database connection", "offered suspected", func(w *world) *proc.Process { return w.start(deadTask(w), "uvicorn", holding(outgoing)) }},
	{"a suspended dev server", "offered suspected", func(w *world) *proc.Process {
		return w.start(deadTask(w), "vite", func(p *proc.Process) { p.Stopped = true })
	}},
	{"a dev server with gaps between the sweeps", "offered suspected", func(w *world) *proc.Process {
		w.departedFor = time.Minute
		return deadDevServer(w)
	}},
	{"a dev server where departed clients are hidden", "offered suspected", func(w *world) *proc.Process {
		w.blind = proc.DepartedClients
		return deadDevServer(w)
	}},
	{"a watcher there", "reaped abandoned", func(w *world) *proc.Process {
		w.blind = proc.DepartedClients
		return w.start(deadTask(w), "tsc --watch")
	}},
	{"a watcher beside a page that is open", "offered suspected", func(w *world) *proc.Process {
		holding(accepted)(deadDevServer(w))
		return w.start(deadTask(w), "tsc --watch")
	}},
	{"a dev server beside a tunnel", "offered suspected", func(w *world) *proc.Process {
		w.orphan("cloudflared tunnel run", commandOf(deadAgent))
		return deadDevServer(w)
	}},
	{"a watcher beside another agent's open page", "reaped abandoned", func(w *world) *proc.Process {
		w.orphan("vite", commandOf(deadAgent+1), holding(listener), holding(accepted))
		return w.start(deadTask(w), "tsc --watch")
	}},

	// Offers beside a living owner.
	{"a worker of a living agent's command", "offered suspected", func(w *world) *proc.Process {
		return w.orphan("node /p/node_modules/jest-worker/build/processChild.js", commandOf(w.agent().PID))
	}},
	{"an agent's server mode whose host has died", "offered suspected", func(w *world) *proc.Process {
		return w.orphan("crush server", withStdio(null, deadPipe), holding(listener))
	}},
	{"one that was detached on purpose", "shared-daemon", func(w *world) *proc.Process { return w.orphan("opencode serve", holding(listener)) }},
	{"a supervisor that spins", "offered suspected", func(w *world) *proc.Process {
		supervisor := w.orphan("claude bg-pty-host")
		w.burning = supervisor
		w.sweep(time.Minute)
		return supervisor
	}},

	// Origins.
	{"a job of a living Kilo", "agent-lives", func(w *world) *proc.Process {
		return w.orphan("job", withEnv("OPENCODE", "1", "KILO", "1", "KILO_PID", strconv.Itoa(w.start(w.orphan("kitty"), "kilo").PID)))
	}},
	{"a job of the agent in a living VS Code", "agent-lives", func(w *world) *proc.Process {
		w.orphan("code")
		return w.orphan("job", withEnv("AI_AGENT", "github_copilot_vscode_agent"))
	}},
	{"a job of the agent in a Cursor that has closed", "offered suspected", func(w *world) *proc.Process { return w.orphan("job", withEnv("CURSOR_AGENT", "1")) }},
	{"a job with hidden variables whose output names a session", "offered suspected", func(w *world) *proc.Process {
		return w.orphan("yes", withStdio(null, taskOutput), hidden)
	}},
	{"the user's job from a screen that has closed", "no finding", func(w *world) *proc.Process {
		w.lastPID = 100
		return w.orphan("backup", withEnv("CLAUDE_PID", "50", "STY", "60.work"))
	}},
	{"a job of an agent that ran in that screen", "offered suspected", func(w *world) *proc.Process {
		w.lastPID = 100
		return w.orphan("backup", withEnv("CLAUDE_PID", "70", "STY", "60.work"))
	}},
	{"the user's job from a zellij that a killed guard started", "no finding", func(w *world) *proc.Process {
		witness := killedGuard(w)
		w.start(w.orphan("zellij --server", withEnv(proc.GuardVariable, witness)), "zsh", func(p *proc.Process) { p.Session, p.TTY = p.PID, 5 })
		return w.orphan("backup", withEnv(proc.GuardVariable, witness, "ZELLIJ_SESSION_NAME", "work"))
	}},
	{"a job that may have been typed in such a guard's dtach", "offered suspected", func(w *world) *proc.Process {
		marked := withEnv(proc.GuardVariable, killedGuard(w))
		w.start(w.orphan("dtach -n s zsh", marked), "zsh", func(p *proc.Process) { p.Session, p.TTY = p.PID, 5 })
		return w.orphan("backup", marked)
	}},
	{"a job with no variables that a sweep saw under a killed guard", "reaped abandoned", func(w *world) *proc.Process {
		guard := w.start(w.orphan("kitty"), "reap guard -- make")
		job := w.start(guard, "job", leading, hidden)
		w.witnesses["/tmp/"+proc.WitnessName(guard.ID)] = true
		w.sweep(0)
		w.end(guard)
		return job
	}},
}

func deadTask(w *world) *proc.Process {
	return w.orphan(toolShell, leading, withStdio(null, logFile), commandOf(deadAgent))
}

var (
	toDisplay  = proc.Descriptor{Kind: proc.Unix, Link: proc.Connected, PeerPath: "/tmp/.X11-unix/X9"}
	taskOutput = proc.Descriptor{Kind: proc.Regular, Writes: true, Path: "/private/tmp/claude-501/-shop/run-1/tasks/a.output"}
)

func installed(p *proc.Process) { p.Exe = "/usr/lib/node_modules/maker/bin/" + p.Name }

// hidden is how macOS shows the variables of its own programs.
func hidden(p *proc.Process) { p.Env, p.EnvHidden = nil, true }

func deadDevServer(w *world) *proc.Process { return w.start(deadTask(w), "vite", holding(listener)) }

func leakedServer(w *world) *proc.Process {
	return w.orphan("mcp-server-git", severed, serverOf(deadAgent))
}

func seenAsServer(w *world, agent, command string) *proc.Process {
	owner := w.start(w.orphan("kitty"), agent)
	server := w.start(owner, command, withStdio(liveSocket, liveSocket))
	w.sweep(0)
	w.end(owner)
	return server
}

func browserOnAnyPort(w *world, origin trait) *proc.Process {
	return w.orphan("chrome --headless --remote-debugging-port=0 --user-data-dir=/tmp/puppeteer_dev_chrome_profile-a", leading, withStdio(null, deadSocket), origin)
}

func killedGuard(w *world) (witness string) {
	witness = "/tmp/" + proc.WitnessName(proc.ID{PID: deadAgent, Start: 1})
	w.witnesses[witness] = true
	return witness
}

func inDeletedFolder(w *world) *proc.Process {
	return w.orphan("vite", leading, withStdio(null, deadPipe), withEnv("CODEX_THREAD_ID", "t1"), func(p *proc.Process) { p.CwdDeleted = true })
}

func TestLookAlikesOfProvenLeaks(t *testing.T) {
	for _, scene := range lookAlikes {
		t.Run(scene.name, func(t *testing.T) {
			w := newWorld()
			p := scene.build(w)
			expect(t, w.settle(), p, scene.want)
		})
	}
}

func TestALoopIsNotNamedAfterItsCurrentStep(t *testing.T) {
	const loop = "until check; do sleep 5; done"
	w := newWorld()
	step := w.start(w.orphan("sh|-c|"+loop, commandOf(deadAgent)), "sleep 5")
	if f := findingWith(w.settle().Findings, step); f == nil || f.Name != loop {
		t.Errorf("finding: %+v", f)
	}
}
