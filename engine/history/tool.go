package history

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"agentreaper/engine/proc"
	"agentreaper/engine/scan"
	"agentreaper/engine/stop"
)

var errFileLimit = errors.New("the limit on file size was reached")

// confine keeps a tool's files private and bounded, and its own core out of the way. The size is in blocks of 512
// bytes, or of 1024 in some shells, so the caller checks it too.
const confine = `umask 077; ulimit -c 0; ulimit -f %d; exec "$@"`

// runTool runs a program that attaches to target, and returns what it printed, even if it failed. However the tool
// ends, a target that was running is left running.
func runTool(ctx context.Context, target proc.ID, tool string, args ...string) (out, complaints string, _ error) {
	if ctx.Err() != nil {
		return "", "", errTime
	}
	before, err := scan.Lookup(target.PID)
	if err != nil || before.ID != target {
		return "", "", errEnded
	}
	var stdout, stderr head
	cmd := exec.CommandContext(ctx, "/bin/sh", append([]string{"-c", fmt.Sprintf(confine, maxCoreBytes/512), "sh", tool}, args...)...)
	// With nothing inherited, no variable sends a debugger to a symbol server.
	cmd.Env, cmd.Dir = []string{"LC_ALL=C", "PATH=/usr/bin:/bin"}, "/"
	cmd.Stdout, cmd.Stderr, cmd.WaitDelay = &stdout, &stderr, 50*time.Millisecond
	// Ctrl-C and Ctrl-Z at the terminal must not catch the tool while it holds the target.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	err = cmd.Run()
	// The kernel detaches a tracer that has died, but does not take back the stop that attaching sent.
	if err != nil && !before.Stopped {
		_ = stop.Signal(target, syscall.SIGCONT) // it fails only if the target has gone
	}
	switch {
	case err == nil:
	case ctx.Err() != nil:
		err = errTime
	case cmd.ProcessState != nil && cmd.ProcessState.Sys().(syscall.WaitStatus).Signal() == syscall.SIGXFSZ:
		err = errFileLimit
	default:
		err = toolError(tool, stderr.String(), err)
	}
	return stdout.String(), stderr.String(), err
}

// toolError gives the tool's own explanation: the first line that is not a mere warning.
func toolError(tool, complaints string, otherwise error) error {
	name := filepath.Base(tool)
	if strings.Contains(complaints, "Operation not permitted") {
		return fmt.Errorf("the system does not let %s attach to it", name)
	}
	for line := range strings.Lines(complaints) {
		line = strings.Trim(line, " .\n")
		if line != "" && !strings.HasPrefix(line, "warning:") {
			return fmt.Errorf("%s failed: %s", name, line)
		}
	}
	return fmt.Errorf("%s failed: %w", name, otherwise)
}

// head keeps the start of what is written to it: more than fits in a dump, so that a cut is noticed.
type head struct{ kept []byte }

func (h *head) Write(data []byte) (int, error) {
	h.kept = append(h.kept, data[:min(len(data), 2*maxStackBytes-len(h.kept))]...)
	return len(data), nil
}

func (h *head) String() string { return string(h.kept) }
