package watch_test

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"agentreaper/engine/proc"
	"agentreaper/engine/scan"
	"agentreaper/engine/watch"
)

func must(t *testing.T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

func await[T any](t *testing.T, events <-chan T) (event T) {
	t.Helper()
	select {
	case event = <-events:
	case <-time.After(30 * time.Second):
		t.Fatal("no event came")
	}
	return event
}

func expectSilence[T any](t *testing.T, events <-chan T) {
	t.Helper()
	select {
	case event := <-events:
		t.Fatalf("an event came with no cause: %v", event)
	case <-time.After(50 * time.Millisecond):
	}
}

func sleeper(t *testing.T) (*exec.Cmd, proc.ID) {
	t.Helper()
	cmd := exec.Command("sleep", "600")
	must(t, cmd.Start())
	t.Cleanup(func() { _, _ = cmd.Process.Kill(), cmd.Wait() })
	p, err := scan.Lookup(cmd.Process.Pid)
	must(t, err)
	return cmd, p.ID
}

func exit(ctx context.Context, t *testing.T, id proc.ID) <-chan struct{} {
	t.Helper()
	ended, err := watch.Exit(ctx, id)
	must(t, err)
	return ended
}

func TestExitWaitsForThatVeryProcess(t *testing.T) {
	cmd, id := sleeper(t)
	ended := exit(t.Context(), t, id)
	await(t, exit(t.Context(), t, proc.ID{PID: id.PID, Start: id.Start - 1}))
	expectSilence(t, ended)

	must(t, cmd.Process.Kill())
	await(t, ended)
	await(t, exit(t.Context(), t, id)) // a zombie
	_ = cmd.Wait()
	await(t, exit(t.Context(), t, id))
}

func TestACancelledWatchIsNoExit(t *testing.T) {
	_, id := sleeper(t)
	ctx, cancel := context.WithCancel(t.Context())
	ended := exit(ctx, t, id)
	cancel()
	expectSilence(t, ended)
}

func TestChangesTickForEachKindOfChange(t *testing.T) {
	for name, change := range map[string]func(file string) error{
		"created": func(file string) error { return os.WriteFile(file+".new", nil, 0o600) },
		"written": func(file string) error { return os.WriteFile(file, []byte("x"), 0o600) },
		"renamed": func(file string) error { return os.Rename(file, file+".old") },
		"removed": os.Remove,
	} {
		t.Run(name, func(t *testing.T) {
			folder := t.TempDir()
			file := filepath.Join(folder, "file")
			must(t, os.WriteFile(file, nil, 0o600), syscall.Mkfifo(filepath.Join(folder, "fifo"), 0o600))
			ticks, err := watch.Changes(t.Context(), t.TempDir(), folder)
			must(t, err)
			_, err = os.ReadFile(file)
			must(t, err)
			expectSilence(t, ticks)
			must(t, change(file))
			await(t, ticks)
		})
	}
}

func TestRemovalFollowsTheWholeWayToAPath(t *testing.T) {
	for name, remove := range map[string]func() error{
		"deleted while open":  func() error { return os.Remove("a/b/file") },
		"moved":               func() error { return os.Rename("a/b/file", "a/b/other") },
		"replaced":            func() error { return os.Rename("a/b/spare", "a/b/file") },
		"grandparent moved":   func() error { return os.Rename("a", "z") },
		"link on the way cut": func() error { return os.Remove("link") },
	} {
		t.Run(name, func(t *testing.T) {
			t.Chdir(t.TempDir())
			must(t, os.MkdirAll("a/b", 0o700), os.Symlink("a/b", "link"), os.WriteFile("a/b/spare", nil, 0o600))
			file, err := os.Create("a/b/file")
			must(t, err)
			defer file.Close()
			removed, err := watch.Removal(t.Context(), t.TempDir(), "link/file")
			must(t, err)
			_, err = file.WriteString("written, not removed")
			must(t, err, os.Mkdir("a/b/sibling", 0o700), os.Remove("a/b/sibling"))
			expectSilence(t, removed)
			must(t, remove())
			if path := await(t, removed); path != "link/file" {
				t.Errorf("named %q", path)
			}
		})
	}
}

func TestAMissingPathIsNamed(t *testing.T) {
	missing := filepath.Join(t.TempDir(), "missing")
	_, changes := watch.Changes(t.Context(), missing)
	_, removal := watch.Removal(t.Context(), missing)
	for _, err := range []error{changes, removal} {
		if !errors.Is(err, fs.ErrNotExist) || !strings.Contains(err.Error(), missing) {
			t.Errorf("got %v", err)
		}
	}
}
