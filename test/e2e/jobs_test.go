package e2e

import (
	"bufio"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/creack/pty"

	"agentreaper/test/stage"
)

// listedPort is one entry of `reap ports --json`. It is declared apart from the product's own types, so that a change to
// that public format fails the tests.
type listedPort struct {
	Port, PID int
	Clients   []struct {
		PID  int
		Name string
	}
	Job struct {
		PID                                                      int
		PIDs, Ports                                              []int
		Name, Command, Agent, Owner, Project, Repository, Branch string
		OwnerPID                                                 int     `json:"owner_pid"`
		CPUPercent                                               float64 `json:"cpu_percent"`
		Memory                                                   uint64  `json:"memory_bytes"`
	}
}

func listedPorts(t *testing.T, w *stage.World) map[int]listedPort {
	t.Helper()
	var list struct {
		Format int
		Ports  []listedPort
	}
	if err := json.Unmarshal([]byte(w.Reap("ports", "--json")), &list); err != nil || list.Format != 1 {
		t.Fatalf("format %d: %v", list.Format, err)
	}
	ports := map[int]listedPort{}
	for _, port := range list.Ports {
		ports[port.Port] = port
	}
	return ports
}

func portOf(a *stage.Actor) string { return ":" + strconv.Itoa(a.Leaf().Port) }

// addWorktree lays out a worktree of the world's project as git does, outside the project's folder.
func addWorktree(w *stage.World, branch string) string {
	own, folder := w.Project+"/.git/worktrees/"+branch, w.Mkdir("{home}/trees/"+branch)
	w.WriteFile(w.Project+"/.git/HEAD", "ref: refs/heads/main\n")
	w.WriteFile(own+"/HEAD", "ref: refs/heads/"+branch+"\n")
	w.WriteFile(own+"/commondir", "../..\n")
	w.WriteFile(folder+"/.git", "gitdir: "+own+"\n")
	return folder
}

// viteIn is `npm run dev` with a worktree's own copy of vite.
func viteIn(folder string) *stage.Actor {
	vite := stage.Node(folder + "/node_modules/.bin/vite").With(func(a *stage.Actor) { a.Listen = stage.AnyPort })
	return stage.Npm("run dev", "vite", vite).With(workingIn(folder))
}

func devTask(folder string) *stage.Actor {
	return stage.ToolShell("npm run dev", viteIn(folder)).With(workingIn(folder))
}

func TestPortsSaysWhoseEachPortIs(t *testing.T) {
	w := parallelWorld(t, "")
	login := addWorktree(w, "fix-login")
	task, left, own := devTask(login), devTask(w.Project), viteIn(w.Mkdir("{home}/other/shop"))
	own.Leaf().Role = stage.Churn
	claude := stage.Claude(stage.MCPServer(), task)
	browser := stage.Program("firefox").With(func(a *stage.Actor) { a.ClientOf = task.Leaf() })
	w.Orphan(left)
	w.Start(stage.Terminal(claude), stage.Terminal(own), browser)

	ports := listedPorts(t, w)
	if len(ports) != 3 {
		t.Errorf("the world has 3 ports: %+v", ports)
	}
	got := ports[task.Leaf().Port]
	j := got.Job
	if got.PID != task.Leaf().PID || j.PID != task.PID || len(j.PIDs) != 4 || j.Name != "vite" || j.Command != "npm run dev" || j.Memory == 0 {
		t.Errorf("the task is %+v", got)
	}
	if j.Agent != "claude" || j.Owner != "agent" || j.OwnerPID != claude.PID || j.Project != login || j.Repository != w.Project || j.Branch != "fix-login" {
		t.Errorf("the task's owner and place are %+v", j)
	}
	if len(got.Clients) != 1 || got.Clients[0].PID != browser.PID || got.Clients[0].Name != "firefox" {
		t.Errorf("the task's clients are %+v", got.Clients)
	}
	if j := ports[left.Leaf().Port].Job; j.Owner != "ended-agent" || j.Agent != "claude" || j.Branch != "main" || j.PID != left.PID {
		t.Errorf("the leftover is %+v", j)
	}
	if j := ports[own.Leaf().Port].Job; j.Owner != "user" || j.Agent != "" || j.Repository != "" || j.PID != own.PID || j.Command != "npm run dev" {
		t.Errorf("the user's own is %+v", j)
	}
	w.Until("the busy job to show its CPU", func() bool { return listedPorts(t, w)[own.Leaf().Port].Job.CPUPercent > 0 })
	wantText(t, w.Reap("ports"), portOf(task), "shop @ fix-login", "Claude Code (PID "+pidOf(claude)+")", "firefox", "shop @ main", "Claude Code, ended")

	why := w.Reap("why", portOf(task))
	wantText(t, why, "vite · shop @ fix-login", "npm run dev", "firefox")
	marksHolder := func(line string) bool {
		fields := strings.Fields(line)
		return len(fields) > 0 && fields[0] == pidOf(task.Leaf()) && slices.Contains(fields, portOf(task))
	}
	if !slices.ContainsFunc(strings.Split(why, "\n"), marksHolder) || strings.Contains(why, "server-filesystem") {
		t.Errorf("why should show the job alone, and mark the holder of the port:\n%s", why)
	}
}

// codexOnDaemon starts a Codex in each folder, and a daemon that runs that session's commands.
func codexOnDaemon(w *stage.World, commands map[string][]*stage.Actor) (sessions map[string]*stage.Actor) {
	const codex = "{home}/.codex/packages/standalone/current/codex"
	sessions = map[string]*stage.Actor{}
	daemon := stage.Daemon(codex + " app-server --listen unix:// --managed-daemon")
	for folder, own := range commands {
		sessions[folder] = stage.Program(codex).With(workingIn(folder))
		w.Start(stage.Terminal(sessions[folder]))
		thread := stage.NewSession()
		for _, command := range own {
			command.Setsid, command.Env = true, map[string]string{"CODEX_THREAD_ID": thread}
		}
		daemon.Children = append(daemon.Children, own...)
	}
	w.Start(daemon)
	return sessions
}

// agentsCommand is a command that waits for its cue, runs a script, and leaves the script's output in a file.
func agentsCommand(name string) *stage.Actor {
	script := fmt.Sprintf(`cd {tmp}; until [ -f %[1]s.sh ]; do sleep 0.05; done; . ./%[1]s.sh >%[1]s.part 2>&1; mv %[1]s.part %[1]s.out`, name)
	return &stage.Actor{Args: []string{"/bin/sh", "-c", script}, Role: stage.Real, Setsid: true, Stdio: stage.Null}
}

func runAgentsCommand(w *stage.World, name, script string) string {
	w.WriteFile("{tmp}/"+name+".new", strings.ReplaceAll(script, "reap ", w.Program("reap")+" "))
	_ = os.Rename(w.Path("{tmp}/"+name+".new"), w.Path("{tmp}/"+name+".sh")) // the wait below fails without it
	var output []byte
	w.Until("the agent's command to finish", func() bool {
		var err error
		output, err = os.ReadFile(w.Path("{tmp}/" + name + ".out"))
		return err == nil
	})
	return string(output)
}

func TestSessionsOnOneDaemonKeepToTheirOwnJobs(t *testing.T) {
	w := parallelWorld(t, "")
	cart, dark := addWorktree(w, "new-cart"), addWorktree(w, "dark-mode")
	cartsServer, darksServer := viteIn(cart), viteIn(dark)
	elsewhere := viteIn(w.Mkdir("{tmp}/docs")) // only its thread shows whose it is
	sessions := codexOnDaemon(w, map[string][]*stage.Actor{cart: {cartsServer, elsewhere, agentsCommand("cart")}, dark: {darksServer}})

	ports := listedPorts(t, w)
	for server, folder := range map[*stage.Actor]string{cartsServer: cart, elsewhere: cart, darksServer: dark} {
		if j := ports[server.Leaf().Port].Job; j.OwnerPID != sessions[folder].PID || j.Agent != "codex" {
			t.Errorf("%v should belong to %v: %+v", server, sessions[folder], j)
		}
	}
	said := runAgentsCommand(w, "cart", "reap kill --mine "+portOf(darksServer)+"; echo first $?; reap kill --mine; echo second $?")
	wantText(t, said, "This session did not start it", "first 1", "second 0")
	wantGone(t, cartsServer, elsewhere)
	wantAlive(t, darksServer, sessions[cart], sessions[dark])
}

func TestMineStopsOnlyTheSessionsOwnTasks(t *testing.T) {
	w := parallelWorld(t, "")
	task, named, kept, server, others := devTask(w.Project), devTask(w.Project), devTask(w.Project), stage.MCPServer(), devTask(w.Project)
	detached := stage.Program("backfill")
	claude := stage.Claude(server, task, named, kept, stage.Detached(detached), agentsCommand("mine"), agentsCommand("rest"))
	w.Start(stage.Terminal(claude), stage.Terminal(stage.Claude(others)))
	w.Reap("whitelist", "add", "--once", portOf(kept))

	said := runAgentsCommand(w, "mine", fmt.Sprintf("reap kill --mine %s %s %s %s $$; echo status $?", portOf(named), pidOf(server), portOf(others), pidOf(claude)))
	wantText(t, said, "own servers", "did not start it", "This very command", "status 1")
	wantGone(t, named)
	wantAlive(t, task, detached)

	wantText(t, runAgentsCommand(w, "rest", "sleep 1000 & reap kill --mine | cat; kill $! && echo still here"), "Stopped", "keep it until it exits", "still here")
	wantGone(t, task, detached)
	wantAlive(t, server, kept, others)
	wantText(t, w.Reap("logs"), "by reap kill --mine")
	if !claude.Alive() {
		t.Error("the agent was stopped")
	}
}

func TestMineIsRefusedInAPersonsTerminal(t *testing.T) {
	w := parallelWorld(t, "")
	task := devTask(w.Project)
	shell := &stage.Actor{Args: []string{"-zsh"}, Exe: "zsh", Stdio: stage.Pty, Children: []*stage.Actor{agentsCommand("typed")}}
	w.Start(stage.Terminal(stage.Claude(task, stage.Daemon("tmux", shell))))
	wantText(t, runAgentsCommand(w, "typed", "reap kill --mine; echo status $?"), "--mine is for agents", "status 1")
	wantAlive(t, task)
}

// answer runs reap in a terminal, types a reply to its question, and returns all that it showed.
func answer(t *testing.T, w *stage.World, reply string, args ...string) string {
	t.Helper()
	keyboard, terminal, err := pty.Open()
	if err != nil {
		t.Fatal(err)
	}
	defer keyboard.Close()
	cmd := w.Command("reap", args...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr, cmd.Env = terminal, terminal, terminal, append(cmd.Env, "NO_COLOR=1")
	w.Background(cmd)
	terminal.Close()
	screen := bufio.NewReader(keyboard)
	asked, err := screen.ReadString('?')
	if err != nil {
		t.Fatalf("reap asked nothing: %s", asked)
	}
	_, _ = keyboard.WriteString(reply + "\n") // a failure shows in what follows
	rest, _ := screen.ReadString(0)
	_ = cmd.Wait() // callers judge it by what it stopped
	return strings.Join(strings.Fields(asked+rest), " ")
}

func TestKillStopsAProtectedJobOnlyWhenToldTo(t *testing.T) {
	w := parallelWorld(t, "")
	asked, forced, server, leftover := devTask(w.Project), devTask(w.Project), stage.MCPServer(), devTask(w.Project)
	claude := stage.Claude(server, asked, forced)
	browser := stage.Program("firefox").With(func(a *stage.Actor) { a.ClientOf = asked.Leaf() })
	w.Orphan(leftover)
	w.Start(stage.Terminal(claude), browser)

	wantExit(t, w.Run("reap", "kill", "--force", portOf(forced), "2147483000"), 1, "no process has PID")
	wantExit(t, w.Run("reap", "kill", portOf(asked)), 1, "is protected", "--force")
	wantExit(t, w.Run("reap", "kill", "--yes", portOf(asked), portOf(leftover)), 1, "open in firefox", "--force", "Reaped 4 processes")
	wantGone(t, leftover)
	wantText(t, answer(t, w, "n", "kill", portOf(asked)), "open in firefox", "Claude Code (PID "+pidOf(claude)+") started it", "Nothing was stopped")
	wantAlive(t, claude)

	wantText(t, answer(t, w, "y", "kill", portOf(asked)), "Stopped 4 processes")
	wantText(t, w.Reap("kill", "--force", pidOf(forced.Leaf())), "Stopped 4 processes")
	wantGone(t, asked, forced)
	wantAlive(t, server, browser)
	if !claude.Alive() {
		t.Error("the agent was stopped")
	}
	wantText(t, w.Reap("why", portOf(forced)), "was reaped", "You stopped it", "reap kill")
	wantExit(t, w.Run("reap", "kill", "--force", "1"), 1, "was not stopped")
}

func TestKillLeavesAnUnknownProgramThatRunsTheServer(t *testing.T) {
	w := parallelWorld(t, "")
	api, other := stage.Program("api --serve").With(func(a *stage.Actor) { a.Listen = stage.AnyPort }), stage.Program("indexer")
	ide := stage.Program("some-new-ide", api, other)
	w.Start(ide)
	w.Reap("kill", "--force", portOf(api))
	wantGone(t, api)
	if !ide.Alive() || !other.Alive() {
		t.Error("more than the server was stopped")
	}
}

func TestKillProjectEmptiesOneWorktree(t *testing.T) {
	for _, deleted := range []bool{false, true} {
		t.Run(fmt.Sprint("deleted=", deleted), func(t *testing.T) {
			w := parallelWorld(t, "")
			doomed, other := addWorktree(w, "fix"), addWorktree(w, "fix-login")
			task, leftover, typed, neighbour := devTask(doomed), devTask(doomed), stage.Program("tail -f log"), devTask(other)
			claude, editor, daemon := stage.Claude(task, neighbour), stage.Program("nvim"), stage.Daemon("watchman").With(workingIn(doomed))
			terminal := stage.Terminal(claude, editor, typed).With(workingIn(doomed))
			w.Orphan(leftover)
			w.Start(terminal, daemon)
			wantText(t, w.Reap("ports"), "shop @ fix ")
			if deleted {
				if err := os.RemoveAll(doomed); err != nil {
					t.Fatal(err)
				}
				wantText(t, w.Reap("ports"), "shop @ fix (deleted)")
			}

			said := answer(t, w, "y", "kill", "--project", doomed)
			wantText(t, said, "Left running", "It is an agent", "shell that a person types in", "nvim", "watchman", "Stop these 3 jobs")
			wantGone(t, task, leftover, typed)
			wantAlive(t, neighbour, editor, daemon)
			if !claude.Alive() || !terminal.Children[0].Alive() {
				t.Error("the agent or the shell was stopped")
			}
			wantText(t, w.Reap("kill", "--project", doomed), "There is nothing to stop")
		})
	}
}

func TestATimeLimitThatCannotHoldIsRefused(t *testing.T) {
	w := parallelWorld(t, "")
	shell := stage.Daemon("bash")
	w.Kill(underKilled(claudeLeaving)(w, shell)...)
	wantExit(t, w.Run("reap", "whitelist", "add", pidOf(shell), "--for", "1h"), 1, "--once")
	wantText(t, w.Reap("whitelist"), "is empty")
}

func TestWhitelistingAPortSparesTheServerAndNotItsAgent(t *testing.T) {
	for _, flags := range [][]string{nil, {"--once"}} {
		t.Run(fmt.Sprint(flags), func(t *testing.T) {
			w := parallelWorld(t, "")
			task, server := devTask(w.Project), stage.MCPServer()
			claude := stage.Claude(server, task)
			w.Start(stage.Terminal(claude))
			w.Reap(append([]string{"whitelist", "add", portOf(task)}, flags...)...)
			if list := w.Reap("whitelist"); !strings.Contains(list, "vite") || strings.Contains(list, "claude") {
				t.Errorf("the whitelist is:\n%s", list)
			}

			w.Reap("stop-all", "--yes")
			wantGone(t, server)
			if claude.Alive() {
				t.Error("stop-all skipped the agent")
			}
			outlastQuarantine(w, "--approve")
			wantAlive(t, task)
			w.Reap("whitelist", "remove", portOf(task))
			w.SweepUntil("the server to be a leftover", func() bool { return w.Preview().Of(task).Verdict != "protected" })
		})
	}
}

func TestAnEntryMadeFromAJobHoldsInEveryWorktree(t *testing.T) {
	w := parallelWorld(t, "")
	first := devTask(addWorktree(w, "first"))
	w.Orphan(first)
	wantText(t, w.Reap("whitelist", "add", portOf(first)), "and its worktrees")

	later, main, unrelated := devTask(addWorktree(w, "later")), devTask(w.Project), devTask(w.Mkdir("{home}/other/shop"))
	w.Orphan(later, main, unrelated)
	w.Reap("run")
	if err := os.RemoveAll(later.Dir); err != nil {
		t.Fatal(err)
	}
	outlastQuarantine(w, "--approve")
	w.Reap("kill", "--yes", "--project", filepath.Dir(unrelated.Dir))
	wantGone(t, unrelated)
	wantAlive(t, first, later, main)
	for _, task := range []*stage.Actor{first, later, main} {
		wantText(t, w.Preview().Of(task).Reason, "whitelist")
	}
}

func TestAnEarlierEntryKeepsToItsFolder(t *testing.T) {
	w := parallelWorld(t, "[[whitelist]]\npattern = 'vite'\nproject = '{project}'\n")
	linked, main := devTask(addWorktree(w, "first")), devTask(w.Project)
	w.Orphan(linked, main)
	if preview := w.Preview(); preview.Of(linked).Verdict == "protected" || preview.Of(main).Verdict != "protected" {
		t.Errorf("%+v", preview)
	}
}

func TestAnAlwaysRuleHoldsInEveryWorktree(t *testing.T) {
	w := parallelWorld(t, "")
	backfill := func(folder string) *stage.Actor {
		job := stage.Node(folder + "/scripts/backfill.js").With(workingIn(folder))
		w.Orphan(stage.Detached(job))
		return job
	}
	w.Reap("kill", "--always", "--yes", pidOf(backfill(addWorktree(w, "first"))))
	later, unrelated := backfill(addWorktree(w, "later")), backfill(w.Mkdir("{home}/other/shop"))
	w.SweepUntilGone(later)
	outlastQuarantine(w)
	wantAlive(t, unrelated)
}

func TestCommandsThatActPrintJSONAndSoDoFailures(t *testing.T) {
	w := parallelWorld(t, "")
	task := devTask(w.Project)
	w.Start(stage.Terminal(stage.Claude(task)))
	for _, test := range []struct {
		line           string
		code           int
		message, error string
		reaped, left   int
	}{
		{line: "pause 1h", message: "Paused until"},
		{line: "resume", message: "Not paused"},
		{line: "do keep " + portOf(task), message: "Keeping vite"},
		{line: "whitelist remove " + portOf(task), message: "No longer keeping"},
		{line: "agents add remote", message: "Added agent"},
		{line: "kill --yes " + portOf(task), code: 1, error: "--force", left: 1},
		{line: "kill --force " + portOf(task), message: "Stopped 4 processes", reaped: 1},
		{line: "kill 2147483000", code: 1, error: "no process has PID"},
		{line: "kill", code: 2, error: "name a PID"},
		{line: "why nope", code: 2, error: "neither a PID"},
		{line: "ports --nope", code: 2, error: "unknown flag"},
		{line: "whitelist add --once vite", code: 2, error: "--once takes"},
		{line: "stop-all", code: 2, error: "pass --yes"},
		{line: "stop-all --yes", message: "None is left", reaped: 1},
		{line: "install --login never", code: 2, error: "--login is one of"},
		{line: "uninstall", message: "nstalled"},
	} {
		result := w.Run("reap", append(strings.Fields(test.line), "--json")...)
		var got struct {
			Format         int
			Message, Error string
			Reaped, Left   []json.RawMessage
		}
		err := json.Unmarshal([]byte(result.Stdout), &got)
		if err != nil || result.Code != test.code || got.Format != 1 || !strings.Contains(got.Message, test.message) ||
			!strings.Contains(got.Error, test.error) || (got.Error == "") != (test.code == 0) || len(got.Reaped) != test.reaped || len(got.Left) != test.left {
			t.Errorf("reap %s --json: %v: %v", test.line, err, result)
		}
	}
}
