package files

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
	"time"
)

func TestALockHasOneHolder(t *testing.T) {
	for _, path := range []string{t.TempDir(), filepath.Join(t.TempDir(), "new folder", "new.lock")} {
		unlock, err := Lock(path, 0)
		if err != nil {
			t.Fatal(err)
		}
		if _, err := Lock(path, 5*time.Millisecond); !errors.Is(err, ErrHeld) {
			t.Errorf("a second lock on %s: %v", path, err)
		}
		time.AfterFunc(5*time.Millisecond, unlock)
		next, err := Lock(path, time.Minute)
		if err != nil {
			t.Fatalf("after the holder let go: %v", err)
		}
		next()
	}
}

func TestReplaceKeepsALinkAndLeavesNoDraft(t *testing.T) {
	folder := t.TempDir()
	target, link := filepath.Join(folder, "target"), filepath.Join(folder, "link")
	if err := errors.Join(Replace(target, []byte("old")), os.Symlink(target, link), Replace(link, []byte("new"))); err != nil {
		t.Fatal(err)
	}
	content, _ := os.ReadFile(target)
	entries, _ := os.ReadDir(folder)
	info, _ := os.Stat(target)
	if string(content) != "new" || len(entries) != 2 || info.Mode() != 0o600 {
		t.Errorf("content %q, entries %v, mode %v", content, entries, info.Mode())
	}
}
