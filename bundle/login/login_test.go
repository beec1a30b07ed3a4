package login

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"agentreaper/engine/config"
)

// awkwardHomes hold what each file format gives a meaning to.
var awkwardHomes = []string{"plain", "Jo Ann", "100% é", `O'Brien "Q" $HOME \n` + "`id`", "a&b <c>; #d"}

func scratchEntry(t *testing.T, method Method, homeName string) Entry {
	home := filepath.Join(t.TempDir(), homeName)
	return Entry{
		Method:     method,
		Paths:      config.Paths{Home: home, Settings: home + "/.config/agent-reaper", Data: home + "/.local/share/agent-reaper"},
		Executable: home + "/agent-reaper",
		Run:        func(string, ...string) (string, error) { return "", nil },
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantEnabled(t *testing.T, e Entry, want bool) {
	t.Helper()
	if got, err := e.Enabled(); got != want || err != nil {
		t.Errorf("%s is enabled: %v (%v), want %v", e.Method, got, err, want)
	}
}

// output runs another project's program, which must succeed.
func output(t *testing.T, env []string, program string, args ...string) string {
	t.Helper()
	if _, err := exec.LookPath(program); err != nil {
		t.Skip("needs " + program)
	}
	cmd := exec.Command(program, args...)
	cmd.Env = append(os.Environ(), env...)
	printed, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", cmd, err, printed)
	}
	return string(printed)
}

func TestSwitching(t *testing.T) {
	for _, method := range []Method{Autostart, Systemd, LaunchAgent} {
		e := scratchEntry(t, method, "home")
		wantEnabled(t, e, false)
		for _, on := range []bool{false, true, true, false, false, true} {
			must(t, e.Set(on))
			wantEnabled(t, e, on)
		}
		must(t, e.Remove())
		for _, path := range []string{e.File(), e.WantsLink()} {
			if _, err := os.Lstat(path); err == nil {
				t.Errorf("%s is left", path)
			}
		}
	}
}

func TestSomeoneElsesFileIsNotTouched(t *testing.T) {
	for _, method := range []Method{Autostart, Systemd, LaunchAgent} {
		e := scratchEntry(t, method, "home")
		must(t, e.Write())
		must(t, os.WriteFile(e.File(), []byte("mine"), 0o644))
		for _, on := range []bool{true, false} {
			if err := e.Set(on); err == nil || !strings.Contains(err.Error(), e.File()) {
				t.Errorf("Set(%v) returned %v", on, err)
			}
		}
		must(t, e.Remove())
		if content, _ := os.ReadFile(e.File()); string(content) != "mine" {
			t.Errorf("%s now holds %q", e.File(), content)
		}
	}
}

func TestTheDesktopsOwnSwitchIsSeen(t *testing.T) {
	for line, on := range map[string]bool{
		"Hidden=true\n": false, "X-GNOME-Autostart-enabled = false\r\n": false, "Hidden=false\n": true, "#Hidden=true": true,
	} {
		e := scratchEntry(t, Autostart, "home")
		must(t, e.Write())
		must(t, os.WriteFile(e.File(), []byte(DesktopEntry(e.Executable, e.Paths)+line), 0o644))
		wantEnabled(t, e, on)
		must(t, e.Set(true))
		wantEnabled(t, e, true)
	}
}

func TestTheDesktopEntrysCommand(t *testing.T) {
	for executable, want := range map[string]string{
		"/Jo Ann/x": `Exec="/Jo Ann/x"`,
		`/"$a\b/x`:  `Exec="/\\"\\$a\\\\b/x"`,
		"/100%/x":   `Exec=/usr/bin/env "/100%%/x"`,
	} {
		if entry := DesktopEntry(executable, config.Paths{Home: "/h", Settings: "/h/.config/agent-reaper", Data: "/h/.local/share/agent-reaper"}); !strings.Contains(entry, "\n"+want+"\n") {
			t.Errorf("no %s in:\n%s", want, entry)
		}
	}
}

func TestLaunchdsOwnSwitchIsSeen(t *testing.T) {
	for _, state := range []string{"disabled", "true"} {
		e := scratchEntry(t, LaunchAgent, "home")
		e.Run = func(_ string, args ...string) (string, error) {
			if strings.Join(args, " ") == "enable "+Domain()+"/"+Label {
				state = "enabled"
			}
			return "disabled services = {\n\t\"" + Label + ".other\" => disabled\n\t\"" + Label + "\" => " + state + "\n}", nil
		}
		must(t, e.Write())
		wantEnabled(t, e, false)
		must(t, e.Set(true))
		wantEnabled(t, e, true)
	}
}

func TestAPathThatWouldBreakTheFileIsRefused(t *testing.T) {
	for _, executable := range []string{"/a\nExecStart=/b", "agent-reaper", "/\xff"} {
		e := scratchEntry(t, Systemd, "home")
		e.Executable = executable
		if e.Set(true) == nil || e.Installed() {
			t.Errorf("%q was accepted", executable)
		}
	}
}

func TestPythonReadsTheLaunchAgent(t *testing.T) {
	const read = `import plistlib, sys
job = plistlib.load(open(sys.argv[1], "rb"))
print(job["Label"], job["RunAtLoad"], *job["ProgramArguments"], sep="|", end="")`
	for _, home := range awkwardHomes {
		e := scratchEntry(t, LaunchAgent, home)
		must(t, e.Set(true))
		if got := output(t, []string{"PYTHONUTF8=1"}, "python3", "-c", read, e.File()); got != Label+"|True|"+e.Executable {
			t.Errorf("read %q, for %q", got, e.Executable)
		}
	}
}

func FuzzStateReaders(f *testing.F) {
	f.Add("[Desktop Entry]\nHidden=false")
	f.Add("\t\"" + Label + "\" => enabled")
	f.Fuzz(func(t *testing.T, text string) {
		if !switchedOff(text+"\nHidden=true") || switchedOff(text) && !strings.Contains(text, "=") {
			t.Errorf("switchedOff misreads %q", text)
		}
		if listedAsDisabled(text, Label) && !strings.Contains(text, Label) {
			t.Errorf("listedAsDisabled misreads %q", text)
		}
	})
}

func TestTheDesktopEntryPassesOnFoldersThatVariablesChose(t *testing.T) {
	entry := DesktopEntry("/bin/app", config.Paths{Home: "/h", Settings: "/my $conf/agent-reaper", Data: "/data/agent-reaper"})
	if want := `Exec=/usr/bin/env "XDG_CONFIG_HOME=/my \\$conf" "XDG_DATA_HOME=/data" "/bin/app"`; !strings.Contains(entry, want+"\n") {
		t.Errorf("no %s in:\n%s", want, entry)
	}
}
