package install

import (
	"os"
	"path/filepath"
	"testing"

	claudeplugin "agentreaper/bundle/claude-plugin"
)

func TestTheClaudePluginComesAndGoesWithoutTouchingSettings(t *testing.T) {
	const settings, hooks = "{ not even JSON", ".claude/skills/agent-reaper/hooks/hooks.json"
	onBothSystems(t, func(t *testing.T, a *account) {
		a.write(".claude/settings.json", settings)
		if a.install("1"); exists(a.ClaudePlugin()) {
			t.Fatal("the plugin was installed unasked")
		}
		withPlugin := Request{Reap: filepath.Join(filepath.Dir(a.Program()), "reap"), Version: "1", Login: LoginAuto, ClaudePlugin: true}
		must(t, Install(a.Machine, withPlugin, a))
		a.install("2")
		a.wantFile(hooks, claudeplugin.Hooks)

		must(t, os.RemoveAll(a.ClaudePlugin()))
		if a.install("3"); exists(a.ClaudePlugin()) {
			t.Fatal("an upgrade brought back a plugin that the user had deleted")
		}
		must(t, Install(a.Machine, withPlugin, a))
		if a.uninstall(false); exists(a.inHome(".claude/skills")) {
			t.Error("the plugin's folders were left")
		}
		a.wantFile(".claude/settings.json", settings)
	})
}
