package cli_test

import (
	"fmt"
	"io"
	"os"
	"strings"
	"testing"

	"github.com/creack/pty"

	"agentreaper/engine/settings"
	"agentreaper/test/stage"
)

func wantConfigResult(t *testing.T, got stage.Result, code int, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if got.Code != code || !strings.Contains(got.Stdout+got.Stderr, part) {
			t.Errorf("want exit status %d and %q, got %v", code, part, got)
		}
	}
}

func TestConfigOpensTheTemplateInTheEditorAndChecksIt(t *testing.T) {
	w := stage.New(t)
	w.WriteFile("{home}/my editor.sh", `grep -q '^# quarantine =' "$2" && echo "$1" >>"$2"`)
	w.Env = append(w.Env, "EDITOR=false")
	wantConfigResult(t, w.Run("reap", "config"), 1, `the editor "false" failed`)

	w.Env = append(w.Env, `VISUAL=sh "{home}/my editor.sh" 'dedupe_keep = 4'`)
	wantConfigResult(t, w.Run("reap", "edit"), 0, "The settings are valid")
	wantConfigResult(t, w.Run("reap", "config"), 1, "dedupe_keep is already set", "Nothing is reaped")
	wantConfigResult(t, w.Run("reap", "config", "check"), 1, strings.TrimSpace(w.Reap("config", "path"))+":")
	wantConfigResult(t, w.Run("reap", "config", "chek"), 2, "unknown command")
}

func TestConfigOffersToEditAgainOnATerminal(t *testing.T) {
	w := stage.New(t)
	w.WriteFile("{home}/editor.sh", `if grep -q intreval "$1"; then echo 'interval = "1m"'; else echo 'intreval = "1m"'; fi >"$1.new"; mv "$1.new" "$1"`)
	w.Env = append(w.Env, "EDITOR=sh {home}/editor.sh")
	keyboard, terminal, err := pty.Open()
	if err != nil {
		t.Fatal(err)
	}
	defer keyboard.Close()
	defer terminal.Close()
	if _, err := io.WriteString(keyboard, "y\n"); err != nil {
		t.Fatal(err)
	}
	cmd := w.Command("reap", "config")
	cmd.Stdin = terminal
	wantConfigResult(t, w.Finish(cmd), 0, `:1: unknown key "intreval": did you mean "interval"?`, "Edit it again?", "The settings are valid")
}

func TestConfigImportWritesOnceAndThenPrints(t *testing.T) {
	w := stage.New(t)
	wantConfigResult(t, w.Run("reap", "config", "import"), 1, "found neither")
	w.WriteFile("{home}/.config/agent-reaper/config.sh", "DEDUPE=(mcp-remote)\nsource more.sh\n")
	w.WriteFile("{home}/.wooster/config.json", `{"agents": [{"pattern": "robo-cli", "type": "robo"}]}`)
	wantConfigResult(t, w.Run("reap", "config", "import"), 0, "Wrote ", "Not converted: ", "config.sh:2: source")
	wantConfigResult(t, w.Run("reap", "config", "check"), 0, "1 rule", "1 program")
	written, err := os.ReadFile(w.Paths().ConfigFile())
	if err != nil {
		t.Fatal(err)
	}

	w.Settings("# mine\n")
	if printed := w.Reap("config", "import"); printed != string(written) {
		t.Errorf("printed %q, but wrote %q", printed, written)
	}
	if kept, _ := os.ReadFile(w.Paths().ConfigFile()); string(kept) != "# mine\n" {
		t.Errorf("config.toml became %q", kept)
	}
}

func TestConfigForgetUndoesOnlyTheMenusRulesForThatProgram(t *testing.T) {
	w := stage.New(t)
	w.Settings("[[rule]]\ntier = 'dedupe'\npattern = 'my-own'\n")
	rule := func(program, project string) string {
		return fmt.Sprintf("[[rule]]\ntier = 'always-kill'\npattern = %q\nproject = %q\n", settings.PatternFor(program), project)
	}
	w.WriteFile(w.Paths().ChoicesFile(), rule("main.js", "~/shop")+rule("main.js", "~/blog")+rule("vite", "~/shop"))
	w.Reap("whitelist", "add", "main.js")
	wantConfigResult(t, w.Run("reap", "config", "forget", "main.js"), 0, "Removed 2 rules")
	wantConfigResult(t, w.Run("reap", "config", "forget", "my-own"), 1, "no rule")
	wantConfigResult(t, w.Run("reap", "config", "check"), 0, "2 rules, 1 on the whitelist")
}
