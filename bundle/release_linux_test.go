package bundle

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"agentreaper/test/stage"
)

// The real programs, from the archive to the last file. It is for Linux alone: on a Mac it would register a Login Item.
func TestAReleaseInstallsReapsAndUninstalls(t *testing.T) {
	// The installed app is detached, so only the end of a namespace is sure to end it.
	if !stage.InNamespace(t) {
		return
	}
	w := stage.New(t)
	w.Program("agent-reaper")
	release := Release{App: App{Version: "1.0.0", Programs: filepath.Dir(w.Program("reap"))}, OS: "linux", Arch: "any"}
	archive, err := release.Archive(w.Mkdir("{dir}/downloads"))
	must(t, err)
	must(t, os.Chmod(archive, 0o644))

	home := w.Mkdir("{dir}/Jo Ann")
	w.Env = append(w.Env, "HOME="+home, "XDG_CONFIG_HOME=", "XDG_DATA_HOME=", "PATH="+home+"/.local/bin:/usr/bin:/bin",
		"DBUS_SESSION_BUS_ADDRESS=unix:path={dir}/no-bus")
	w.WriteFile(home+"/.config/agent-reaper/config.toml", stage.ShortWaits+`interval = "1s"`)
	shell := func(script string) string {
		t.Helper()
		result := w.Run("/bin/sh", "-ec", script, "sh", archive)
		if result.Code != 0 || strings.Contains(result.Stdout, "!") {
			t.Fatalf("%s: %v", script, result)
		}
		return result.Stdout
	}
	const unpack = `cd {tmp}; tar xzf "$1"; cd agent-reaper_1.0.0_linux_any; `
	const install = unpack + `./reap install --login autostart; rm -r "$PWD"`

	shell(install)
	if printed := shell(install); !strings.Contains(printed, "Quit the running app") {
		t.Errorf("installing again printed:\n%s", printed)
	}
	for command, file := range map[string]string{
		"completion bash": "bash-completion/completions/reap", "completion zsh": "zsh/site-functions/_reap",
		"completion fish": "fish/vendor_completions.d/reap.fish", "man": "man/man1/reap.1",
	} {
		shell("reap " + command + ` | cmp - "$HOME/.local/share/` + file + `"`)
	}
	if report := w.Run("/bin/sh", "-c", "reap doctor").Stdout; !strings.Contains(report, "✓ App ") {
		t.Errorf("the doctor says of a fresh install:\n%s", report)
	}

	server := stage.MCPServer()
	claude := stage.Claude(server)
	w.Start(stage.Terminal(claude))
	w.Kill(claude)
	w.Until("the installed app to reap the leak", func() bool { return !slices.ContainsFunc(server.Tree(), (*stage.Actor).Alive) })

	shell("reap uninstall")
	left := filesIn(t, home)
	kept := func(path string) bool {
		return path == ".config/agent-reaper/config.toml" || strings.HasPrefix(path, ".local/share/agent-reaper/state.db")
	}
	if others := slices.DeleteFunc(slices.Clone(left), kept); len(others) > 0 || len(left) < 2 {
		t.Errorf("uninstalling left %q, want only settings and history", left)
	}
	shell(unpack + "./reap remove --purge")
	if left := filesIn(t, home); len(left) > 0 {
		t.Errorf("purging left %q", left)
	}
}

func filesIn(t *testing.T, folder string) (files []string) {
	must(t, fs.WalkDir(os.DirFS(folder), ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files = append(files, path)
		}
		return err
	}))
	return files
}
