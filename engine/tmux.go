package engine

import (
	"context"
	"fmt"
	"os/exec"
	"strings"
	"time"

	"agentreaper/engine/files"
	"agentreaper/engine/monitor"
)

// tmuxPatience is how long a tmux server, which may be suspended, is waited for.
const tmuxPatience = 2 * time.Second

// Tmux runs a command on the server of a pane, and returns what it prints.
func Tmux(pane monitor.Pane, args ...string) (string, error) {
	ctx, cancel := context.WithTimeout(context.Background(), tmuxPatience)
	defer cancel()
	// The server's own file has gone if tmux was upgraded under it.
	program := files.Program("tmux", pane.Program)
	// Without -u, tmux replaces all but ASCII for a program that has no locale, as one started at login has not.
	cmd := exec.CommandContext(ctx, program, append([]string{"-u", "-S", pane.Socket}, args...)...)
	cmd.WaitDelay = tmuxPatience // the client hands its output to the server, which may never close it
	output, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("tmux %s: %w", args[0], err)
	}
	return strings.TrimSpace(string(output)), nil
}
