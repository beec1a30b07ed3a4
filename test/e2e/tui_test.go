package e2e

import (
	"fmt"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"agentreaper/test/stage"
)

// tmux is a server of the test's own, whose first pane runs a command at 80×24.
type tmux struct {
	*stage.World
	t       *testing.T
	program string
}

func newTmux(t *testing.T, w *stage.World, command ...string) tmux {
	t.Helper()
	program, err := exec.LookPath("tmux")
	if err != nil {
		t.Skip("this test needs tmux")
	}
	x := tmux{w, t, program}
	w.Program("reap")
	w.Env = append(w.Env, "SHELL=/bin/sh")
	server := w.Command(program, "-u", "-D", "-f", "/dev/null", "-S", w.Path("{dir}/run/tmux"))
	w.Background(server)
	go func() { _ = server.Wait() }()
	w.Until("tmux to listen", func() bool { return x.try("show-options", "-s").Code == 0 })
	x.run(append([]string{"new-session", "-d", "-x", "80", "-y", "24", "sh", "-c", `"$@"; echo "exit $?"; read -r _`, "sh"}, command...)...)
	return x
}

func (x tmux) try(args ...string) stage.Result {
	return x.Run(x.program, append([]string{"-u", "-N", "-S", x.Path("{dir}/run/tmux")}, args...)...)
}

func (x tmux) run(args ...string) string {
	x.t.Helper()
	result := x.try(args...)
	if result.Code != 0 {
		x.t.Fatalf("tmux %q: %v", args, result)
	}
	return result.Stdout
}

// press sends a key, and waits for the screen to match a pattern.
func (x tmux) press(key, pattern string) {
	x.t.Helper()
	x.run("send-keys", "-t", "%0", key)
	x.await(pattern)
}

func (x tmux) await(pattern string) {
	x.t.Helper()
	screen, matched := "", false
	defer func() {
		if !matched {
			x.t.Log(screen)
		}
	}()
	x.Until("the screen to match "+pattern, func() bool {
		screen = x.run("capture-pane", "-p", "-t", "%0")
		matched = regexp.MustCompile(pattern).MatchString(screen)
		return matched
	})
}

func TestEachKeyOfTheAgentsTab(t *testing.T) {
	t.Parallel()
	w := stage.New(t)
	w.Settings(`term_grace = "1m"`)
	stubborn := stage.Server("mcp-server-memory").With(func(a *stage.Actor) { a.IgnoresTerm = true })
	waiting, idle, busy := claudeThatIs("waiting"), stage.Claude(stubborn), claudeThatIs("busy")
	for _, a := range []*stage.Actor{waiting, idle, busy} {
		w.Start(stage.Terminal(a))
	}
	x := newTmux(t, w, "env", "NO_COLOR=1", "reap", "agents", "top", "-n", "0.5")
	x.await(`(?s)1 needs you · 1 idle · 1 working.*> +1  ● needs you.*Claude Code  shop.*q quit`)
	x.press("j", `(?s)> +2  ○ idle.*└─ node .*`)
	x.press("Down", `> +3  ▸ working`)
	x.press("Up", `> +2  ○ idle`)

	x.press("k", `Stop agent 2, Claude Code · shop, and all that it started\? \[y/N\]`)
	x.press("Enter", `Nothing was stopped`)
	wantAlive(t, idle)
	x.press("k", `\[y/N\]`)
	x.press("y", `Stopping agent 2`)
	// The stop lasts until its stubborn server is ended below, and keys are answered meanwhile.
	x.await(`> +2  ✓ done`)
	x.press("Home", `> +1  ● needs you`)
	w.Kill(stubborn)
	x.await(`Reaped 2 processes`)

	x.press("d", `> +1  ✓ done`)
	x.press("h", `(?s)MEMORY\n> +3  ▸ working[^\n]*\n\n.*h show done`)
	x.press("h", `2  ✓ done`)
	x.press("r", `Agent 3 is still running. Hide it`)
	x.press("n", `(?s)> +3  ▸ working.*Nothing was stopped`)
	x.press("r", `\[y/N\]`)
	x.press("y", `(?s)MEMORY\n> +1  ✓ done.*Removed agent 3`)
	wantAlive(t, waiting, busy)

	for _, size := range [][2]int{{8, 2}, {140, 50}} {
		x.run("resize-window", "-x", fmt.Sprint(size[0]), "-y", fmt.Sprint(size[1]))
		x.await(fmt.Sprintf(`^([^\n]*\n){%d} j ↑`, size[1]-1))
	}
	x.press("q", `exit 0`)
}

func TestEachKeyOfTheFindingsTab(t *testing.T) {
	w := parallelWorld(t, "")
	first, dev, job := stage.Program("backfill"), stage.DevServer(), stage.Program("crunch")
	for _, leak := range []*stage.Actor{first, dev, job} {
		w.Orphan(stage.Detached(leak))
	}
	awaitKillReady(w, first, dev, job)
	x := newTmux(t, w, "reap", "agents", "top", "--findings")
	x.await(`(?s)\[Findings\].*> kill-ready +backfill.*Left running by Claude Code`)
	x.press("r", `Reap backfill · shop \(1 process\)\?`)
	x.press("y", `(?s)> kill-ready +vite.*Reaped 1 process`)
	x.press("p", `(?s)> protected +vite.*Keeping vite · shop until it exits.*u stop keeping`)
	x.press("u", `(?s)> \w[\w-]+ +vite.*No longer keeping vite.*w whitelist`)
	x.press("w", `(?s)> protected +vite.*Whitelisted vite · shop`)
	x.press("r", `is protected`)
	x.press("a", `Reap all that is kill-ready \(1 process\)\?`)
	x.press("y", `0 kill-ready`)
	wantGone(t, first, job)
	wantAlive(t, dev)
	x.press("Left", `(?s)\[Agents\].*No agents are running`)
	x.press("Escape", `exit 0`)
}

func TestAPanesTitleShowsAQuestionAndEnterGoesThere(t *testing.T) {
	w := parallelWorld(t, "")
	x := newTmux(t, w, "reap", "agents", "top")
	codex := stage.Codex()
	x.run(append([]string{"new-window", "-d"}, w.Line(codex)...)...)
	w.Await(codex)
	terminal := strings.TrimSpace(x.run("display-message", "-p", "-t", "%1", "#{pane_tty}"))
	if result := w.Run("sh", "-c", `printf '\033]0;[ ! ] Action Required | secret topic\007' > "$0"`, terminal); result.Code != 0 {
		t.Fatal(result)
	}
	x.await(`● needs you.*Codex +shop +0:1`)
	if row := rowOf(t, w, codex); row.State != "needs-you" || row.Pane != "%1" {
		t.Errorf("a single call says %+v", row)
	}
	x.press("Enter", `No terminal is attached`)
	if active := x.run("display-message", "-p", "-t", "0:", "#{pane_id}"); active != "%1\n" {
		t.Errorf("the pane in front is %s", active)
	}
}

// attach gives the first session a client, which runs in a pane of a second session.
func (x tmux) attach() (pane string) {
	pane = x.run("new-session", "-d", "-P", "-F", "#{pane_id}", "-s", "outer", "-x", "100", "-y", "30",
		"env", "-u", "TMUX", x.program, "-u", "-S", x.Path("{dir}/run/tmux"), "attach", "-t", "0:")
	x.Until("the client to attach", func() bool { return x.run("list-clients") != "" })
	return strings.TrimSpace(pane)
}

func TestEnterClosesAPopup(t *testing.T) {
	w := parallelWorld(t, "")
	x := newTmux(t, w, "sleep", "600")
	claude := claudeThatIs("waiting")
	x.run(append([]string{"new-window", "-d"}, w.Line(claude)...)...)
	w.Await(claude)
	outer := x.attach()
	x.run("bind-key", "-n", "F5", "display-popup", "-E", "-w", "90", "-h", "26", "reap agents top")
	covered := func() bool { return strings.Contains(x.run("capture-pane", "-p", "-t", outer), "● needs you") }
	x.run("send-keys", "-t", outer, "F5")
	w.Until("the popup to open", covered)
	x.run("send-keys", "-t", outer, "Enter")
	w.Until("the popup to close", func() bool { return !covered() })
	if active := x.run("display-message", "-p", "-t", "0:", "#{window_index}"); active != "1\n" {
		t.Errorf("the window in front is %s", active)
	}
}

func TestTheKeysOfJobsPortsAndWhatWasReaped(t *testing.T) {
	w := parallelWorld(t, "")
	dev, server := stage.ToolShell("echo started again", stage.DevServer()), stage.MCPServer()
	claude := stage.Claude(server, dev)
	w.Start(stage.Terminal(claude))
	x := newTmux(t, w, "reap", "agents", "top")
	x.await(`(?s)○ idle.*JOB.* vite +:\d+.*space its jobs`)
	x.press("?", `(?s)Open its port in your browser.*Any key closes this`)
	x.press("x", `\[Agents\]`)
	x.press("Space", `(?s)jobs of Claude Code.*> +\d+ +vite`)
	x.press("c", `copy: echo started again`)
	x.press("Escape", `> +1  ○ idle`)
	x.press("3", `(?s)\[Ports\].*> :\d+ +vite .*Claude Code`)
	x.press("o", `open http://localhost:\d+/`)
	x.press("x", `(?s)is still running.*\[y/N\]`)
	x.press("y", `Stopped 4 processes`)
	wantGone(t, dev)
	if !claude.Alive() || !server.Alive() {
		t.Error("more than the job was stopped")
	}
	x.press("Tab", `(?s)\[Reaped\].*> +\d+ s ago +vite.*s start again`)
	x.press("s", `(?s)\$ echo started again\n.*are not restored.*\nstarted again\nexit 0`)
}
