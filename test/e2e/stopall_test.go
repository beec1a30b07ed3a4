package e2e

import (
	"database/sql"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/creack/pty"
	_ "modernc.org/sqlite"

	"agentreaper/engine/scan"
	"agentreaper/test/stage"
)

// longGrace is one that no test waits out.
const longGrace = "term_grace = '5m'\n"

func workingIn(dir string) func(*stage.Actor) { return func(a *stage.Actor) { a.Dir = dir } }

func isFrozen(a *stage.Actor) bool {
	p, err := scan.Lookup(a.PID)
	return err == nil && p.ID == a.ID && p.Stopped
}

func claudeSupervisor(sessions ...*stage.Actor) *stage.Actor {
	return stage.Daemon("claude daemon run", stage.Program("claude bg-pty-host", sessions...))
}

// keyboard is the far end of a terminal on which a program runs.
type keyboard struct {
	*os.File
	w     *stage.World
	wait  func() error
	mutex sync.Mutex
	shown []byte
}

func onKeyboard(t *testing.T, w *stage.World, name string, args ...string) *keyboard {
	t.Helper()
	master, tty, err := pty.Open()
	if err != nil {
		t.Fatal(err)
	}
	defer tty.Close()
	if err := tty.Chown(w.UID, -1); err != nil {
		t.Fatal(err)
	}
	cmd := w.Command(name, args...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = tty, tty, tty
	cmd.SysProcAttr.Setsid, cmd.SysProcAttr.Setctty = true, true
	w.Background(cmd)
	k := &keyboard{File: master, w: w, wait: cmd.Wait}
	go func() {
		for chunk := make([]byte, 4096); ; {
			n, err := master.Read(chunk)
			if err != nil {
				return
			}
			k.mutex.Lock()
			k.shown = append(k.shown, chunk[:n]...)
			k.mutex.Unlock()
		}
	}()
	t.Cleanup(func() {
		_ = master.Close()
		if t.Failed() {
			t.Logf("the terminal showed %q", k.screen())
		}
	})
	return k
}

func (k *keyboard) screen() string {
	k.mutex.Lock()
	defer k.mutex.Unlock()
	return string(k.shown)
}

// press types keys, and waits until the terminal has shown text.
func (k *keyboard) press(keys, text string) {
	_, _ = k.WriteString(keys) // the wait fails if this does
	k.w.Until("the terminal to show "+text, func() bool { return strings.Contains(k.screen(), text) })
}

func TestStopAllEndsAgentsWithAllThatTheyStarted(t *testing.T) {
	w := parallelWorld(t, "")
	guarded := stage.Program("sleep 7")
	guard := &stage.Actor{Args: append([]string{"reap", "guard", "--"}, w.Line(guarded)...), Role: stage.Real}
	agents := []*stage.Actor{
		stage.Claude(
			stage.MCPServer(), stage.ToolShell("npm run dev", stage.DevServer()),
			stage.Detached(stage.Daemon("sleep 5").With(deafToTerm)),
			stage.Detached(stage.Program("node build.js").With(playing(stage.Write))),
		),
		stage.Codex(stage.Server("mcp-server-memory"), stage.Detached(stage.Daemon("sleep 6"))),
		stage.Opencode(stage.Detached(guard)),
	}
	supervisor, own := claudeSupervisor(stage.Claude()), stage.DevServer()
	terminal := stage.Terminal(append(agents, own)...)
	w.Start(terminal, supervisor)
	w.Await(guarded)
	w.Signal(agents[1], syscall.SIGSTOP)

	wantExit(t, w.Run("reap", "stop-all", "--yes"), 0, "supervisor", "started by Claude Code", "None is left.")
	wantGone(t, append(agents, supervisor, guarded)...)
	wantAlive(t, own)
	if !terminal.Alive() || !terminal.Children[0].Alive() {
		t.Error("the terminal or its shell was killed")
	}
	wantText(t, w.Reap("logs"), "You stopped this agent.")
	wantExit(t, w.Run("reap", "stop-all"), 0, "Found no agent")
}

func TestNothingForksAwayFromStopAll(t *testing.T) {
	w := parallelWorld(t, "")
	forker := func() *stage.Actor { return stage.Program("node spawn.js").With(playing(stage.Fork)).With(deafToTerm) }
	w.Start(stage.Claude(stage.ToolShell("node spawn.js", forker()), stage.Detached(forker())).With(deafToTerm))
	w.Reap("stop-all", "--yes")
	if left := w.Living(); len(left) > 0 {
		t.Errorf("left running: %v", left)
	}
}

func TestStopAllSparesWhatIsTheUsers(t *testing.T) {
	w := parallelWorld(t, "[[whitelist]]\npattern = '^node keep-me'\n")
	spared := []*stage.Actor{
		stage.Node("keep-me.js"), stage.Program("vim notes.md"), stage.Program("firefox"), stage.Daemon("ssh-agent"),
		stage.Daemon("tmux new -d", &stage.Actor{Args: []string{"-zsh"}, Exe: "zsh", Stdio: stage.Pty}),
	}
	claude := stage.Claude(stage.ToolShell("start", spared[:3]...), stage.Detached(spared[3]), stage.Detached(spared[4]))
	w.Start(stage.Terminal(claude))
	wantExit(t, w.Run("reap", "stop-all", "--yes"), 0, "Spared", "It is on your whitelist.", "None is left.")
	wantAlive(t, spared...)
	if claude.Alive() || slices.ContainsFunc(spared, isFrozen) {
		t.Error("the agent lives, or something is frozen")
	}
}

func TestStopAllSaysWhichAgentIsLeft(t *testing.T) {
	w := parallelWorld(t, "[[whitelist]]\npattern = '^opencode'\n")
	listed, other := stage.Opencode(stage.Detached(stage.Program("sleep 5"))), stage.Claude()
	w.Start(stage.Terminal(listed, other))
	wantExit(t, w.Run("reap", "stop-all", "--yes"), 1, "Still running", pidOf(listed), "It is on your whitelist.")
	wantAlive(t, listed)
	wantGone(t, other)
}

func TestStopAllIsNarrowedByAgentAndProject(t *testing.T) {
	w := parallelWorld(t, "")
	here, codex := stage.Claude(stage.Detached(stage.Program("sleep 5"))), stage.Codex()
	there := stage.Claude(stage.Detached(stage.Program("sleep 6"))).With(workingIn("{home}/code/blog"))
	w.Start(stage.Terminal(here, codex, there))
	for _, wrong := range []string{"clod", ""} {
		wantExit(t, w.Run("reap", "stop-all", "--yes", "--agent", wrong), 2, "claude, cline", "opencode")
	}
	wantExit(t, w.Run("reap", "stop-all"), 2, "--yes")
	wantAlive(t, here)
	w.Reap("stop-all", "--yes", "--agent", "Claude", "--project", ".")
	wantGone(t, here)
	wantAlive(t, codex, there)
}

func TestStopAllLeavesASupervisorThatServesOtherProjects(t *testing.T) {
	w := parallelWorld(t, "")
	here, there := stage.Program("sleep 5"), stage.Program("sleep 6").With(workingIn("{home}/code/blog"))
	daemon := stage.Daemon("codex app-server --managed-daemon", here, there)
	w.Start(stage.Terminal(stage.Program("codex", daemon)))
	wantExit(t, w.Run("reap", "stop-all", "--yes", "--project", "."), 1, "It also works outside this project")
	if here.Alive() || !there.Alive() || !daemon.Alive() {
		t.Errorf("alive: this project's job %v, the other's %v, the daemon %v", here.Alive(), there.Alive(), daemon.Alive())
	}
}

func TestStopAllAsksAndCoversWhatWasShownAndSupervisors(t *testing.T) {
	w := parallelWorld(t, "")
	shown := stage.Claude(memoryServer())
	w.Start(stage.Terminal(shown))
	declined := onKeyboard(t, w, "reap", "stop-all")
	declined.press("", "Stop 2 processes?")
	declined.press("\n", "Nothing was stopped.")
	wantAlive(t, shown)

	agreed := onKeyboard(t, w, "reap", "stop-all")
	agreed.press("", "[y/N]")
	later, supervisor := stage.Claude(), claudeSupervisor(stage.Claude())
	w.Start(stage.Terminal(later), supervisor)
	agreed.press("y\n", "It was started meanwhile")
	if agreed.wait() == nil {
		t.Error("it exited 0 with an agent left")
	}
	wantGone(t, shown, supervisor)
	wantAlive(t, later)
}

func TestStopAllStopsASupervisorThatComesBack(t *testing.T) {
	w := parallelWorld(t, "")
	first, second := stage.Program("claude daemon run"), stage.Program("claude daemon run")
	restarter := w.Background(w.Command("sh", "-c", strings.Join(slices.Concat(w.Line(first), []string{";"}, w.Line(second), []string{"; :"}), " ")))
	w.Await(first)
	// Its slow end keeps the first round open until the second supervisor stands.
	w.Start(stage.Claude().With(deafToTerm))
	w.Reap("stop-all", "--yes")
	w.Await(second)
	wantGone(t, first, second)
	w.Until("the restarter to run out", func() bool { return !restarter.Alive() })
}

func TestAnInterruptedStopAllLeavesNothingFrozen(t *testing.T) {
	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGKILL} {
		t.Run(signal.String(), func(t *testing.T) {
			w := parallelWorld(t, "")
			w.Settings(longGrace)
			running := []*stage.Actor{memoryServer(), stage.Program("sleep 5")}
			suspended := stage.Codex()
			running = append(running, stage.Claude(running[0], stage.Detached(running[1])))
			w.Start(stage.Terminal(running[2], suspended))
			w.Signal(suspended, syscall.SIGSTOP)
			w.Reap("run")
			holdHistory(t, w) // the record is written between the freeze and the first TERM

			reap := w.Background(w.Command("reap", "stop-all", "--yes"))
			w.Until("the freeze", func() bool { return isFrozen(running[0]) && isFrozen(running[1]) && isFrozen(running[2]) })
			w.Signal(reap, signal)
			w.Until("the thaw", func() bool { return !slices.ContainsFunc(running, isFrozen) })
			wantAlive(t, running...)
			if !isFrozen(suspended) {
				t.Error("an agent that the user had suspended was continued")
			}
		})
	}
}

// holdHistory keeps every other writer waiting until the test ends.
func holdHistory(t *testing.T, w *stage.World) {
	t.Helper()
	db, err := sql.Open("sqlite", filepath.Join(w.Paths().Data, "state.db"))
	if err == nil {
		t.Cleanup(func() { _ = db.Close() })
		_, err = db.Exec("BEGIN IMMEDIATE")
	}
	if err != nil {
		t.Fatal(err)
	}
}

func TestAStuckWriterDoesNotHoldUpStopAll(t *testing.T) {
	w := parallelWorld(t, "")
	claude := stage.Claude()
	w.Start(stage.Terminal(claude))
	w.Reap("run")
	var reap *stage.Actor
	t.Run("while it is stuck", func(t *testing.T) {
		holdHistory(t, w)
		reap = w.Background(w.Command("reap", "stop-all", "--yes"))
		w.Until("the agent to end", func() bool { return !claude.Alive() })
	})
	w.Until("the command to end", func() bool { return !reap.Alive() })
	wantText(t, w.Reap("logs"), "You stopped this agent.")
}

func TestStopAllNeedsNeitherTheStoreNorTheSweepLock(t *testing.T) {
	w := parallelWorld(t, "")
	first, second := stage.Claude(), stage.Codex()
	w.Start(stage.Terminal(first, second))
	blocker := w.WriteFile(w.Paths().Data, "a file where the folder should be")
	wantExit(t, w.Run("reap", "stop-all", "--yes", "--agent", "claude"), 0, "missing from the history", "None is left.")
	wantGone(t, first)

	if err := os.Remove(blocker); err != nil {
		t.Fatal(err)
	}
	lock, err := os.Open(w.WriteFile(filepath.Join(w.Paths().Data, "sweep.lock"), ""))
	if err != nil || syscall.Flock(int(lock.Fd()), syscall.LOCK_EX) != nil {
		t.Fatal("could not take the sweep lock: ", err)
	}
	defer lock.Close()
	w.Reap("pause")
	w.Reap("stop-all", "--yes")
	wantGone(t, second)
}

func TestStopAllGoesByTheLastWhitelistThatCouldBeRead(t *testing.T) {
	w := parallelWorld(t, "")
	before, after, other := stage.Program("aider --model early"), stage.Program("aider --model late"), stage.Claude()
	w.Start(stage.Terminal(before), stage.Terminal(after), stage.Terminal(other))
	w.Reap("whitelist", "add", "model early")
	w.Settings("[[whitelist]\n")
	w.Reap("whitelist", "add", "model late")
	wantExit(t, w.Run("reap", "stop-all", "--yes"), 1, "the last whitelist that could be read", "config.toml:1", "Still running")
	wantAlive(t, before, after)
	if other.Alive() {
		t.Error("the agent that was not whitelisted still runs")
	}
}

func TestStopAllLeavesTheTerminalUsable(t *testing.T) {
	w := parallelWorld(t, "")
	claude := stage.Claude().With(deafToTerm)
	// A shell without job control never takes the terminal back, and puts no modes back either.
	k := onKeyboard(t, w, "sh", "-c", "stty raw -echo; "+strings.Join(w.Line(claude), " ")+`; read line; echo "heard $line"`)
	w.Await(claude)
	w.Reap("stop-all", "--yes")
	k.press("hello\r", "heard hello\r\n")
	wantText(t, k.screen(), "\x1b[?1049l", "\x1b[?25h")
}
