package install

import (
	"os"
	"path/filepath"
	"testing"

	"agentreaper/app/control"
	"agentreaper/bundle/login"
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
