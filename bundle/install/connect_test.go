package install

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"agentreaper/bundle/connect"
	"agentreaper/engine/agents"
)

const pluginFolder, codexHooks = ".claude/skills/agent-reaper", ".codex/hooks.json"

const usersHooks = "{\n\t\"hooks\": {\n\t\t\"Stop\": [],\n\t\t\"PreToolUse\": [{\"hooks\": [{\"type\": \"command\", \"command\": \"mine\"}]}]\n\t}\n}\n"

func (a *account) wantStates(want connect.State) {
	a.t.Helper()
	for _, target := range a.Targets() {
		if state, err := target.State(); state != want || err != nil {
			a.t.Errorf("%s is %s (%v), want %s", target.Type, state, err, want)
		}
	}
}

func TestTheClaudePluginComesAndGoesWithoutTouchingSettings(t *testing.T) {
	const settings = "{ not even JSON"
	onBothSystems(t, func(t *testing.T, a *account) {
		a.write(".claude/settings.json", settings)
		a.install("1")
		if exists(a.inHome(pluginFolder)) {
			t.Fatal("the plugin was installed unasked")
		}
		if !slices.ContainsFunc(a.said, func(said string) bool { return strings.Contains(said, "Not connected: Claude Code. `reap connect`") }) {
			t.Errorf("the install did not mention connecting: %q", a.said)
		}
		withPlugin := Request{Reap: filepath.Join(filepath.Dir(a.Program()), "reap"), Version: "1", Login: LoginAuto, Connect: []string{"claude"}}
		must(t, Install(a.Machine, withPlugin, a))
		a.install("2")
		a.wantFile(pluginFolder+"/hooks/hooks.json", agents.Claude.Hooks.Files(agents.Claude)[0].Content)

		must(t, os.RemoveAll(a.inHome(pluginFolder)))
		a.install("3")
		if exists(a.inHome(pluginFolder)) {
			t.Fatal("an upgrade brought back a plugin that the user had deleted")
		}
		must(t, Install(a.Machine, withPlugin, a))
		a.uninstall(false)
		if exists(a.inHome(".claude/skills")) {
			t.Error("the plugin's folders were left")
		}
		a.wantFile(".claude/settings.json", settings)
	})
}

func TestAnEarlierPluginIsUpgradedOrRemoved(t *testing.T) {
	for _, upgrade := range []bool{true, false} {
		a := newAccount(t, false)
		a.install("1")
		// The first release listed the plugin's files like any others.
		must(t, a.during(a, func(s *session) error {
			drafts, err := s.draft([]Item{{Path: a.inHome(pluginFolder + "/hooks/hooks.json"), Content: []byte("reap claude-hook")}})
			must(t, err)
			return s.commit(drafts)
		}))
		want := connect.NotConnected
		if upgrade {
			a.install("2")
			want = connect.Connected
		} else {
			must(t, Disconnect(a.Machine, a.Targets(), a))
		}
		if state, _ := a.Targets()[0].State(); state != want || a.asked != nil {
			t.Errorf("it is %s, want %s, and asked %q", state, want, a.asked)
		}
	}
}

func TestRemovingLeavesTheHomeAsItWas(t *testing.T) {
	for name, remove := range map[string]func(*account){
		"disconnect": func(a *account) { must(a.t, Disconnect(a.Machine, a.Targets(), a)) },
		"uninstall":  func(a *account) { a.uninstall(false) },
		"no manifest": func(a *account) {
			must(a.t, os.Remove(a.manifestFile()))
			must(a.t, Disconnect(a.Machine, a.Targets(), a))
		},
	} {
		t.Run(name, func(t *testing.T) {
			a := newAccount(t, false)
			dotfile := a.write("dotfiles/hooks.json", usersHooks)
			a.write(".codex/config.toml", "")
			must(t, os.Chmod(dotfile, 0o640))
			must(t, os.Symlink(dotfile, a.inHome(codexHooks)))
			for range 2 {
				must(t, Connect(a.Machine, a.Targets(), a))
				a.wantStates(connect.Connected)
			}
			remove(a)
			a.wantStates(connect.NotConnected)
			if link, _ := os.Readlink(a.inHome(codexHooks)); link != dotfile {
				t.Error("the link was replaced")
			}
			if info, _ := os.Stat(dotfile); info.Mode().Perm() != 0o640 {
				t.Errorf("the mode is now %v", info.Mode())
			}
			if name == "no manifest" {
				return // which alone knew of the folders, and of the user's empty list
			}
			a.wantFile(codexHooks, usersHooks)
			for _, folder := range []string{".claude", ".gemini", ".config"} {
				if exists(a.inHome(folder)) {
					t.Errorf("%s was left", folder)
				}
			}
		})
	}
}

func TestASharedFileThatWasMadeGoesUnlessTheUserAddedToIt(t *testing.T) {
	a := newAccount(t, false)
	must(t, Connect(a.Machine, a.Targets(), a))
	must(t, Disconnect(a.Machine, a.Targets(), a))
	if exists(a.inHome(".codex")) {
		t.Error("the file was left")
	}
	for _, blank := range []string{"", " \n"} {
		a.write(codexHooks, blank)
		must(t, Connect(a.Machine, a.Targets(), a))
		must(t, Disconnect(a.Machine, a.Targets(), a))
		a.wantFile(codexHooks, blank)
	}

	must(t, Connect(a.Machine, a.Targets(), a))
	content, _ := os.ReadFile(a.inHome(codexHooks))
	a.write(codexHooks, strings.Replace(string(content), "{", `{"description": "mine",`, 1))
	must(t, Disconnect(a.Machine, a.Targets(), a))
	a.wantFile(codexHooks, "{\"description\": \"mine\"\n}\n")
}

func TestAFileThatCannotBeParsedHoldsUpOnlyItsAgent(t *testing.T) {
	const broken = "{\n  // mine\n}"
	a := newAccount(t, false)
	a.write(codexHooks, broken)
	err := Connect(a.Machine, a.Targets(), a)
	if err == nil || !strings.Contains(err.Error(), "hooks.json was left as it is, because line 2 is not valid JSON") {
		t.Errorf("the error is %v", err)
	}
	for _, target := range a.Targets() {
		if state, _ := target.State(); (state == connect.Connected) == (target.Type == "codex") {
			t.Errorf("%s is %s", target.Type, state)
		}
	}
	a.uninstall(false)
	a.wantFile(codexHooks, broken)
}

func TestHooksAreRemovedFromAFolderThatAVariableNamed(t *testing.T) {
	a := newAccount(t, false)
	a.Getenv = func(name string) string { return a.inHome("moved/" + name) }
	must(t, Connect(a.Machine, a.Targets(), a))
	if !exists(a.inHome("moved/CODEX_HOME/hooks.json")) || exists(a.inHome(".claude")) {
		t.Fatalf("the home holds %q", a.contents())
	}
	a.Getenv = nil
	must(t, Disconnect(a.Machine, a.Targets(), a))
	if exists(a.inHome("moved")) {
		t.Errorf("the home holds %q", a.contents())
	}
}

func TestFilesThatWereMovedInWithDotfilesAfterConnecting(t *testing.T) {
	a := newAccount(t, false)
	must(t, Connect(a.Machine, a.Targets(), a))
	must(t, os.Mkdir(a.inHome("dotfiles"), 0o700))
	for _, path := range []string{codexHooks, ".config/opencode/plugins/agent-reaper.js"} {
		moved := a.inHome("dotfiles/" + filepath.Base(path))
		must(t, os.Rename(a.inHome(path), moved))
		must(t, os.Symlink(moved, a.inHome(path)))
	}
	must(t, Connect(a.Machine, a.Targets(), a))
	a.wantStates(connect.Connected)
	must(t, Disconnect(a.Machine, a.Targets(), a))
	a.wantStates(connect.NotConnected)
	left, err := os.ReadFile(a.inHome(codexHooks))
	if err != nil || !connect.HoldsNothing(left) || !exists(a.inHome("dotfiles/agent-reaper.js")) || a.asked != nil {
		t.Errorf("Codex's file holds %q (%v), and it asked %q", left, err, a.asked)
	}
}
