package hook

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"syscall"
	"time"

	"agentreaper/engine/agents"
	"agentreaper/engine/proc"
	"agentreaper/engine/report"
	"agentreaper/engine/verdict"
)

// The roles of the detached copies. In their arguments the agent's PID and start follow, and for a drain its session.
const (
	watchRole   = "watch"   // waits for the agent to end, and drains it
	clearRole   = "clear"   // drains a conversation that was cleared
	endRole     = "end"     // drains a session that a daemon has ended
	lineageRole = "lineage" // records what the agents have started
	refusalRole = "refusal" // puts the refusal on its stdin in the history
)

const (
	// lineageWait lets what a command has started get going, and gathers a burst of events into one scan.
	lineageWait = 500 * time.Millisecond
	// unloadWait lets a daemon let go of a session, which it does only once the session's last hook has returned.
	unloadWait = 2 * time.Second
)

// RunDetached does the work of the detached copy that args describe.
func (h Hook) RunDetached(args []string) error {
	errUsage := errors.New("this command is for agents' hooks, which give it an event and no more arguments")
	var agent proc.ID
	if len(args) < 3 {
		return errUsage
	}
	if _, err := fmt.Sscan(args[1]+" "+args[2], &agent.PID, &agent.Start); err != nil {
		return fmt.Errorf("read the agent's identity: %w", err)
	}
	role, runs := args[0], args[3:]
	namesSession := len(runs) == 1 && agents.IsSession(runs[0])
	switch {
	case role == watchRole:
		return h.watch(agent, os.Stdin)
	case role == clearRole && namesSession:
		return h.drain(verdict.Intent{Purpose: verdict.DrainCleared, Owner: agent, Runs: runs})
	case role == endRole && namesSession:
		time.Sleep(unloadWait)
		// The daemon is not named as the owner, since that would cover its other sessions too.
		return h.drain(verdict.Intent{Purpose: verdict.Drain, Runs: runs})
	case role == lineageRole:
		time.Sleep(lineageWait)
		// From here on, an event may be too late for this scan, and has to start another.
		return errors.Join(syscall.Flock(syscall.Stdin, syscall.LOCK_UN), h.Engine.RecordLineage())
	case role == refusalRole:
		var refusal report.Refusal
		if err := json.NewDecoder(os.Stdin).Decode(&refusal); err != nil {
			return err
		}
		return h.Engine.NoteRefusal(refusal)
	default:
		return errUsage
	}
}

func (h Hook) drain(intent verdict.Intent) error {
	_, err := h.Engine.Stop(intent, h.Agent.Title+" plugin")
	return err
}

// askForLineage starts a copy that records it, unless one is about to.
func (h Hook) askForLineage(agent proc.ID) error {
	turn, err := os.OpenFile(filepath.Join(h.Paths.Data, "lineage.lock"), os.O_RDONLY|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	defer turn.Close()
	if isHeld(turn) {
		return nil
	}
	return h.detach(turn, lineageRole, agent)
}

// askForRecord starts a copy that writes a refusal to the store, which may be busy.
func (h Hook) askForRecord(agent proc.ID, refusal report.Refusal) error {
	input, feed, err := os.Pipe()
	if err != nil {
		return err
	}
	defer input.Close()
	defer feed.Close()
	if err := h.detach(input, refusalRole, agent); err != nil {
		return err
	}
	return json.NewEncoder(feed).Encode(refusal)
}

// isHeld reports whether another process has the lock on a file, and takes it if not.
func isHeld(file *os.File) bool {
	return errors.Is(syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB), syscall.EWOULDBLOCK)
}

// detach starts a copy of this program that shares no session, folder or descriptor with the agent.
func (h Hook) detach(input *os.File, role string, agent proc.ID, more ...string) error {
	program, err := os.Executable()
	if err != nil {
		return err
	}
	if err := withholdDescriptors(); err != nil {
		return err
	}
	args := []string{agents.HookCommand, h.Agent.Type, role, strconv.Itoa(agent.PID), strconv.FormatUint(agent.Start, 10)}
	cmd := exec.Command(program, append(args, more...)...)
	cmd.Dir, cmd.SysProcAttr = "/", &syscall.SysProcAttr{Setsid: true}
	if input != nil {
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
