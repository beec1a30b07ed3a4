package e2e

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"agentreaper/test/stage"
)

// Every secret below holds this, so one search finds any of them.
const telltale = "Zq7Xw9Kv"

func withSecrets(a *stage.Actor) {
	leaf := a.Leaf()
	leaf.Args = append(leaf.Args,
		"--api-key", "a1"+telltale, "--token=b2"+telltale, "PASSWORD=c3"+telltale,
		"postgres://shop:d4"+telltale+"@localhost/shop", "https://example.com/sse?access_token=e5"+telltale,
		"--header", "Authorization: Bearer f6"+telltale, "ghp_"+telltale+"0123456789abcdefghijABCDEFGH",
		"--config", `{"args":["--key","m3`+telltale+`"]}`, "--headers", "X-API-Key", "n4"+telltale, "DB_PASSWORD_PROD=o5"+telltale,
		"root:p6"+telltale+"@tcp(localhost:3306)/shop", "-su", "me:q7"+telltale, "r8"+telltale)
	a.Env = map[string]string{"GITHUB_TOKEN": "g7" + telltale, "CLAUDE_CODE_MESSAGING_TOKEN": "h8" + telltale}
}

func TestSecretsAreNeitherShownNorStored(t *testing.T) {
	w := parallelWorld(t, "")
	server, live := stage.MCPServer().With(withSecrets), stage.MCPServer().With(withSecrets)
	job := stage.Program("sync-orders").With(withSecrets)
	titled := &stage.Actor{Args: []string{"worker --password=i9" + telltale}, Exe: "worker", Stdio: stage.Sockets}
	task := stage.ToolShell("API_KEY=j0"+telltale+" ./serve --secret k1"+telltale, stage.Program("serve"))
	claude := stage.Claude(server, stage.Detached(job), titled, task)
	w.Start(stage.Terminal(claude), stage.Terminal(stage.Claude(live).With(func(a *stage.Actor) { a.Args = append(a.Args, "--api-key=l2"+telltale) })))

	run := func(args ...string) (code int) {
		t.Helper()
		result := w.Run("reap", args...)
		if strings.Contains(result.String(), telltale) {
			t.Errorf("reap %s: %v", args, result)
		}
		return result.Code
	}
	lookEverywhere := func() {
		t.Helper()
		run()
		run("logs", "--verbose")
		for _, command := range lookingCommands(t, w) {
			const wrongUsage = 2
			run(command, "--json")
			if run(command) != wrongUsage {
				continue
			}
			for _, a := range []*stage.Actor{server.Leaf(), live.Leaf(), job, titled, task} {
				run(command, strconv.Itoa(a.PID))
				run(command, strconv.Itoa(a.PID), "--json")
			}
		}
		wantNoSecretUnder(t, w.Paths().Data)
	}
	run("run")
	w.Kill(claude)
	lookEverywhere()
	w.Until("all four to be reaped", func() bool {
		run("run", "--approve")
		run("run", "--approve", "--json")
		return countAlive([]*stage.Actor{server, job, titled, task}) == 0
	})
	lookEverywhere()
	if history := w.Reap("logs", "--verbose"); !strings.Contains(history, "--api-key") {
		t.Errorf("the history holds no arguments, so this shows nothing:\n%s", history)
	}
}

func TestANameAndAWhitelistEntryHoldNoSecret(t *testing.T) {
	w := parallelWorld(t, "")
	job := stage.Program("sync-orders " + telltale)
	claude := stage.Claude(stage.Detached(job))
	w.Start(stage.Terminal(claude))
	w.Kill(claude)
	said := w.Reap("preview") + w.Reap("whitelist", "add", strconv.Itoa(job.PID)) + w.Reap("whitelist", "list")
	if strings.Contains(said, telltale) || !strings.Contains(said, "sync-orders") {
		t.Error(said)
	}
	wantNoSecretUnder(t, filepath.Dir(w.Paths().ChoicesFile()))
}

// lookingCommands are read from the help, so that a new one is covered too.
func lookingCommands(t *testing.T, w *stage.World) (commands []string) {
	t.Helper()
	for _, heading := range []string{"Everyday commands:\n", "Looking:\n"} {
		_, section, _ := strings.Cut(w.Reap("help"), heading)
		section, _, _ = strings.Cut(section, "\n\n")
		for line := range strings.Lines(section) {
			commands = append(commands, strings.Fields(line)[0])
		}
	}
	commands = slices.DeleteFunc(commands, func(command string) bool { return command == "kill" || command == "restart" })
	if !slices.Contains(commands, "preview") {
		t.Fatalf("the help lists the commands %q", commands)
	}
	return commands
}

// wantNoSecretUnder reads files as bytes, and so also sees a database's freed pages and its log.
func wantNoSecretUnder(t *testing.T, folder string) {
	t.Helper()
	err := filepath.WalkDir(folder, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		data, err := os.ReadFile(path)
		if text := string(data); strings.Contains(text, telltale) {
			at := strings.Index(text, telltale)
			t.Errorf("%s holds %q", path, text[max(0, at-40):at+len(telltale)])
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
}
