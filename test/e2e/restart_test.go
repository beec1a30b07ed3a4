package e2e

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"agentreaper/test/stage"
)

// reapJob leaves a job behind an agent that has died, and reaps it.
func reapJob(w *stage.World, job *stage.Actor) {
	if job.Stdio == stage.Inherit {
		job.Stdio = stage.Null
	}
	w.Orphan(job)
	w.Reap("kill", "--yes", pidOf(job))
}

func TestRestartRunsTheCommandAsItWasTyped(t *testing.T) {
	w := parallelWorld(t, "")
	wantExit(t, w.Run("reap", "restart"), 1, "nothing has been reaped")
	const command = `printf "<%s>" "two  words" "$PWD"; exit 7`
	web := w.Mkdir("{project}/web")
	shell := stage.ToolShell(command, stage.DevServer()).With(func(a *stage.Actor) { a.Dir = web })
	reapJob(w, shell)
	wantExit(t, w.Run("reap", "restart"), 7, "$ "+command, "in ~/code/shop/web", "<two  words><"+web+">")
	if logs := w.Reap("logs", "--verbose"); !strings.Contains(logs, command) || strings.Contains(logs, "shell-snapshots") {
		t.Errorf("the record shows the wrapper, or not the command:\n%s", logs)
	}

	reapJob(w, &stage.Actor{Args: []string{"printf", "[%s]", "it's", "a;b $HOME"}})
	wantExit(t, w.Run("reap", "restart"), 0, "[it's][a;b $HOME]")
	for _, target := range []string{pidOf(shell), fmt.Sprint(":", shell.Leaf().Port), "vite"} {
		wantExit(t, w.Run("reap", "restart", target), 7, "<two  words>", "restored")
	}
	wantExit(t, w.Run("reap", "restart", "--id", "1", "--dry-run", "--json"), 0, `"command_fidelity":"exact"`)
	wantExit(t, w.Run("reap", "restart", ":1"), 1, "`reap logs`")

	if err := os.Remove(web); err != nil {
		t.Fatal(err)
	}
	wantExit(t, w.Run("reap", "restart", "vite"), 1, "the folder ~/code/shop/web has gone")
}

func TestRestartRefusesWhatItCannotRunFaithfully(t *testing.T) {
	w := parallelWorld(t, "")
	reapJob(w, stage.MCPServer())
	wantExit(t, w.Run("reap", "restart"), 1, "of no use in a terminal")
	reapJob(w, stage.Program("relay --token hunter2"))
	wantExit(t, w.Run("reap", "restart", "--yes"), 1, "relay --token ***", "secret")

	reapJob(w, &stage.Actor{Args: []string{"echo first; echo second"}, Exe: "node"})
	if result := w.Run("reap", "restart"); result.Code != 2 || !strings.Contains(result.Stdout, "is a guess") || strings.Contains(result.Stdout, "\nfirst") {
		t.Errorf("a title ran unasked: %v", result)
	}
	wantExit(t, w.Run("reap", "restart", "--yes"), 0, "\nfirst; echo second\n")
}

func TestLogsNarrowToATimeAndAProject(t *testing.T) {
	w := parallelWorld(t, "")
	blog := w.Mkdir("{home}/code/blog")
	reapJob(w, stage.Program("indexer").With(func(a *stage.Actor) { a.Dir = blog }))
	reapJob(w, stage.Program("importer"))
	if logs := w.Reap("logs", "-n", "1", "--since", "1h", "--project", blog); !strings.Contains(logs, "indexer") || strings.Contains(logs, "importer") {
		t.Errorf("the blog's history is:\n%s", logs)
	}
	wantText(t, w.Reap("logs", "--since", "2999-01-01"), "Nothing has been reaped since Tue 1 Jan 2999")
	wantExit(t, w.Run("reap", "logs", "--since", "teatime"), 2, "such as 2h")
}
