package scan

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"agentreaper/engine/catalog"
	"agentreaper/engine/proc"
	"agentreaper/engine/scan/xnu/xnutest"
	"agentreaper/engine/verdict"
)

// Programs and folders, where they are on a Mac.
const (
	macShop     = xnutest.Home + "/code/shop"
	macNode     = "/opt/homebrew/Cellar/node/22.11.0/bin/node"
	macPackages = xnutest.Home + "/.npm/_npx/5d0e/node_modules/.bin/"
	macChrome   = "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome"
	macRenderer = "/Applications/Google Chrome.app/Contents/Frameworks/Google Chrome Framework.framework/Versions/141.0/Helpers/" +
		"Google Chrome Helper (Renderer).app/Contents/MacOS/Google Chrome Helper (Renderer)"
	macPython = "/opt/homebrew/Cellar/python@3.13/3.13.1/Frameworks/Python.framework/Versions/3.13/Resources/Python.app/Contents/MacOS/Python"
)

type macProcess = *xnutest.Process

// macRig runs the scanner and the verdict over a constructed Mac.
type macRig struct {
	*xnutest.Mac
	t               *testing.T
	scanner         *Scanner
	awake, interval time.Duration
	ruling          verdict.Ruling
	// between runs before each sweep, for processes that keep doing something.
	between func()
}

func newMacRig(t *testing.T) *macRig {
	programs, err := catalog.New(nil)
	if err != nil {
		t.Fatal(err)
	}
	mac := xnutest.New(501)
	return &macRig{
		Mac: mac, t: t, scanner: &Scanner{system: macOS{mac.Reader()}, home: t.TempDir(), catalog: programs}, interval: 10 * time.Minute, between: func() {},
	}
}

// sweep lets the interval pass, and judges the machine.
func (r *macRig) sweep() {
	r.t.Helper()
	r.awake, r.Now = r.awake+r.interval, r.Now.Add(r.interval)
	r.between()
	snapshot, err := r.scanner.Snapshot(false)
	if err != nil {
		r.t.Fatal(err)
	}
	snapshot.Moment, snapshot.UID, snapshot.Self = proc.Moment{Boot: "boot", Now: r.Now, Awake: r.awake}, r.User, 0
	r.ruling = verdict.Judge(verdict.Case{
		Snapshot: snapshot, Read: r.scanner.Read, Catalog: r.scanner.catalog, Memory: r.ruling.Memory,
		Policy: verdict.Policy{Quarantine: 15 * time.Minute, QuarantineSevered: 30 * time.Second, Automation: verdict.ReapProven, SurplusKeep: 20},
	})
}

// outcome waits out every quarantine, and says what then becomes of p.
func (r *macRig) outcome(p macProcess) (outcome, reason string) {
	for range 40 * time.Minute / r.interval {
		r.sweep()
	}
	holds := func(f verdict.Finding) bool { return slices.Contains(proc.IDs(f.Members), p.ID()) }
	i := slices.IndexFunc(r.ruling.Findings, holds)
	if i < 0 {
		return "no finding", ""
	}
	f := r.ruling.Findings[i]
	switch {
	case slices.ContainsFunc(r.ruling.Stop, holds):
		return "reaped as " + string(f.Basis), f.Reason
	case f.Verdict == verdict.KillReady:
		return "offered", f.Reason
	default:
		return fmt.Sprintf("%s: %s", f.Verdict, f.Protection), f.Reason
	}
}

// window opens a window of Terminal, which reaches the shell through root's login. Closing it ends both.
func (r *macRig) window() (shell macProcess, closeIt func()) {
	app := r.Job("/System/Applications/Utilities/Terminal.app/Contents/MacOS/Terminal")
	master, tty := r.Pty()
	app.Hold(master)
	login := app.Start("/usr/bin/login", "-pf", "dev").TakeTerminal(tty)
	shell = login.Start("/bin/zsh")
	login.UID, shell.Group, shell.Args, shell.Cwd = 0, shell.PID, []string{"-zsh"}, macShop
	return shell, func() {
		delete(app.Files, 3)
		shell.Exit()
		login.Exit()
	}
}

// typed starts a job from an interactive shell.
func typed(shell macProcess, exe string, args ...string) macProcess {
	p := shell.Start(exe, args...)
	p.Group = p.PID
	return p
}

func claudeIn(shell macProcess) macProcess {
	p := typed(shell, xnutest.Home+"/.local/share/claude/versions/2.1.358")
	p.Args[0] = "claude"
	return p
}

// claude starts Claude Code in a window that stays open.
func (r *macRig) claude() macProcess {
	shell, _ := r.window()
	return claudeIn(shell)
}

// wired starts a child whose stdio are socket pairs to its parent, as Node does.
func (r *macRig) wired(parent macProcess, exe string, args ...string) macProcess {
	child := parent.Start(exe, args...)
	for fd := range 3 {
		near, far := r.SocketPair()
		parent.Hold(near)
		child.Files[fd] = far
	}
	return child
}

func sessionOf(claude macProcess) string {
	return fmt.Sprintf("00000000-0000-4000-8000-%012d", claude.PID)
}

func markedBy(claude, p macProcess) macProcess {
	p.Env = append(p.Env, "CLAUDECODE=1", "CLAUDE_CODE_SESSION_ID="+sessionOf(claude),
		fmt.Sprintf("CLAUDE_CODE_MESSAGING_SOCKET=/tmp/cc-socks/%d.sock", claude.PID))
	return p
}

// server has Claude Code start an MCP server.
func (r *macRig) server(claude macProcess, exe string, args ...string) macProcess {
	return markedBy(claude, r.wired(claude, exe, args...))
}

// task has Claude Code start the shell for one command.
func (r *macRig) task(claude macProcess, command string) macProcess {
	script := "source " + xnutest.Home + "/.claude/shell-snapshots/snapshot-zsh-1780000000000-q7w2e9.sh 2>/dev/null || true && eval '" +
		command + "' < /dev/null && pwd -P >| /tmp/claude-1f2e-cwd"
	shell := markedBy(claude, claude.Start("/bin/zsh", "-c", script).Setsid())
	shell.Env = append(shell.Env, fmt.Sprintf("CLAUDE_PID=%d", claude.PID), "CLAUDE_CODE_CHILD_SESSION=1")
	output := r.Log("/private/tmp/claude-501/-Users-dev-code-shop/" + sessionOf(claude) + "/tasks/b1.output")
	shell.Files[0], shell.Files[1], shell.Files[2] = r.Launchd.Files[0], output, output
	return shell
}

// background has Claude Code run `job &`.
func (r *macRig) background(claude macProcess, exe string, args ...string) macProcess {
	shell := r.task(claude, exe+" &")
	defer shell.Exit()
	return shell.Start(exe, args...)
}

// vite runs `npm run dev`, and returns the server at the end of it and its listener.
func (r *macRig) vite(shell macProcess) (macProcess, *xnutest.File) {
	npm := shell.Start(macNode, "/opt/homebrew/bin/npm", "run", "dev").Retitle("npm run dev")
	server := npm.Start(macNode, macShop+"/node_modules/.bin/vite")
	return server, server.Hold(r.Listen("[::1]:5173"))
}
