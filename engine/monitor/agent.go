// Package monitor finds the agents in a snapshot, tells what each is doing, and keeps the list of them. It is pure: all
// that it learns of the machine comes through System.
package monitor

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"agentreaper/engine/job"
	"agentreaper/engine/proc"
)

// State is what an agent is doing. The values are public: they appear in JSON output.
type State string

// The states.
const (
	NeedsYou State = "needs-you" // at a permission prompt or a question
	Idle     State = "idle"
	Working  State = "working"
	Done     State = "done"
)

// States lists the states in the order in which agents are listed.
func States() []State { return []State{NeedsYou, Idle, Working, Done} }

// ParseState reads a state as a person types it. "running" is wooster's word for working.
func ParseState(text string) (State, error) {
	state := State(strings.NewReplacer("_", "-", " ", "-").Replace(strings.ToLower(strings.TrimSpace(text))))
	if state == "running" {
		return Working, nil
	}
	if !slices.Contains(States(), state) {
		return "", fmt.Errorf("%q is no state: use working, idle, needs-you or done", text)
	}
	return state, nil
}

// System is how a monitor learns of the machine.
type System interface {
	// Read fills in details of a snapshot.
	Read(*proc.Snapshot, []proc.Need)
	Alive(proc.ID) bool
	// TerminalPath is where a terminal is found under /dev, or empty.
	TerminalPath(proc.Device) string
	// Activity reads a process, and the terminal with that number unless it is zero. It fails if the process has ended.
	Activity(id proc.ID, terminal proc.Device) (proc.Activity, error)
	// Title is the title of a tmux pane, or empty. It starts a program.
	Title(Pane) string
}

// Pane is a pane of a tmux server.
type Pane struct {
	ID      string // such as %3; empty outside tmux
	Socket  string
	Program string // the server's own executable, which is sure to speak its protocol
}

// Agent is one row of the list.
type Agent struct {
	Entry
	// Seen is nil for one that has ended, or that was added by hand.
	Seen *Running
	// Place is where it works, and Window its tmux "session:window". Both are empty until the engine has been asked.
	Place  job.Place
	Window string
}

// LongestWaiting returns the running agent that has been in a state for longest, or nil.
func LongestWaiting(agents []Agent, state State) (longest *Agent) {
	for i := range agents {
		if a := &agents[i]; a.State == state && a.Seen != nil && (longest == nil || a.Since.Before(longest.Since)) {
			longest = a
		}
	}
	return longest
}

// Count is how many agents are in each state but done.
type Count struct {
	NeedsYou int `json:"needs_you"`
	Idle     int `json:"idle"`
	Working  int `json:"working"`
}

// Tally counts agents by state.
func Tally(agents []Agent) (count Count) {
	for i := range agents {
		switch agents[i].State {
		case NeedsYou:
			count.NeedsYou++
		case Idle:
			count.Idle++
		case Working:
			count.Working++
		}
	}
	return count
}

// inOrder puts those who wait for the user first. Within a state rows stay put, except that the latest to finish leads.
func inOrder(a, b Agent) int {
	if a.State == Done && b.State == Done {
		return cmp.Or(b.Since.Compare(a.Since), b.ID-a.ID)
	}
	return cmp.Or(slices.Index(States(), a.State)-slices.Index(States(), b.State), a.ID-b.ID)
}

// Uptime is how long the agent has run, or ran.
func (a *Agent) Uptime(now time.Time) time.Duration {
	if a.Seen == nil && a.State == Done {
		now = a.Since
	}
	return max(now.Sub(a.Started), 0)
}
