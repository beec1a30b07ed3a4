package e2e

import (
	"runtime"
	"syscall"

	"agentreaper/test/stage"
)

// scene is a tree to be judged, and how it comes to be as it is.
type scene struct {
	name    string
	subject *stage.Actor
	// around starts the subject among its owners, and returns those who then die.
	around func(w *stage.World, subject *stage.Actor) (doomed []*stage.Actor)
	// basis is what a leak or a doubtful job is a candidate for.
	basis string
}

type agent = func(...*stage.Actor) *stage.Actor

func underLive(agent agent) func(*stage.World, *stage.Actor) []*stage.Actor {
	return func(w *stage.World, subject *stage.Actor) []*stage.Actor {
		w.Start(stage.Terminal(agent(subject)))
		return nil
	}
}

func underKilled(agent agent) func(*stage.World, *stage.Actor) []*stage.Actor {
	return func(w *stage.World, subject *stage.Actor) []*stage.Actor {
		owner := agent(subject)
		w.Start(stage.Terminal(owner))
		return []*stage.Actor{owner}
	}
}

// claudeLeaving is a Claude Code that has run `job &`.
func claudeLeaving(job ...*stage.Actor) *stage.Actor { return stage.Claude(stage.Detached(job[0])) }

func inTerminal(w *stage.World, subject *stage.Actor) []*stage.Actor {
	w.Start(stage.Terminal(subject))
	return nil
}

func inClosedTerminal(w *stage.World, subject *stage.Actor) []*stage.Actor {
	terminal := stage.Terminal(subject)
	w.Start(terminal)
	return []*stage.Actor{terminal, terminal.Children[0]}
}

// afterItsRunner has a live agent's command start the subject, and die.
func afterItsRunner(runner string) func(*stage.World, *stage.Actor) []*stage.Actor {
	return func(w *stage.World, subject *stage.Actor) []*stage.Actor {
		shell := stage.ToolShell("node "+runner, stage.Node(runner, subject))
		w.Start(stage.Terminal(stage.Claude(shell)))
		return []*stage.Actor{shell, shell.Children[0]}
	}
}

func withClient(around func(*stage.World, *stage.Actor) []*stage.Actor) func(*stage.World, *stage.Actor) []*stage.Actor {
	return func(w *stage.World, subject *stage.Actor) []*stage.Actor {
		doomed := around(w, subject)
		w.Start(stage.Terminal(&stage.Actor{Args: []string{"curl"}, ClientOf: subject.Leaf()}))
		return doomed
	}
}

func listening(address string) func(*stage.Actor) { return func(a *stage.Actor) { a.Listen = address } }
func playing(role stage.Role) func(*stage.Actor)  { return func(a *stage.Actor) { a.Role = role } }
func talkingOn(stdio stage.Stdio) func(*stage.Actor) {
	return func(a *stage.Actor) { a.Stdio = stdio }
}
func loggingTo(name string) func(*stage.Actor) {
	return func(a *stage.Actor) { a.Stdio, a.Log = stage.Null, "{project}/"+name }
}
func deafToTerm(a *stage.Actor) { a.IgnoresTerm = true }

func editorAgent() *stage.Actor {
	return stage.Claude(stage.MCPServer()).With(func(a *stage.Actor) {
		a.Args, a.Stdio = append(a.Args, "--output-format", "stream-json", "--input-format", "stream-json"), stage.Sockets
	})
}

// leakScenes are reaped without asking.
func leakScenes() []scene {
	return []scene{
		{"MCP server of a killed agent", stage.MCPServer(), underKilled(stage.Claude), "severed"},
		{"MCP server on pipes, with no marker", stage.Program("uvx mcp-server-time").With(talkingOn(stage.Pipes)), underKilled(stage.Codex), "severed"},
		{"server that ignores TERM", stage.Program("deno run tools.ts --stdio").With(talkingOn(stage.Sockets)).With(deafToTerm), underKilled(stage.Claude), "severed"},
		{"MCP server with an incidental port", stage.Server("mcp-remote https://mcp.example.com").With(listening(stage.AnyPort)), underKilled(stage.Claude), "severed"},
		{"language server", stage.Server("pyright-langserver --stdio"), underKilled(stage.Opencode), "severed"},
		{"stopped MCP server", stage.Server("mcp-server-memory"), func(w *stage.World, server *stage.Actor) []*stage.Actor {
			server.Setsid = true // or the kernel would wake it when its group is orphaned
			doomed := underKilled(stage.Claude)(w, server)
			w.Signal(server, syscall.SIGSTOP)
			return doomed
		}, "severed"},
		{"agent whose terminal closed", stage.Claude(stage.MCPServer()), inClosedTerminal, "severed"},
		{"agent whose editor crashed", editorAgent(), func(w *stage.World, agent *stage.Actor) []*stage.Actor {
			editor := stage.Program("/usr/share/code/code", agent)
			w.Start(editor)
			return []*stage.Actor{editor}
		}, "severed"},
		{"headless browser whose driver died", stage.HeadlessBrowser(), afterItsRunner("e2e.js"), "severed"},
		{"test worker whose runner died", stage.Node("{project}/node_modules/jest-worker/build/workers/processChild.js").With(talkingOn(stage.Sockets)), afterItsRunner("jest.js"), "severed"},
		{"idle task of a killed agent", idleTask(), underKilled(stage.Claude), "abandoned"},
	}
}

// doubtScenes are offered, and go when all are approved.
func doubtScenes() []scene {
	scenes := []scene{
		{"dev server left with nohup", stage.DevServer().With(loggingTo("vite.log")), underKilled(claudeLeaving), "suspected"},
		{"unlisted job of an ended agent", stage.Program("ruby seed.rb"), underKilled(claudeLeaving), "suspected"},
		{"task that is no dev server", stage.ToolShell("./release", stage.Program("release")), underKilled(stage.Claude), "suspected"},
		{"shell with no terminal", stage.Daemon("bash"), underKilled(claudeLeaving), "suspected"},
	}
	if stage.MacLike {
		task := stage.ToolShell("npm run dev", stage.DevServer())
		scenes = append(scenes, scene{"dev server whose past clients cannot be seen", task, underKilled(stage.Claude), "suspected"})
	}
	return scenes
}

// idleTask is a task that is reaped once its agent has ended. Where departed clients may not show, it listens on nothing.
func idleTask() *stage.Actor {
	if stage.MacLike || runtime.GOOS == "darwin" {
		return stage.ToolShell("tsc --watch", stage.Node("{project}/node_modules/.bin/tsc --watch"))
	}
	return stage.ToolShell("npm run dev", stage.DevServer())
}

// oneByOneScenes are offered, but approving all does not cover them.
func oneByOneScenes() []scene {
	return []scene{
		{"database", stage.ToolShell("postgres -D data", stage.Program("postgres -D {project}/data").With(listening(stage.AnyPort))), underKilled(stage.Claude), "suspected"},
		{"server with a fragile store open", stage.Server("mcp-server-duckdb").With(func(a *stage.Actor) { a.Holds = "{project}/sales.duckdb" }), underKilled(stage.Claude), "suspected"},
		{"daemon on a Unix socket", stage.Daemon("preview-host").With(listening("{home}/preview.sock")), underKilled(claudeLeaving), "suspected"},
		{"browser on a fixed port", stage.Daemon("/opt/google/chrome/chrome --headless --remote-debugging-port=9444").With(listening(stage.AnyPort)), underKilled(claudeLeaving), "suspected"},
		{"cut-off server with a tunnel", stage.Server("mcp-server-redis").With(func(a *stage.Actor) {
			a.Children = []*stage.Actor{stage.Program("kubectl port-forward svc/redis 6379")}
		}), underKilled(stage.Claude), "suspected"},
		{"silent computation of an ended agent", stage.Program("ruby fit.rb").With(playing(stage.Churn)), underKilled(claudeLeaving), "suspected"},
		{"busy loop of a live agent", stage.Program("burn").With(playing(stage.Churn)), underLive(claudeLeaving), "suspected"},
	}
}

// protectedScenes survive any setting and any rule.
func protectedScenes() []scene {
	shell := &stage.Actor{Args: []string{"-zsh"}, Exe: "zsh", Stdio: stage.Pty, Children: []*stage.Actor{stage.Program("htop")}}
	return []scene{
		{name: "live agent and its work", around: inTerminal, subject: stage.Claude(
			stage.MCPServer(), stage.ToolShell("npm run dev", stage.DevServer()),
			stage.Server("playwright-mcp").With(func(a *stage.Actor) { a.Children = []*stage.Actor{stage.HeadlessBrowser()} }))},
		{name: "live agent in an editor", subject: editorAgent(), around: func(w *stage.World, agent *stage.Actor) []*stage.Actor {
			w.Start(stage.Program("/usr/share/code/code", agent))
			return nil
		}},
		{name: "server of a live Codex", subject: stage.MCPServer(), around: underLive(stage.Codex)},
		{name: "server whose launcher left it to a live client", subject: stage.Server("mcp-server-fetch").With(talkingOn(stage.Inherit)),
			around: func(w *stage.World, server *stage.Actor) []*stage.Actor {
				launcher := stage.Program("launch-tools", server).With(talkingOn(stage.Sockets)).With(playing(stage.Leave))
				w.Start(stage.Terminal(stage.Program("tool-host", launcher)))
				return nil
			}},
		{name: "orphan that writes to a live terminal", subject: stage.DevServer(), around: underKilled(stage.Claude)},
		{name: "background job of a live agent", subject: stage.Program("pytest -x"), around: underLive(claudeLeaving)},
		{name: "detached job with dead pipes, under a live agent", around: afterItsRunner("launch.js"),
			subject: stage.Daemon("sh export.sh").With(talkingOn(stage.Sockets))},
		{name: "dev server with a client", subject: stage.ToolShell("npm run dev", stage.DevServer()), around: withClient(underKilled(stage.Claude))},
		{name: "MCP server with a client on a Unix socket", around: withClient(underKilled(stage.Claude)),
			subject: stage.Server("mcp-server-hub").With(listening("{home}/hub.sock"))},
		{name: "build that writes its log", around: underKilled(claudeLeaving),
			subject: stage.Program("cargo build").With(playing(stage.Write)).With(loggingTo("build.log"))},
		{name: "headless agent at work", around: inClosedTerminal, subject: stage.ClaudeSession(stage.NewSession(), "busy", stage.MCPServer()).
			With(loggingTo("run.jsonl")).With(func(a *stage.Actor) { a.Args = append(a.Args, "-p", "fix the tests") })},
		{name: "multiplexer that an agent started", subject: stage.Daemon("tmux new -d", shell), around: underKilled(claudeLeaving)},
		{name: "ssh agent that an agent started", subject: stage.Daemon("ssh-agent -s").With(listening("{tmp}/agent.1")), around: underKilled(claudeLeaving)},
		{name: "editor that an agent opened", subject: stage.Daemon("/usr/share/code/code {project}"), around: underKilled(claudeLeaving)},
		{name: "browser window that an agent opened", around: underKilled(claudeLeaving),
			subject: stage.Daemon("/opt/google/chrome/chrome http://localhost:3000").With(talkingOn(stage.Output))},
	}
}

// bystanderScenes have nothing to do with an agent, however they look. Only a rule makes them candidates.
func bystanderScenes() []scene {
	return []scene{
		{name: "agents' words in the arguments", around: inClosedTerminal,
			subject: stage.Program("tail -f {home}/.claude/mcp-server-git.log").With(loggingTo("tail.out"))},
		{name: "job from an editor's terminal", around: inClosedTerminal,
			subject: stage.Program("python3 train.py").With(loggingTo("train.out")).With(func(a *stage.Actor) { a.Env = map[string]string{"CLAUDECODE": "1"} })},
		{name: "program with an agent's name", around: inClosedTerminal, subject: stage.Program("{home}/bin/crush").With(playing(stage.Churn))},
		{name: "server that was started by hand", around: inClosedTerminal, subject: stage.Program("mcp-gateway").With(listening(stage.AnyPort))},
		{name: "job whose ssh dropped", subject: stage.Program("python3 migrate.py").With(talkingOn(stage.Pipes)),
			around: func(w *stage.World, job *stage.Actor) []*stage.Actor {
				sshd := stage.Program("sshd", job)
				w.Start(sshd)
				return []*stage.Actor{sshd}
			}},
	}
}

// startScenes starts scenes, and returns those who have yet to die.
func startScenes(w *stage.World, scenes []scene) (doomed []*stage.Actor) {
	for _, s := range scenes {
		doomed = append(doomed, s.around(w, s.subject)...)
	}
	return doomed
}

func subjectsOf(scenes []scene) []*stage.Actor {
	subjects := make([]*stage.Actor, len(scenes))
	for i, s := range scenes {
		subjects[i] = s.subject
	}
	return subjects
}
