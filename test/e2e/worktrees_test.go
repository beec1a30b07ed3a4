package e2e

import (
	"io"
	"strings"
	"testing"

	"github.com/creack/pty"

	"agentreaper/test/stage"
)

func TestKillProjectLeavesAJobThatOnlyPartlyWorksThere(t *testing.T) {
	w := parallelWorld(t, "")
	doomed, other := addWorktree(w, "fix"), addWorktree(w, "cart")
	own := devTask(doomed)
	sentAway := stage.ToolShell("(cd ../cart && npm run dev)", viteIn(other)).With(workingIn(doomed))
	script := stage.Program("run-all", stage.Program("tail -f log").With(workingIn(doomed))).With(workingIn(w.Project))
	w.Start(stage.Terminal(stage.Claude(own, sentAway), script))

	said := w.Reap("kill", "--project", doomed, "--force")
	wantText(t, said, "the rest in ~/trees/cart. `reap kill "+pidOf(sentAway)+"`", "`reap kill "+pidOf(script)+"`")
	wantGone(t, own)
	wantAlive(t, sentAway, script)

	w.Reap("kill", "--project", other, "--force")
	wantGone(t, sentAway)
}

func TestKillProjectWithYesListsWhatIsProtected(t *testing.T) {
	w := parallelWorld(t, "")
	doomed := addWorktree(w, "fix")
	first, second, leftover := devTask(doomed), devTask(doomed), devTask(doomed)
	w.Orphan(leftover)
	w.Start(stage.Terminal(stage.Claude(first, second)))

	result := w.Run("reap", "kill", "--project", doomed, "--yes")
	wantExit(t, result, 1, "2 jobs are protected", "--force")
	wantText(t, result.Stdout, "Left running", pidOf(first), pidOf(second), "It is protected")
	wantGone(t, leftover)
	wantAlive(t, first, second)
}

func TestKillProjectForcesNoFolderThatHoldsTheHome(t *testing.T) {
	w := parallelWorld(t, "")
	task := devTask(w.Project)
	w.Start(stage.Terminal(stage.Claude(task)))
	wantExit(t, w.Run("reap", "kill", "--project", w.Home, "--force"), 2, "name one project")
	wantAlive(t, task)
}

func TestKillWarnsOfWhatRunsInAShell(t *testing.T) {
	w := parallelWorld(t, "")
	terminal := stage.Terminal(stage.Claude())
	w.Start(terminal)
	wantExit(t, w.Run("reap", "kill", "--yes", pidOf(terminal.Children[0])), 1, "Whatever runs in it")
}

func TestLeftoversAndRecordsNameTheirWorktrees(t *testing.T) {
	w := parallelWorld(t, "")
	fix, cart := devTask(w.Mkdir(addWorktree(w, "fix")+"/web")), devTask(w.Mkdir(addWorktree(w, "cart")+"/web"))
	w.Orphan(fix)
	w.Orphan(cart)
	places := []string{"shop/web @ fix", "shop/web @ cart"}
	wantText(t, w.Reap("preview"), places...)
	wantText(t, w.Reap("kill", "--yes", portOf(fix), portOf(cart)), places...)
	wantText(t, w.Reap("logs"), places...)
}

func TestPortsFitsEightyColumns(t *testing.T) {
	w := parallelWorld(t, "")
	folder := w.Mkdir(addWorktree(w, "fix-the-login") + "/apps/storefront")
	task, leftover := devTask(folder), devTask(folder)
	w.Orphan(leftover)
	w.Start(stage.Terminal(stage.Claude(task)), stage.Program("firefox").With(func(a *stage.Actor) { a.ClientOf = task.Leaf() }))
	screen := onNarrowTerminal(t, w, "ports")
	wantWidth(t, screen)
	wantText(t, screen, "the-login", "Claude Code, ended", "firefox", "└─ ")
}

// onNarrowTerminal returns what reap prints on a terminal of 80×24.
func onNarrowTerminal(t *testing.T, w *stage.World, args ...string) string {
	t.Helper()
	screen, terminal, err := pty.Open()
	if err != nil {
		t.Fatal(err)
	}
	defer screen.Close()
	if err := pty.Setsize(terminal, &pty.Winsize{Cols: 80, Rows: 24}); err != nil {
		t.Fatal(err)
	}
	cmd := w.Command("reap", args...)
	cmd.Stdout, cmd.Env = terminal, append(cmd.Env, "NO_COLOR=1", "TERM=xterm")
	w.Background(cmd)
	terminal.Close()
	shown, _ := io.ReadAll(screen) // it ends with an error, once reap has closed the terminal
	_ = cmd.Wait()                 // callers judge it by what it showed
	return strings.ReplaceAll(string(shown), "\r", "")
}

func TestWhyShowsAToolShellsCommandWithItsSecretMasked(t *testing.T) {
	w := parallelWorld(t, "")
	task := stage.ToolShell("API_TOKEN=Hunter1234abcdef npm run dev", viteIn(w.Project))
	w.Start(stage.Terminal(stage.Claude(task)))
	wantText(t, w.Reap("why", portOf(task)), "sh: API_TOKEN=*** npm run dev")
}
