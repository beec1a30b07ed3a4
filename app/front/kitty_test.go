//go:build kitty

package front

import (
	"encoding/json"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"

	"agentreaper/engine/monitor"
	"agentreaper/engine/scan"
)

type kittyTab struct {
	Focused bool `json:"is_focused"`
	Active  bool `json:"is_active"`
	Windows []struct{ PID int }
}

// Three tabs run the same program in the same folder, so only the number tells them apart.
func TestGoingToATabOfARealKitty(t *testing.T) {
	if !strings.Contains(os.Getenv("XAUTHORITY"), "xvfb-run") {
		t.Fatal("this opens a window, so it runs only under xvfb-run: see docs/dev/macos-back-end.md")
	}
	home := t.TempDir()
	t.Setenv("HOME", home)
	socket := "unix:" + home + "/kitty"
	if err := os.WriteFile(home+"/session", []byte(strings.Repeat("new_tab\nlaunch cat\n", 3)), 0o600); err != nil {
		t.Fatal(err)
	}
	kitty := exec.Command("kitty", "--config", "NONE", "-o", "allow_remote_control=socket-only", "--listen-on", socket, "--session", home+"/session")
	kitty.Stderr, kitty.SysProcAttr = os.Stderr, &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	if err := kitty.Start(); err != nil {
		t.Fatal(err)
	}
	defer func() { _, _ = kitty.Process.Kill(), kitty.Wait() }()

	await := func(what string, holds func([]kittyTab) bool) []kittyTab {
		for deadline := time.Now().Add(2 * time.Minute); time.Now().Before(deadline); time.Sleep(200 * time.Millisecond) {
			var windows []struct{ Tabs []kittyTab }
			listing, _ := exec.Command("kitty", "@", "--to", socket, "ls").Output() // it fails until kitty listens
			if json.Unmarshal(listing, &windows) == nil && len(windows) == 1 && holds(windows[0].Tabs) {
				return windows[0].Tabs
			}
		}
		t.Fatal("kitty never showed " + what)
		return nil
	}
	tabs := await("three tabs", func(tabs []kittyTab) bool {
		return len(tabs) == 3 && len(tabs[2].Windows) == 1 && strings.HasSuffix(scan.Executable(tabs[2].Windows[0].PID), "/cat")
	})
	for _, wanted := range []int{1, 2, 0} {
		p, err := scan.Lookup(tabs[wanted].Windows[0].PID)
		if err == nil {
			err = Bring(p.ID, monitor.Pane{})
		}
		if err != nil {
			t.Fatal(err)
		}
		await("the tab in front", func(tabs []kittyTab) bool { return tabs[wanted].Active || tabs[wanted].Focused })
	}
}
