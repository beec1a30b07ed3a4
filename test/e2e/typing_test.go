package e2e

import (
	"os"
	"strconv"
	"strings"
	"testing"

	"agentreaper/test/stage"
)

func TestATypedSecretIsNeitherStoredNorRepeated(t *testing.T) {
	w := parallelWorld(t, "")
	for _, args := range [][]string{
		{"whitelist", "add", "postgres://bob:hunter2@db"},
		{"whitelist", "add", "serve --token hunter2"},
		{"why", "https://bob:hunter2@db"},
		{"status", "API_KEY=hunter2"},
	} {
		result := w.Run("reap", args...)
		wantExit(t, result, 2, "***")
		if stored, _ := os.ReadFile(w.Paths().ChoicesFile()); strings.Contains(result.Stdout+result.Stderr+string(stored), "hunter2") {
			t.Errorf("%v: %v, and stored %q", args, result, stored)
		}
	}
	w.WriteFile(w.Paths().ChoicesFile(), "[[whitelist]]\npattern = 'serve --token hunter2'\n")
	wantText(t, w.Reap("whitelist", "remove", "serve --token ***"), "Removed")
}

func TestASecretInAStoredPatternIsNeverPrinted(t *testing.T) {
	w := parallelWorld(t, "")
	const pattern = `serve\s+--token[= ]hunter2`
	w.Settings("[[rule]]\ntier = 'always-kill'\npattern = '" + pattern + "'\n[[whitelist]]\npattern = 'sync\\s+--password=hunter2'\n")
	w.WriteFile("{home}/.config/agent-reaper/config.sh", "DEDUPE=('relay --api-key=hunter2' mcp-remote)\n")
	w.Reap("agents", "add", "remote", "--summary", "deploy with API_KEY=hunter2")
	for command, shown := range map[string]string{
		"status": "--token", "status --json": "--token", "whitelist": "--password", "whitelist --json": "--password",
		"config import": "mcp-remote", "__complete config forget s": "--token", "__complete whitelist remove s": "--password", "agents --json": "deploy with",
	} {
		result := w.Run("reap", strings.Fields(command)...)
		wantExit(t, result, 0, shown)
		if strings.Contains(result.Stdout+result.Stderr, "hunter2") {
			t.Errorf("reap %s: %v", command, result)
		}
	}
}

func TestASlipOfTheHandIsNotTakenAsMeant(t *testing.T) {
	w := parallelWorld(t, "")
	wantExit(t, w.Run("reap", "whitelist", "add", "."), 2, "--project .")
	wantExit(t, w.Run("reap", "whitelist", "add", "vite", "--project", ""), 2, "empty")
	for _, runner := range []string{"node", "python3", "bash", "npx", "/usr/bin/node", "vite|node", "uv run"} {
		wantExit(t, w.Run("reap", "whitelist", "add", runner), 2, "name the script or package", "give the PID")
	}
	wantExit(t, w.Run("reap", "whitelist", "add", "e"), 2, "nearly any command line", "reap pause")
	wantExit(t, w.Run("reap", "whitelist", "add", "--project", w.Home), 2, "name one project")
	wantExit(t, w.Run("reap", "help", "prevew"), 2, "preview")
	wantExit(t, w.Run("reap", "completion", "tcsh"), 2, "tcsh")
	wantText(t, w.Reap("whitelist"), "is empty")

	wantExit(t, w.Run("reap", "whitelist", "add", w.Home), 0, "--project")
	wantExit(t, w.Run("reap", "preview", "--project", "nope"), 0, "there is no folder nope")
	wantExit(t, w.Run("reap", "whitelist", "add", "--project=~/nope"), 0, "everything in ~/nope", "there is no folder")
	w.Mkdir(w.Home + "/my app")
	if result := w.Run("reap", "whitelist", "add", "--project", `~/my\ app`); result.Stderr != "" || !strings.Contains(result.Stdout, "in ~/my app") {
		t.Errorf("a dragged path: %v", result)
	}
}

func TestCommandsPointToWhatComesNext(t *testing.T) {
	w := parallelWorld(t, "")
	server, job := memoryServer(), stage.DevServer()
	w.Orphan(server, stage.Detached(job))
	wantText(t, w.Reap("run"), "Nothing was reaped", "A later sweep reaps")
	wantText(t, w.Reap("__complete", "kill", ""), pidOf(server)+"\t", "\n:4\n")
	wantText(t, w.Reap("__complete", "preview", ""), ":4\n")

	// A port's number may also be some process's PID, which is then explained.
	port := strconv.Itoa(job.Leaf().Port)
	if result := w.Run("reap", "why", port); strings.Contains(result.Stderr, "no process has PID") {
		wantExit(t, result, 1, "write :"+port)
	}
}
