// Package hook is the working half of the Claude Code plugin. The hook itself only starts a detached copy of this
// program, which waits for the run to end, or drains a conversation that was cleared.
package hook

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"syscall"

	"agentreaper/engine/proc"
	"agentreaper/engine/scan"
	"agentreaper/engine/verdict"
)

// Command is the subcommand of reap that calls Run.
const Command = "claude-hook"

// The first arguments of the detached copies. The agent's PID and start follow, and for a clear its session.
const watchRole, clearRole = "watch", "clear"

// Drain stops what an intent covers. by says who asked, for the history.
type Drain func(intent verdict.Intent, by string) error

// Run handles the event on input if there are no args, and otherwise plays the detached copy that they describe.
func Run(args []string, input io.Reader, drain Drain) error {
	if len(args) == 0 {
		return handle(input)
	}
	var agent proc.ID
	if len(args) >= 3 {
		if _, err := fmt.Sscan(args[1]+" "+args[2], &agent.PID, &agent.Start); err != nil {
			return fmt.Errorf("read the agent's identity: %w", err)
		}
	}
	switch {
	case len(args) == 3 && args[0] == watchRole:
		return watchAgent(agent, os.Stdin, drain)
	case len(args) == 4 && args[0] == clearRole && isSession(args[3]):
		return drain(verdict.Intent{Purpose: verdict.DrainCleared, Owner: agent, Runs: args[3:]}, by)
	default:
		return errors.New("this command is for the Claude Code plugin, which passes it an event and no arguments")
	}
}

// event is what is used of a hook's input.
type event struct {
	Name    string `json:"hook_event_name"`
	Session string `json:"session_id"`
	Reason  string `json:"reason"`
}

func readEvent(input io.Reader) (event, error) {
	const limit = 1 << 20
	var e event
	if err := json.NewDecoder(io.LimitReader(input, limit)).Decode(&e); err != nil {
		return event{}, fmt.Errorf("read the event: %w", err)
	}
	if !isSession(e.Session) {
		return event{}, errors.New("the event names no session")
	}
	return e, nil
}

// isSession accepts what could be a session's id. Anything else might match the path of a stranger's output.
func isSession(text string) bool {
	const shortest, longest = 16, 64
	return len(text) >= shortest && len(text) <= longest && text[0] != '-' && strings.Trim(text, "0123456789abcdefABCDEF-") == ""
}

func handle(input io.Reader) error {
	e, err := readEvent(input)
	if err != nil {
		return err
	}
	agent, err := caller()
	switch {
	case err != nil:
		return err
	case e.Name == "SessionStart":
		return enlist(agent, e.Session)
	case e.Name == "SessionEnd" && e.Reason == "clear":
		return detach(nil, clearRole, agent, e.Session)
	default:
		return nil // the watcher sees every other end for itself
	}
}

// caller returns the Claude Code that ran the hook. Its variable is believed only if it names an ancestor.
func caller() (proc.ID, error) {
	const deepest = 16
	named, _ := strconv.Atoi(os.Getenv("CLAUDE_PID"))
	for pid, depth := os.Getppid(), 0; pid > 1 && depth < deepest; depth++ {
		p, err := scan.Lookup(pid)
		if err != nil {
			return proc.ID{}, err
		}
		if pid == named {
			return p.ID, nil
		}
		pid = p.Parent
	}
	return proc.ID{}, errors.New("CLAUDE_PID names no process above this one")
}

// detach starts a copy of this program that shares no session, folder or descriptor with Claude Code.
func detach(input *os.File, role string, agent proc.ID, more ...string) error {
	program, err := os.Executable()
	if err != nil {
		return err
	}
	if err := withholdDescriptors(); err != nil {
		return err
	}
	cmd := exec.Command(program, append([]string{Command, role, strconv.Itoa(agent.PID), strconv.FormatUint(agent.Start, 10)}, more...)...)
	if cmd.Dir, cmd.SysProcAttr = "/", (&syscall.SysProcAttr{Setsid: true}); input != nil {
		cmd.Stdin = input
	}
	return cmd.Start()
}

// withholdDescriptors keeps from a child whatever was passed to the hook beyond its stdio.
func withholdDescriptors() error {
	folder, err := os.Open("/dev/fd")
	if err != nil {
		return err
	}
	defer folder.Close()
	names, err := folder.Readdirnames(0)
	for _, name := range names {
		if fd, _ := strconv.Atoi(name); fd > syscall.Stderr {
			syscall.CloseOnExec(fd)
		}
	}
	return err
}
