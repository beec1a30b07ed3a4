package stage

import (
	"crypto/rand"
	"fmt"
	"maps"
	"strings"
)

const (
	nodeExe   = "{home}/.nvm/versions/node/v22.11.0/bin/node"
	npxFolder = "{home}/.npm/_npx/5b8e02d4/node_modules/.bin/"
)

// Terminal is a terminal window, whose only child is a login shell that runs jobs.
func Terminal(jobs ...*Actor) *Actor {
	return Program("kitty", &Actor{Args: []string{"-zsh"}, Exe: "zsh", Stdio: Pty, Children: jobs})
}

// CloseTerminal ends a Terminal and its shell, and leaves the jobs.
func (w *World) CloseTerminal(terminal *Actor) {
	w.t.Helper()
	w.Kill(terminal, terminal.Children[0])
}

// Claude is Claude Code, idle at its prompt. Children on Sockets are its MCP servers, and the others its commands.
func Claude(children ...*Actor) *Actor { return ClaudeSession(NewSession(), "idle", children...) }

// ClaudeSession is Claude with a given session, whose record has a given status: idle, busy, shell or waiting.
func ClaudeSession(session, status string, children ...*Actor) *Actor {
	for _, child := range children {
		child.mark(map[string]string{
			"CLAUDECODE": "1", "CLAUDE_CODE_SESSION_ID": session,
			"CLAUDE_CODE_MESSAGING_SOCKET": "{tmp}/cc-socks/{parent}.sock",
		})
		if child.Stdio == Sockets {
			child.mark(map[string]string{"CLAUDE_PROJECT_DIR": "{project}"})
		} else {
			child.mark(map[string]string{"CLAUDE_PID": "{parent}", "CLAUDE_CODE_CHILD_SESSION": "1"})
		}
	}
	record := fmt.Sprintf(`{"pid":{self},"procStart":"{start}","sessionId":%q,"cwd":"{project}","kind":"interactive","status":%q}`, session, status)
	return &Actor{
		Args: []string{"claude"}, Exe: "{home}/.local/share/claude/versions/2.1.358", Children: children,
		Files: map[string]string{"{home}/.claude/sessions/{self}.json": record},
	}
}

// ToolShell is the shell in which Claude Code runs one command. It lasts as long as its children.
func ToolShell(command string, children ...*Actor) *Actor {
	line := "source {home}/.claude/shell-snapshots/snapshot-zsh-1767225600000-p4w7m1.sh 2>/dev/null || true && eval '" +
		command + "' < /dev/null && pwd -P >| {tmp}/claude-5d2a-cwd"
	return &Actor{
		Args: []string{"/bin/zsh", "-c", line}, Role: Wrap, Setsid: true, Children: children,
		Stdio: Null, Log: "{tmp}/claude/shop/tasks/" + rand.Text()[:9] + ".output",
	}
}

// Detached is the ToolShell of `job &`, which has left the job behind by the time that Start returns.
func Detached(job *Actor) *Actor {
	return ToolShell(strings.Join(job.Args, " ")+" &", job).With(func(a *Actor) { a.Role = Leave })
}

// Codex is Codex without its daemon. Children on Sockets or Pipes are its MCP servers, which it gives pipes and no
// marker. The others are its commands.
func Codex(children ...*Actor) *Actor {
	thread := NewSession()
	for _, child := range children {
		if child.Stdio == Sockets || child.Stdio == Pipes {
			child.Stdio, child.CleanEnv = Pipes, true
		} else {
			child.Setsid = true
			child.mark(map[string]string{"CODEX_THREAD_ID": thread, "CODEX_SESSION_ID": thread, "CODEX_CI": "1"})
		}
	}
	return &Actor{
		Args: []string{"{home}/.codex/packages/standalone/current/codex"}, Children: children,
		Holds: "{home}/.codex/thread-writer-locks/" + thread + ".lock",
	}
}

// Opencode is opencode, which marks its servers and its commands alike.
func Opencode(children ...*Actor) *Actor {
	for _, child := range children {
		child.mark(map[string]string{"OPENCODE": "1", "AGENT": "1", "OPENCODE_PID": "{parent}"})
	}
	return &Actor{Args: []string{"opencode"}, Exe: "{home}/.opencode/bin/opencode", Children: children}
}

// Node is Node.js with the words of line as its arguments.
func Node(line string, children ...*Actor) *Actor {
	return Program("node "+line, children...).With(func(a *Actor) { a.Exe = nodeExe })
}

// Npm is the two processes that npm puts above a package's program: itself, under a title, and a shell.
func Npm(title, command string, program *Actor) *Actor {
	shell := &Actor{Args: []string{"sh", "-c", command}, Role: Wrap, Children: []*Actor{program}}
	return &Actor{Args: []string{"npm " + title}, Exe: nodeExe, Role: Wrap, Children: []*Actor{shell}}
}

// Server is one Node process that serves its parent over stdio, such as Server("mcp-server-memory").
func Server(line string) *Actor {
	return Node(npxFolder + line).With(func(a *Actor) { a.Stdio = Sockets })
}

// MCPServer is the filesystem server as npx starts it: three processes.
func MCPServer() *Actor {
	npx := Npm("exec @modelcontextprotocol/server-filesystem", "mcp-server-filesystem", Node(npxFolder+"mcp-server-filesystem"))
	return npx.With(func(a *Actor) { a.Stdio = Sockets })
}

// DevServer is `npm run dev`: three processes, whose Leaf is vite and listens on a port.
func DevServer() *Actor {
	return Npm("run dev", "vite", Node("{project}/node_modules/.bin/vite").With(func(a *Actor) { a.Listen = AnyPort }))
}

// HeadlessBrowser is Playwright's Chromium on a throwaway profile, with two helpers. Like the real one, it shows no marker.
func HeadlessBrowser() *Actor {
	const exe = "{home}/.cache/ms-playwright/chromium-1187/chrome-linux/chrome"
	profile := "{tmp}/playwright_chromiumdev_profile-" + rand.Text()[:6]
	browser := Program(exe + " --headless --remote-debugging-pipe --user-data-dir=" + profile)
	browser.Stdio, browser.Setsid, browser.CleanEnv = Output, true, true
	browser.Files = map[string]string{profile + "/Local State": "{}"}
	for _, kind := range []string{"gpu-process", "renderer"} {
		helper := Program(exe + " --type=" + kind + " --headless --user-data-dir=" + profile)
		helper.Role = Follow
		browser.Children = append(browser.Children, helper)
	}
	return browser
}

// Daemon is a program that has put itself in a session of its own, with no stdio.
func Daemon(line string, children ...*Actor) *Actor {
	return Program(line, children...).With(func(a *Actor) { a.Setsid, a.Stdio = true, Null })
}

// NewSession returns a random session id, shaped as a UUID.
func NewSession() string {
	var b [16]byte
	_, _ = rand.Read(b[:]) // it never fails
	return fmt.Sprintf("%x-%x-%x-%x-%x", b[:4], b[4:6], b[6:8], b[8:10], b[10:])
}

// mark adds variables that the actor does not set itself.
func (a *Actor) mark(variables map[string]string) {
	maps.Copy(variables, a.Env)
	a.Env = variables
}

// Orphan starts servers or commands under a Claude Code that is then killed.
func (w *World) Orphan(children ...*Actor) {
	w.t.Helper()
	claude := Claude(children...)
	w.Start(Terminal(claude))
	w.Kill(claude)
}

// HostileNames are names of programs and folders that a terminal, a menu, a parser or a shell could take for more than
// text. One of them has forged as a line of its own.
func HostileNames(forged string) []string {
	return []string{
		"\x1b[2J\x1b]0;title\a", "two\n" + forged + "\r", "caf\xe9\xff\xc2", "\u009b31m\u202egnp.exe", "a) Z 1 (b",
		"<b>&amp;_%s%n'); DROP TABLE history;--", `"""'''\ $(false)`, strings.Repeat("é", 120),
	}
}
