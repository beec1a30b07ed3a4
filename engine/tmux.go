package engine

import (
	"time"

	"agentreaper/engine/files"
	"agentreaper/engine/monitor"
)

// tmuxPatience is how long a tmux server, which may be suspended, is waited for.
const tmuxPatience = 2 * time.Second

// Tmux runs a command on the server of a pane, and returns what it prints.
func Tmux(pane monitor.Pane, args ...string) (string, error) {
	// The server's own file has gone if tmux was upgraded under it.
	program := files.Program("tmux", pane.Program)
	// Without -u, tmux replaces all but ASCII for a program that has no locale, as one started at login has not.
	return files.Run(tmuxPatience, nil, append([]string{program, "-u", "-S", pane.Socket}, args...)...)
}
