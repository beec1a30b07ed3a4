package engine

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"agentreaper/engine/monitor"
)

func TestAnUpgradedTmuxIsFoundWithALoginItemsPath(t *testing.T) {
	home := t.TempDir()
	t.Setenv("HOME", home)
	t.Setenv("PATH", t.TempDir())
	tmux := filepath.Join(home, ".nix-profile/bin/tmux")
	if err := errors.Join(os.MkdirAll(filepath.Dir(tmux), 0o700), os.WriteFile(tmux, []byte("#!/bin/sh\necho \"$@\""), 0o700)); err != nil {
		t.Fatal(err)
	}
	got, err := Tmux(monitor.Pane{Socket: "socket", Program: home + "/Cellar/tmux/3.4/bin/tmux"}, "list-clients")
	if got != "-u -S socket list-clients" || err != nil {
		t.Errorf("got %q, %v", got, err)
	}
}
