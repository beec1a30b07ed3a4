// Package desktop hands things to the user's other programs: the browser, the clipboard and a terminal.
package desktop

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"

	"agentreaper/engine/typed"
)

// ReapBeside is the `reap` that belongs to the app at a path.
func ReapBeside(app string) string {
	if beside, err := exec.LookPath(filepath.Join(filepath.Dir(app), "reap")); err == nil {
		return beside
	}
	return "reap"
}

// restartLine is the shell's line that runs a reaped job again. It names only the record, so that `reap restart` shows
// and checks the command as it does when it is typed.
func restartLine(reap string, record int64) string {
	return typed.Join([]string{reap, "restart", "--id", strconv.FormatInt(record, 10)})
}

// Launch starts a program that outlives this one. It waits a moment, to report one that fails at once.
func Launch(args ...string) error {
	cmd := exec.Command(args[0], args[1:]...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	ended := make(chan error, 1)
	go func() { ended <- cmd.Run() }()
	select {
	case err := <-ended:
		if err != nil {
			return fmt.Errorf("%s failed: %w", args[0], err)
		}
	case <-time.After(time.Second):
	}
	return nil
}

// feed runs a program with text as its input, and with further variables.
func feed(text string, args []string, variables ...string) error {
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
	defer cancel()
	cmd := exec.CommandContext(ctx, args[0], args[1:]...)
	// X11's clipboard programs leave a child that holds the text, and it must outlive this terminal.
	cmd.Stdin, cmd.Env, cmd.SysProcAttr = strings.NewReader(text), append(os.Environ(), variables...), &syscall.SysProcAttr{Setsid: true}
	if err := cmd.Run(); err != nil {
		return fmt.Errorf("%s failed: %w", args[0], err)
	}
	return nil
}
