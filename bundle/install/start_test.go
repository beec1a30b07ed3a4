package install

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"agentreaper/app/control"
	"agentreaper/bundle/login"
	"agentreaper/engine/proc"
	"agentreaper/engine/scan"
	"agentreaper/engine/stop"
)

func TestLinuxChoosesHowToStart(t *testing.T) {
	for name, c := range map[string]struct {
		display, manager bool
		wish             Login
		through          string
	}{
		"desktop":           {true, true, LoginAuto, "autostart"},
		"server":            {false, true, LoginAuto, "systemd"},
		"container":         {false, false, LoginAuto, "autostart"},
		"desktop, by wish":  {true, true, LoginSystemd, "systemd"},
		"ssh into a laptop": {false, true, LoginAutostart, "autostart"},
	} {
		t.Run(name, func(t *testing.T) {
			a := newAccount(t, false)
			a.Display, a.manager = c.display, c.manager
			request := a.release("1")
			request.Login = c.wish
			must(t, Install(a.Machine, request, a))
			a.wantLogin(control.LoginOn, c.through)

			a.Display = !a.Display
			a.install("2")
			a.wantRunning("2")
			a.wantLogin(control.LoginOn, c.through)
			a.uninstall(false)
			a.wantContents()
		})
	}
}

func TestAnotherHomesManagerIsNotUsed(t *testing.T) {
	a := newAccount(t, false)
	a.Run = func(program string, args ...string) (string, error) {
		if args[1] != "show" {
			t.Errorf("ran %s %q", program, args)
		}
		return "/home/other/.config/systemd/user /etc/systemd/user", nil
	}
	a.install("1")
	a.wantLogin(control.LoginOn, "autostart")
	a.uninstall(false)
}

func TestChangingTheMethodRemovesTheOther(t *testing.T) {
	a := newAccount(t, false)
	a.manager = true
	a.install("1")
	request := a.release("2")
	request.Login = LoginAutostart
	must(t, Install(a.Machine, request, a))
	a.wantRunning("2")
	a.wantLogin(control.LoginOn, "autostart")
	if unit := a.entry(login.Systemd); exists(unit.File()) || exists(unit.WantsLink()) {
		t.Errorf("the unit is still there: %q", a.contents())
	}
}

func TestAnUpgradeLeavesLoginOff(t *testing.T) {
	for name, mac := range map[string]bool{"autostart": false, "systemd": false, "macos": true} {
		t.Run(name, func(t *testing.T) {
			a := newAccount(t, mac)
			a.manager = name == "systemd"
			a.install("1")
			request := a.release("1")
			request.Login = LoginOff
			must(t, Install(a.Machine, request, a))
			a.wantLogin(control.LoginOff, "")
			a.install("2")
			a.wantRunning("2")
			a.wantLogin(control.LoginOff, "")

			must(t, a.quit())
			a.install("3")
			a.wantLogin(control.LoginOff, "")

			must(t, errors.Join(a.quit(), os.RemoveAll(a.Paths.Data)))
			a.install("3")
			a.wantLogin(control.LoginOff, "")
		})
	}
}

func TestAnAppThatCannotStartIsQuoted(t *testing.T) {
	onBothSystems(t, func(t *testing.T, a *account) {
		request := a.release("1")
		a.launchFails = true
		must(t, os.WriteFile(filepath.Join(filepath.Dir(request.Reap), programName), []byte("#!/bin/sh\necho the disk is full >&2; exit 3"), 0o755))
		wantError(t, Install(a.Machine, request, a), "exit status 3\nthe disk is full")
		a.uninstall(false)
		a.wantContents()
	})
}

func TestARefusedLoginItemBecomesALaunchAgent(t *testing.T) {
	for _, refusal := range []string{"error", "off"} {
		t.Run(refusal, func(t *testing.T) {
			a := newAccount(t, true)
			a.write("../login-answer", refusal)
			a.install("1")
			a.wantLogin(control.LoginOn, "LaunchAgents")

			a.write("../login-answer", "on")
			a.install("2")
			a.wantLogin(control.LoginOn, "a Login Item")
			wantLine(t, a.ran, "launchctl bootout "+login.Domain()+"/"+login.Label)
			a.uninstall(false)
			a.wantContents()
		})
	}
}

func TestALoginItemAwaitingApprovalIsNotBypassed(t *testing.T) {
	a := newAccount(t, true)
	a.write("../login-answer", string(control.LoginNeedsApproval))
	a.install("1")
	a.wantLogin(control.LoginNeedsApproval, "a Login Item")
	wantLine(t, a.said, "allow Agent Reaper in System Settings")
}

func TestABrokenSignatureIsRefusedAndReported(t *testing.T) {
	a := newAccount(t, true)
	a.install("1")
	a.brokenSignature = true
	wantError(t, Install(a.Machine, a.release("2"), a), "signature")
	a.wantRunning("1")
	report, err := Inspect(a.Machine)
	must(t, err)
	wantError(t, report.Signature, "codesign")
}

func TestTheOldLaunchAgentIsUnloadedOnlyWithConsent(t *testing.T) {
	const plist = "Library/LaunchAgents/" + OldLabel + ".plist"
	a := newAccount(t, true)
	a.write(plist, "old")
	a.oldAgentLoaded = true
	a.install("1")
	wantLine(t, a.asked, "Unload it?")
	wantLine(t, a.said, "is still there")
	if report, _ := Inspect(a.Machine); !report.OldAgentLoaded || !exists(a.inHome(plist)) {
		t.Error("it was unloaded against the user's wish")
	}

	a.agrees = true
	a.install("1")
	a.wantFile(plist+".old", "old")
	if report, _ := Inspect(a.Machine); report.OldAgentLoaded || exists(a.inHome(plist)) {
		t.Error("it is still loaded, or will be at the next login")
	}
}

func TestTheLinkGoesInAFolderOnPath(t *testing.T) {
	a := newAccount(t, true)
	taken, free := filepath.Dir(a.write("../homebrew/reap", "Homebrew's")), a.inHome("../local")
	must(t, os.Mkdir(free, 0o755))
	a.SharedFolders, a.Search = []string{taken, free}, []string{free + "/", taken}
	a.install("1")
	a.Search = append(a.Search, a.inHome(".local/bin"))
	a.install("2")
	a.wantFile("../local/reap", "reap 2")
	a.uninstall(false)
	a.wantFile("../homebrew/reap", "Homebrew's")
	if exists(free+"/reap") || !exists(free) || a.asked != nil {
		t.Errorf("said %q, asked %q", a.said, a.asked)
	}
}

func TestAnUpgradeOfAnAppThatIsNotRunningLeavesLoginOn(t *testing.T) {
	onBothSystems(t, func(t *testing.T, a *account) {
		a.install("1")
		must(t, a.quit())
		a.install("2")
		a.wantLogin(control.LoginOn, "")
	})
}

func TestInstallingKeepsTheLog(t *testing.T) {
	onBothSystems(t, func(t *testing.T, a *account) {
		a.write("d/app.log", "earlier\n")
		a.install("1")
		a.wantFile("d/app.log", "earlier\n")
		long := strings.Repeat("x", maxLogBytes+1)
		a.write("d/app.log", long)
		a.install("2")
		a.wantFile("d/app.log", "")
		a.wantFile("d/app.log.old", long)
	})
}

func TestUninstallEndsTheInstalledAppThatHasNoSocket(t *testing.T) {
	onBothSystems(t, func(t *testing.T, a *account) {
		self, err := os.Executable()
		must(t, err)
		start := func(program string, args ...string) proc.ID {
			if !exists(program) {
				must(t, errors.Join(os.MkdirAll(filepath.Dir(program), 0o755), Item{CopyOf: self}.writeTo(program)))
			}
			cmd := exec.Command(program, args...)
			cmd.Env = []string{"PRETEND_NO_SOCKET=1"}
			input, err := cmd.StdinPipe()
			must(t, errors.Join(err, cmd.Start()))
			t.Cleanup(func() { _, _ = input.Close(), cmd.Wait() })
			started, err := scan.Lookup(cmd.Process.Pid)
			must(t, err)
			return started.ID
		}
		app, helper, another := start(a.Program()), start(a.Program(), "--helper"), start(a.inHome("../build/"+programName))
		a.uninstall(true)
		if stop.Alive(app) || !stop.Alive(helper) || !stop.Alive(another) {
			t.Errorf("alive: the app %v, its helper %v, another copy %v", stop.Alive(app), stop.Alive(helper), stop.Alive(another))
		}
	})
}

func TestAnUpgradeLeavesOneLoginItem(t *testing.T) {
	a := newAccount(t, true)
	a.install("1")
	a.install("2")
	a.wantLogin(control.LoginOn, "a Login Item")
	if items, _ := filepath.Glob(a.root + "/login-item-of-*"); len(items) != 1 {
		t.Errorf("registered: %q", items)
	}
}

func TestPurgeRemovesWhatMacOSKeptForTheApp(t *testing.T) {
	for id, installed := range map[string]bool{"org.example.reaper": true, "local.agent-reaper": false} {
		a := newAccount(t, true)
		preferences, another := a.write("Library/Preferences/"+id+".plist", ""), a.write("Library/Preferences/org.example.other.plist", "")
		windows := a.write("Library/Saved Application State/"+id+".savedState/windows.plist", "")
		a.install("1")
		if !installed {
			a.uninstall(false)
		}
		if !exists(preferences) {
			t.Error("they went without --purge")
		}
		a.uninstall(true)
		wantLine(t, a.ran, "defaults delete "+id)
		if exists(preferences) || exists(windows) || !exists(another) {
			t.Errorf("the home holds %q", a.contents())
		}
	}
}
