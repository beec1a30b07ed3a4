package bundle

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// A clone may be in a folder that iCloud syncs, where codesign fails, and macOS may open a bundle that is left in it.
func TestMakeInstallOnAMacLeavesNoBundleBehind(t *testing.T) {
	clone, temporary := t.TempDir(), t.TempDir()
	// The stand-in for scripts/package makes a bundle whose reap only says where it is.
	const assemble = `mkdir -p "$3/Agent Reaper.app/Contents/MacOS" && cd "$3/Agent Reaper.app/Contents/MacOS" &&
printf '#!/bin/sh\necho "ran $0 $*"' >reap && chmod +x reap`
	if err := errors.Join(
		copyFile("../Makefile", clone+"/Makefile", 0o644), writeFile(clone+"/scripts/darwinkit-flag", nil, 0o644),
		writeFile(clone+"/assemble", []byte(assemble), 0o644), os.MkdirAll(filepath.Join(clone, "build", AppName), 0o755),
	); err != nil {
		t.Fatal(err)
	}
	cmd := exec.Command("make", "-o", "build", "install", "OS=darwin", "PACKAGE=sh assemble", "INSTALLFLAGS=--yes")
	cmd.Dir, cmd.Env = clone, append(os.Environ(), "TMPDIR="+temporary, "MAKEFLAGS=")
	output, err := cmd.CombinedOutput()
	if err != nil || !strings.Contains(string(output), "ran "+temporary) || !strings.Contains(string(output), "/reap install --yes") {
		t.Errorf("%v: %s", err, output)
	}
	for _, folder := range []string{temporary, clone + "/build"} {
		if left, _ := os.ReadDir(folder); len(left) > 0 {
			t.Errorf("%s holds %v", folder, left)
		}
	}
}
