package login

import (
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"agentreaper/engine/config"
	"agentreaper/engine/files"
)

// CrashedFlag is the app's one argument when it is run to report a crash, which it reads from stdin.
const CrashedFlag = "--crashed"

// The app is started again at most maxRestarts times within restartWindow.
const maxRestarts, restartWindow = 3, 10 * time.Minute

// WatchForCrash arranges that if this program crashes, executable is run with CrashedFlag. Call cancel when it begins to
// quit. Being killed is no crash: Force Quit and `kill -9` must stop a program that stops others. From here on, only
// the log package reaches stderr.
func WatchForCrash(executable string) (cancel func(), err error) {
	// A shell that waits on a pipe uses no CPU and little memory. If the app ends without a report, so does the shell.
	watcher := exec.Command("/bin/sh", "-c",
		`IFS= read -r first || exit; { printf '%s\n' "$first"; command -p cat; } | "$0" `+CrashedFlag, executable)
	reports, crashOutput, err := os.Pipe()
	if err != nil {
		return func() {}, err
	}
	defer reports.Close()
	defer crashOutput.Close() // the runtime keeps a copy
	watcher.Stdin = reports
	if err = startDetached(watcher); err == nil {
		err = debug.SetCrashOutput(crashOutput, debug.CrashOptions{})
	}
	if err == nil {
		err = leaveStderrToLog()
	}
	return func() { _ = debug.SetCrashOutput(nil, debug.CrashOptions{}) }, err
}

// leaveStderrToLog gives stderr to the log package alone. The runtime prints a crash there too, with any secret unmasked.
func leaveStderrToLog() error {
	null, err := os.OpenFile(os.DevNull, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	defer null.Close()
	stderr, err := unix.FcntlInt(uintptr(unix.Stderr), unix.F_DUPFD_CLOEXEC, 0)
	if err != nil {
		return err
	}
	log.SetOutput(os.NewFile(uintptr(stderr), "stderr"))
	return unix.Dup2(int(null.Fd()), unix.Stderr)
}

// Restart starts the app after a crash, unless systemd will, or it keeps crashing.
func Restart(paths config.Paths, executable string) error {
	return restart(paths, executable, Run, time.Now())
}

func restart(paths config.Paths, executable string, run Runner, now time.Time) error {
	if os.Getenv(unitVariable) != "" {
		return nil
	}
	if err := countRestart(paths, now); err != nil {
		return fmt.Errorf("the app was not started again: %w", err)
	}
	// The report ends a moment before the crashed app does, and a new one would take it for an app that is running.
	unlock, err := files.Lock(paths.AppLock(), 5*time.Second)
	if err != nil {
		return fmt.Errorf("the app was not started again: %w", err)
	}
	unlock()
	// Launch Services gives the app its bundle's identity, on which notifications and the Login Item depend.
	if bundle, _, inBundle := strings.Cut(executable, ".app/Contents/MacOS/"); inBundle {
		_, err := run("open", "-n", "-g", bundle+".app")
		return err
	}
	return startDetached(exec.Command(executable))
}

// RestartsFile holds the times of the latest restarts.
func RestartsFile(paths config.Paths) string { return filepath.Join(paths.Data, "restarts.json") }

// countRestart fails if there have been too many, or if this one cannot be counted, since that could be a loop too.
func countRestart(paths config.Paths, now time.Time) error {
	var times []time.Time
	if stored, err := os.ReadFile(RestartsFile(paths)); err == nil {
		_ = json.Unmarshal(stored, &times) // a damaged list begins again
	}
	times = slices.DeleteFunc(times, func(at time.Time) bool { return now.Sub(at).Abs() > restartWindow })
	if len(times) >= maxRestarts {
		return fmt.Errorf("it has crashed %d times in %.0f minutes", len(times)+1, restartWindow.Minutes())
	}
	encoded, err := json.Marshal(append(times, now))
	return errors.Join(err, os.MkdirAll(paths.Data, 0o700), files.Replace(RestartsFile(paths), encoded))
}

// startDetached gives the program a session of its own, because launchd ends the process group of a job that has died.
func startDetached(cmd *exec.Cmd) error {
	cmd.Dir, cmd.Stderr, cmd.SysProcAttr = "/", os.Stderr, &syscall.SysProcAttr{Setsid: true}
	if err := cmd.Start(); err != nil {
		return err
	}
	return cmd.Process.Release()
}
