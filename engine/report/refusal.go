package report

import "time"

// Refusal is the history of one command that the shield refused. It holds nothing of the command's text. Its JSON is
// both how it is stored and what `reap logs --json` prints.
type Refusal struct {
	Time    time.Time `json:"time"`
	Agent   string    `json:"agent"` // the type of the agent that was refused
	Project string    `json:"project"`
	// Kind is the kind of command, such as "pkill" or "kill fed by lsof".
	Kind string `json:"kind"`
	// Owners say whose the matches were, a phrase each: "2 processes of yours".
	Owners []string `json:"owners"`
}
