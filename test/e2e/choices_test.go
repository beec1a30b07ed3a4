package e2e

import (
	"fmt"
	"runtime"
	"slices"
	"strings"
	"testing"

	"agentreaper/test/stage"
	"agentreaper/test/stage/desktop"
)

func TestAChoiceThatTheRunningAppWouldMissIsRefused(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux honours the XDG variables")
	}
	w := parallelWorld(t, "")
	server := stage.DevServer()
	w.Orphan(stage.Detached(server))
	app := desktop.In(t, w)
	app.Launch()
	login := w.Env
	choices := [][]string{{"pause"}, {"whitelist", "add", "my-indexer"}, {"whitelist", "add", "--once", pidOf(server)}}
	for _, variable := range []string{"XDG_CONFIG_HOME", "XDG_DATA_HOME"} {
		w.Env = append(slices.Clone(login), variable+"="+w.Home+"/elsewhere")
		for _, choice := range choices {
			wantExit(t, w.Run("reap", choice...), 1, "the running app would not see this choice")
		}
	}
	app.Quit()
	for _, choice := range choices {
		w.Reap(choice...)
	}
}

func TestAWhitelistEntrySaysWhatItProtects(t *testing.T) {
	const nothing = "Nothing that is running matches"
	w := parallelWorld(t, "")
	server := stage.DevServer()
	w.Orphan(stage.Detached(server))
	for _, form := range []string{"localhost:%d", "http://127.0.0.1:%d/login?next=1", "[::1]:%d"} {
		address := fmt.Sprintf(form, server.Leaf().Port)
		wantText(t, w.Reap("whitelist", "add", address), "vite", "in ~/code/shop")
		wantText(t, w.Reap("whitelist", "remove", address), "Removed")
	}
	wantExit(t, w.Run("reap", "whitelist", "add", "localhost:1"), 1, "listens on :1")
	wantText(t, w.Reap("whitelist", "add", "VITE", "--project", w.Project), nothing, "(?i)")
	wantText(t, w.Reap("whitelist", "add", "no-such-job", "--json"), nothing)
	if said := w.Reap("whitelist", "add", "vite"); strings.Contains(said, nothing) {
		t.Error(said)
	}

	wantText(t, w.Reap("whitelist", "add", "vite", "--for", "1h"), "already has `vite` for good")
	if list := w.Reap("whitelist", "--json"); strings.Contains(list, "until") {
		t.Error(list)
	}
}

func TestKillTakesTheDeletedFolderThatItRunsIn(t *testing.T) {
	w := parallelWorld(t, "")
	worktree := w.Mkdir("{home}/code/shop-fix")
	job := stage.Program("indexer").With(func(a *stage.Actor) { a.Dir, a.Stdio = worktree, stage.Null })
	w.Orphan(job)
	reap := w.Command("reap").Path
	wantExit(t, w.Run("/bin/sh", "-c", `cd "$1" && rmdir "$1" && "$0" kill --yes --project .`, reap, worktree), 0, "indexer")
	wantGone(t, job)
}

func TestTopFoldsNoJobsWhileItHasRowsLeft(t *testing.T) {
	w := parallelWorld(t, "")
	var servers []*stage.Actor
	for range 9 {
		servers = append(servers, stage.MCPServer())
	}
	w.Start(stage.Terminal(stage.Claude(servers...)))
	if top := w.Reap("top", "-n", "40"); strings.Contains(top, "other job") {
		t.Error(top)
	}
	wantText(t, w.Reap("top", "-n", "3"), "other job")
}
