package login

import (
	"bytes"
	"fmt"
	"io"
	"log"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"agentreaper/engine/config"
	"agentreaper/engine/files"
)

// TestMain turns the test binary into a stand-in for the app, which writes what happens to it on stderr.
func TestMain(m *testing.M) {
	ending, paths := os.Getenv("PRETEND_ENDING"), config.Paths{Data: os.Getenv("PRETEND_DATA")}
	if ending == "" {
		os.Exit(m.Run())
	}
	self, _ := os.Executable()
	if slices.Contains(os.Args, CrashedFlag) {
		report, _ := io.ReadAll(os.Stdin)
		fmt.Fprintf(os.Stderr, "reported %.7s, with a trace: %v\n", report, bytes.Contains(report, []byte("goroutine")))
		if err := Restart(paths, self); err != nil {
			fmt.Fprintln(os.Stderr, err)
		}
		os.Exit(0)
	}
	cancel, err := WatchForCrash(self)
	log.Println("started", err)
	switch ending {
	case "panic while quitting":
		cancel()
		panic("late")
	case "panic":
		panic("--password hunter2")
	case "abort":
		_ = syscall.Kill(os.Getpid(), syscall.SIGABRT)
	case "kill":
		_ = syscall.Kill(os.Getpid(), syscall.SIGKILL)
	default:
		os.Exit(0)
	}
	time.Sleep(time.Minute)
}

func TestTheAppComesBackOnlyAfterACrashAndNotForEver(t *testing.T) {
	self, err := os.Executable()
	must(t, err)
	for _, c := range []struct {
		ending, unit    string
		starts, reports int
	}{
		{"panic", "", 4, 4}, {"abort", "", 4, 4}, {"panic", "1", 1, 1}, {"quit", "", 1, 0}, {"kill", "", 1, 0}, {"panic while quitting", "", 1, 0},
	} {
		app := exec.Command(self)
		app.Env = []string{"PRETEND_ENDING=" + c.ending, "PRETEND_DATA=" + t.TempDir(), unitVariable + "=" + c.unit}
		output, _ := app.CombinedOutput() // it returns when the last process that shares the output has ended
		printed := string(output)
		if strings.Count(printed, "started <nil>") != c.starts || strings.Count(printed, "with a trace: true") != c.reports ||
			strings.Contains(printed, "crashed 4 times in 10 minutes") != (c.starts > 1) || strings.Contains(printed, "hunter2") {
			t.Errorf("%+v:\n%s", c, printed)
		}
	}
}

func TestABundleIsOpenedAgainOnceOldCrashesHaveAged(t *testing.T) {
	t.Setenv(unitVariable, "")
	paths, began := config.Paths{Data: t.TempDir()}, time.Now()
	for _, minute := range []int{0, 1, 2, 3, 11} {
		ran, want := "", "open -n -g /A/Agent Reaper.app"
		err := restart(paths, "/A/Agent Reaper.app/Contents/MacOS/agent-reaper", func(program string, args ...string) (string, error) {
			ran = program + " " + strings.Join(args, " ")
			return "", nil
		}, began.Add(time.Duration(minute)*time.Minute))
		if minute == 3 {
			want = ""
		}
		if ran != want || (err != nil) != (want == "") {
			t.Errorf("at minute %d it ran %q: %v", minute, ran, err)
		}
	}
}

func TestARestartWaitsUntilTheCrashedAppHasGone(t *testing.T) {
	t.Setenv(unitVariable, "")
	paths := config.Paths{Data: t.TempDir()}
	unlock, err := files.Lock(paths.AppLock(), 0)
	must(t, err)
	time.AfterFunc(100*time.Millisecond, unlock)
	must(t, restart(paths, "/A.app/Contents/MacOS/agent-reaper", func(string, ...string) (string, error) {
		_, err := files.Lock(paths.AppLock(), 0)
		return "", err
	}, time.Now()))
}
