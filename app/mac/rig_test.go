//go:build gnustep

package mac

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/progrium/darwinkit/macos/appkit"
	"github.com/progrium/darwinkit/objc"
)

// timeout bounds every wait. An exception opens a panel that nobody will close.
const timeout = 30 * time.Second

func init() { runtime.LockOSThread() }

// TestMain gives AppKit the main thread, as systray does.
func TestMain(m *testing.M) {
	if !strings.Contains(os.Getenv("XAUTHORITY"), "xvfb-run") {
		fmt.Fprintln(os.Stderr, "These tests click and type, so they run only under xvfb-run: see docs/dev/macos-back-end.md.")
		os.Exit(1)
	}
	objc.WithAutoreleasePool(func() {
		doubles("reset")
		app := appkit.Application_SharedApplication()
		onMainThread(func() { go func() { os.Exit(m.Run()) }() })
		app.Run()
	})
}

// onScreen returns what read finds on the main thread, after all that is queued there.
func onScreen[T any](t *testing.T, read func() T) (result T) {
	t.Helper()
	results := make(chan T, 1)
	onMainThread(func() { results <- read() })
	select {
	case result = <-results:
	case <-time.After(timeout):
		t.Fatal("the main thread is stuck")
	}
	return result
}

func inAppKit(t *testing.T, work func()) {
	t.Helper()
	onScreen(t, func() bool { work(); return true })
}

// expect waits until read, on the main thread, gives what prints as want does.
func expect[T any](t *testing.T, what string, want T, read func() T) {
	t.Helper()
	for deadline := time.Now().Add(timeout); ; time.Sleep(20 * time.Millisecond) {
		got := onScreen(t, read)
		if fmt.Sprint(got) == fmt.Sprint(want) {
			return
		}
		if time.Now().After(deadline) {
			screenshot(t, "failed")
			t.Fatalf("%s: got %v, want %v", what, got, want)
		}
	}
}

func yes(receiver objc.Handle, selector string) bool {
	return objc.Call[int](receiver, objc.Sel(selector))&0xff != 0
}

func run(t *testing.T, program string, args ...string) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), timeout)
	defer cancel()
	if output, err := exec.CommandContext(ctx, program, args...).CombinedOutput(); err != nil {
		t.Fatalf("%s %q: %v\n%s", program, args, err, output)
	}
}

// screenshot saves the screen with ImageMagick, if SCREENSHOTS names a folder.
func screenshot(t *testing.T, name string) {
	t.Helper()
	if folder := os.Getenv("SCREENSHOTS"); folder != "" {
		time.Sleep(500 * time.Millisecond)
		run(t, "import", "-window", "root", filepath.Join(folder, name+".png"))
	}
}

// doubles sends a message to the class that drives the test doubles, in scripts/gnustep/shim/doubles.m.
func doubles(selector string, args ...any) {
	objc.WithAutoreleasePool(func() { objc.Call[objc.Void](objc.GetClass("Doubles"), objc.Sel(selector), args...) })
}

// pretend resets the doubles, and gives them these facts.
func pretend(t *testing.T, facts map[string]int) {
	t.Helper()
	t.Cleanup(func() { doubles("reset") })
	for name, value := range facts {
		doubles("set:to:", name, value)
	}
}

type shownAction struct {
	ID, Title string
	Options   int
}

type shownNotice struct {
	Title, Body, Category string
	Level                 int
	Sound                 string
}

// record is what the doubles have been told.
type record struct {
	Asked, AskedFor, Presented, Completed int
	Service, SettingsOpened, Activity     int
	Categories                            map[string][]shownAction
	Delivered                             map[string]shownNotice
}

func recorded() (r record) {
	objc.WithAutoreleasePool(func() {
		if err := json.Unmarshal([]byte(objc.Call[string](objc.GetClass("Doubles"), objc.Sel("json"))), &r); err != nil {
			panic(err)
		}
	})
	return r
}
