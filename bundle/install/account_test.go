package install

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"agentreaper/app/control"
	"agentreaper/engine/config"
	"agentreaper/engine/scan"
)

// TestMain turns the test binary into a stand-in for the app, when the script of a pretended release runs it.
func TestMain(m *testing.M) {
	if len(os.Args) == 4 && os.Args[1] == "pretend-app" {
		pretendApp(os.Args[2], os.Args[3])
	}
	if os.Getenv("PRETEND_NO_SOCKET") != "" {
		_, _ = io.Copy(io.Discard, os.Stdin)
		return
	}
	os.Exit(m.Run())
}

// pretendApp serves the control socket and reaps nothing. The files login-item and login-answer, beside the home folder,
// are the system's state and what it does when asked to register. Each version that is registered leaves a file of its own,
// as macOS may take each ad hoc signature for another app.
func pretendApp(root, version string) {
	socket := filepath.Join(root, homeName, "d", "app.sock")
	_ = os.Remove(socket)
	listener, err := net.Listen("unix", socket)
	if err != nil {
		panic(err)
	}
	state := filepath.Join(root, "login-item")
	quit := make(chan struct{})
	go control.Serve(listener, func(verb control.Request) (_ control.Status, err error) {
		switch answer, _ := os.ReadFile(filepath.Join(root, "login-answer")); {
		case verb == control.Quit:
			close(quit)
		case verb == control.LoginItemOn && string(answer) == "error":
			err = errors.New("operation not permitted")
		case verb == control.LoginItemOn:
			err = errors.Join(os.WriteFile(state, answer, 0o600), os.WriteFile(state+"-of-"+version, nil, 0o600))
		case verb == control.LoginItemOff:
			err = errors.Join(os.WriteFile(state, []byte(control.LoginOff), 0o600), os.RemoveAll(state+"-of-"+version))
		}
		item, _ := os.ReadFile(state)
		return control.Status{PID: os.Getpid(), Version: version, LoginItem: control.LoginItem(item)}, err
	})
	for test := os.Getppid(); os.Getppid() == test && exists(root); {
		select {
		case <-quit:
			listener.Close()
			time.Sleep(50 * time.Millisecond) // the real app also outlives its socket
			os.Exit(0)
		case <-time.After(100 * time.Millisecond):
		}
	}
	os.Exit(0)
}

const homeName = "Jo & Al"

// account is a scratch home on a pretended system, and the user who sits at it.
type account struct {
	Machine
	t    *testing.T
	root string

	manager, oldAgentLoaded, brokenSignature, launchFails bool
	ran                                                   []string

	agrees      bool
	said, asked []string
}

func newAccount(t *testing.T, mac bool) *account {
	if testing.Short() {
		t.Skip("it installs and starts real programs")
	}
	root, err := os.MkdirTemp("/tmp", "install") // short enough for a socket
	must(t, err)
	home := filepath.Join(root, homeName)
	a := &account{t: t, root: root}
	a.Machine = Machine{
		Mac:    mac,
		Paths:  config.Paths{Home: home, Settings: filepath.Join(home, ".config/agent-reaper"), Data: filepath.Join(home, "d")},
		Search: []string{filepath.Join(home, ".local/bin")},
		Run:    a.run,
	}
	must(t, os.Mkdir(home, 0o755))
	a.write("../login-item", string(control.LoginOff))
	a.write("../login-answer", string(control.LoginOn))
	t.Cleanup(func() { must(t, errors.Join(a.quit(), os.RemoveAll(root))) })
	return a
}

func (a *account) quit() error { return (&session{Machine: a.Machine, user: a}).quitApp() }

func (a *account) Did(what string)  { a.said = append(a.said, what) }
func (a *account) Warn(what string) { a.said = append(a.said, "! "+what) }

func (a *account) Confirm(question string) (bool, error) {
	a.asked = append(a.asked, question)
	return a.agrees, nil
}

// run stands in for the system's programs.
func (a *account) run(program string, args ...string) (string, error) {
	line := program + " " + strings.Join(args, " ")
	a.ran = append(a.ran, line)
	switch {
	case program == "systemctl" && !a.manager, program == "codesign" && a.brokenSignature,
		strings.HasPrefix(line, "launchctl print ") && !a.oldAgentLoaded:
		return "", errors.New(program + " failed")
	case strings.HasPrefix(line, "launchctl bootout") && strings.HasSuffix(line, OldLabel):
		a.oldAgentLoaded = false
	case strings.HasPrefix(line, "systemctl --user show"):
		return `/etc/systemd/user "` + a.inHome(".config/systemd/user") + `"`, nil
	case program == "open" && !slices.Contains(args, "-n") && slices.ContainsFunc(a.said, func(said string) bool { return strings.HasPrefix(said, "Quit") }):
		return "", errors.New("_LSOpenURLsWithCompletionHandler() failed with error -600")
	case program == "open" && a.launchFails:
		return "", exec.Command("sh", "-c", `"$0" 2>>"$1"`, a.Program(), args[slices.Index(args, "--stderr")+1]).Run()
	case program == "open", strings.HasPrefix(line, "systemctl --user restart"):
		app := exec.Command(a.Program())
		err := app.Start()
		go func() { _ = app.Wait() }()
		return "", err
	}
	return "", nil
}

// release makes a release of that version, and returns the request that installs it.
func (a *account) release(version string) Request {
	folder := "../release " + version
	if a.Mac {
		a.write(folder+"/"+appName+"/Contents/Resources/only-in-"+version, "")
		a.write(folder+"/"+appName+"/Contents/Info.plist",
			"<key>CFBundleIdentifier</key>\n<string>org.example.reaper</string>\n<key>AgentReaperVersion</key>")
		folder += "/" + appName + "/Contents/MacOS"
	}
	self, err := os.Executable()
	must(a.t, err)
	a.write(folder+"/agent-reaper", fmt.Sprintf("#!/bin/sh\nexec '%s' pretend-app '%s' %s\n", self, a.root, version))
	return Request{
		Reap:    a.write(folder+"/reap", "reap "+version),
		Version: version,
		Login:   LoginAuto,
		Extras:  []Item{{Path: a.InShare("man/man1/reap.1"), Content: []byte("manual " + version), Optional: true}},
	}
}

func (a *account) install(version string) {
	a.t.Helper()
	must(a.t, Install(a.Machine, a.release(version), a))
}

func (a *account) uninstall(purge bool) {
	a.t.Helper()
	must(a.t, Uninstall(a.Machine, purge, a))
}

func (a *account) write(path, content string) string {
	a.t.Helper()
	path = a.inHome(path)
	must(a.t, errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(content), 0o755)))
	return path
}

func (a *account) wantFile(path, want string) {
	a.t.Helper()
	if got, err := os.ReadFile(a.inHome(path)); err != nil || string(got) != want {
		a.t.Errorf("%s holds %q (%v), want %q", path, got, err, want)
	}
}

// contents lists every file and folder in the home.
func (a *account) contents() (paths []string) {
	must(a.t, fs.WalkDir(os.DirFS(a.Paths.Home), ".", func(path string, _ fs.DirEntry, err error) error {
		paths = append(paths, path)
		return err
	}))
	return paths[1:]
}

func (a *account) wantContents(want ...string) {
	a.t.Helper()
	if got := a.contents(); !slices.Equal(got, want) {
		a.t.Errorf("the home holds %q, want %q", got, want)
	}
}

// wantRunning returns the PID of the running app, which must have that version.
func (a *account) wantRunning(version string) int {
	a.t.Helper()
	status, err := control.Send(a.Paths.Socket(), control.Ask)
	if err != nil || status.Version != version {
		a.t.Fatalf("version %q is running (%v), want %s", status.Version, err, version)
	}
	return status.PID
}

func (a *account) wantLogin(want control.LoginItem, through string) {
	a.t.Helper()
	report, err := Inspect(a.Machine)
	must(a.t, errors.Join(err, report.LoginUnknown))
	if report.Login != want || !strings.Contains(report.LoginThrough, through) {
		a.t.Errorf("login is %s through %q, want %s through %q", report.Login, report.LoginThrough, want, through)
	}
}

func wantLine(t *testing.T, lines []string, part string) {
	t.Helper()
	if !slices.ContainsFunc(lines, func(line string) bool { return strings.Contains(line, part) }) {
		t.Errorf("no %q in %q", part, lines)
	}
}

func wantError(t *testing.T, err error, part string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), part) {
		t.Errorf("got the error %v, want one with %q", err, part)
	}
}

func wantEnded(t *testing.T, pid int) {
	t.Helper()
	// It is this process's child, and is listed until it has been waited for.
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(10 * time.Millisecond) {
		if _, err := scan.Lookup(pid); errors.Is(err, scan.ErrGone) {
			return
		}
	}
	t.Errorf("the app, PID %d, is still running", pid)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func onBothSystems(t *testing.T, test func(*testing.T, *account)) {
	t.Run("linux", func(t *testing.T) { test(t, newAccount(t, false)) })
	t.Run("macos", func(t *testing.T) { test(t, newAccount(t, true)) })
}
