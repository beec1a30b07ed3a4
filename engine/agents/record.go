package agents

import "time"

// Status is what an agent's own record says that it is doing.
type Status string

// The statuses that Claude Code records.
const (
	Busy    Status = "busy"
	Idle    Status = "idle"
	InShell Status = "shell"   // at the prompt, with a background command running
	Waiting Status = "waiting" // for an answer from the user
)

// Record is what a live agent says of itself, checked against its identity. It holds nothing of a conversation.
type Record struct {
	// Runs are the sessions or threads whose work it owns: its own, and those that it has taken over.
	Runs []string
	// ListsAllRuns says that a run that is not listed has ended. An agent that only lists its latest cannot say so.
	ListsAllRuns bool
	Job          string

	Name       string
	Status     Status // empty if the agent records none
	WaitingFor string
	Changed    time.Time // when Status was set
	Pane       string    // its tmux pane
}
