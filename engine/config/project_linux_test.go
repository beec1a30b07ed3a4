package config

import (
	"os"
	"path/filepath"
	"testing"

	"golang.org/x/sys/unix"
)

// On a Mac, listing ~/Documents asks the user for consent.
func TestLoadingListsNoFolderAboveAProject(t *testing.T) {
	paths := scratch(t, "[[whitelist]]\nproject = '~/Documents/blog'\n")
	documents := filepath.Join(paths.Home, "Documents")
	// A second name in the other case is as near as Linux comes to a Mac's volume. Only a file can have one.
	write(t, filepath.Join(documents, "blog"), "")
	must(t, os.Link(filepath.Join(documents, "blog"), filepath.Join(documents, "BLOG")))
	events, err := unix.InotifyInit1(unix.IN_NONBLOCK | unix.IN_CLOEXEC)
	must(t, err)
	defer unix.Close(events)
	_, err = unix.InotifyAddWatch(events, documents, unix.IN_OPEN)
	must(t, err)

	if got := load(t, paths).Whitelist; len(got) != 1 {
		t.Fatalf("%+v", got)
	}
	if size, _ := unix.Read(events, make([]byte, 4096)); size > 0 {
		t.Error("Documents was opened")
	}
}
