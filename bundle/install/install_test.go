package install

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"agentreaper/app/control"
)

func TestInstallUpgradeUninstall(t *testing.T) {
	onBothSystems(t, func(t *testing.T, a *account) {
		a.install("1")
		first := a.wantRunning("1")
		a.wantLogin(control.LoginOn, "")

		a.install("2")
		must(t, os.RemoveAll(a.inHome("../release 2")))
		wantEnded(t, first)
		second := a.wantRunning("2")
		a.wantLogin(control.LoginOn, "")
		a.wantFile(".local/bin/reap", "reap 2")
		a.wantFile("man/man1/reap.1", "manual 2")
		for _, path := range a.contents() {
			if strings.HasSuffix(path, "only-in-1") || strings.HasSuffix(path, "new") {
				t.Errorf("the upgrade left %s", path)
			}
		}

		a.uninstall(false)
		wantEnded(t, second)
		a.wantContents()
		a.wantFile("../login-item", "off")
		if warned := slices.IndexFunc(a.said, func(line string) bool { return line[0] == '!' }); warned >= 0 || a.asked != nil {
			t.Errorf("the user was troubled: %q %q", a.said, a.asked)
		}
	})
}

func TestInstallFromTheInstalledCopy(t *testing.T) {
	onBothSystems(t, func(t *testing.T, a *account) {
		a.install("1")
		must(t, a.quit())
		must(t, Install(a.Machine, Request{Reap: filepath.Join(filepath.Dir(a.Program()), "reap"), Version: "1", Login: LoginAuto}, a))
		a.wantRunning("1")
		a.uninstall(false)
		a.wantContents()
	})
}

func TestSettingsAndHistoryGoOnlyWithPurge(t *testing.T) {
	onBothSystems(t, func(t *testing.T, a *account) {
		a.write(".config/agent-reaper/config.sh", "ORPHAN_ONLY=()")
		a.install("1")
		wantLine(t, a.said, "reap config import")
		a.write(".config/agent-reaper/config.toml", "")
		a.write(".config/agent-reaper/choices.toml", "")
		a.write("d/state.db", "")
		a.write("d/sweep.lock", "")

		a.uninstall(false)
		a.wantContents(".config", ".config/agent-reaper", ".config/agent-reaper/choices.toml", ".config/agent-reaper/config.sh",
			".config/agent-reaper/config.toml", "d", "d/state.db")
		a.uninstall(true)
		a.wantContents(".config", ".config/agent-reaper", ".config/agent-reaper/config.sh")
		wantLine(t, a.said, "did not write there: config.sh")
	})
}

func TestAnotherProgramsFileIsSetAsideOnlyWithConsent(t *testing.T) {
	onBothSystems(t, func(t *testing.T, a *account) {
		a.write(".local/bin/reap", "the old tool")
		a.write(".local/bin/reap.old", "an older one")
		a.write("Applications/Agent Reaper.app/Contents/MacOS/launcher", "the old app")
		a.write("man/man1/reap.1", "the user's own")
		before := a.contents()

		wantError(t, Install(a.Machine, a.release("1"), a), "is in the way")
		a.wantContents(before...)

		a.agrees = true
		a.install("1")
		a.wantFile(".local/bin/reap", "reap 1")
		a.wantFile(".local/bin/reap.old2", "the old tool")
		wantLine(t, a.said, "! Left ~/man/man1/reap.1")
		a.install("2")

		a.uninstall(true)
		a.wantContents(before...)
		a.wantFile(".local/bin/reap", "the old tool")
		a.wantFile("man/man1/reap.1", "the user's own")
	})
}

func TestAChangedFileIsReportedAndLeft(t *testing.T) {
	onBothSystems(t, func(t *testing.T, a *account) {
		a.install("1")
		a.write("man/man1/reap.1", "edited")
		if a.Mac {
			a.write("Applications/Agent Reaper.app/Contents/.DS_Store", "Finder was here")
		}
		if report, err := Inspect(a.Machine); err != nil || !slices.Equal(report.Changed, []string{"~/man/man1/reap.1"}) {
			t.Errorf("changed: %q (%v)", report.Changed, err)
		}
		a.uninstall(true)
		a.wantContents("man", "man/man1", "man/man1/reap.1")
		wantLine(t, a.said, "which has changed")
	})
}

func TestAFailedUpgradeLeavesTheAppRunning(t *testing.T) {
	onBothSystems(t, func(t *testing.T, a *account) {
		a.install("1")
		running, before := a.wantRunning("1"), a.contents()
		request := a.release("2")
		request.Extras = append(request.Extras, Item{Path: a.inHome("new/folder/file"), CopyOf: a.inHome("missing")})
		wantError(t, Install(a.Machine, request, a), "missing")
		a.wantContents(before...)
		a.wantFile(".local/bin/reap", "reap 1")
		if a.wantRunning("1") != running {
			t.Error("the app was restarted")
		}
	})
}

func TestRefusals(t *testing.T) {
	onBothSystems(t, func(t *testing.T, a *account) {
		alone := Request{Reap: a.write("../alone/reap", ""), Login: LoginAuto}
		wantError(t, Install(a.Machine, alone, a), "make install")

		request := a.release("1")
		request.Login = LoginSystemd
		wantError(t, Install(a.Machine, request, a), "systemd")

		must(t, a.during(a, func(*session) error {
			wantError(t, Uninstall(a.Machine, true, a), "another `reap install`")
			return nil
		}))
		a.wantContents()

		a.write("d/installed.json", `{"items": `)
		wantError(t, Uninstall(a.Machine, true, a), "installed.json")
		a.wantContents("d", "d/installed.json")
	})
}

func TestALostManifestIsWrittenAgain(t *testing.T) {
	onBothSystems(t, func(t *testing.T, a *account) {
		a.install("1")
		must(t, os.Remove(a.manifestFile()))
		a.install("1")
		a.uninstall(false)
		if exists(a.Program()) || a.asked != nil {
			t.Errorf("asked %q, and left %q", a.asked, a.contents())
		}
	})
}

func TestPathProblem(t *testing.T) {
	onBothSystems(t, func(t *testing.T, a *account) {
		a.Search = nil
		a.install("1")
		wantLine(t, a.said, `export PATH="$HOME/.local/bin:$PATH"`)

		other := a.write("../other/reap", "the old tool")
		a.Search = []string{filepath.Dir(other), a.inHome(".local/bin")}
		report, err := Inspect(a.Machine)
		must(t, err)
		wantError(t, errors.New(report.PathProblem), other)

		a.write("../other/reap", "reap 1") // as Homebrew's copy is
		if report, _ := Inspect(a.Machine); report.PathProblem != "" {
			t.Error(report.PathProblem)
		}
	})
}
