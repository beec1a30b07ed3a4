package report

import (
	"errors"
	"strings"

	"agentreaper/engine/alarm"
	"agentreaper/engine/job"
	"agentreaper/engine/proc"
	"agentreaper/engine/settings"
	"agentreaper/engine/verdict"
)

// Kind is a thing that a person can ask for. The engine has a handler for each, and view has its words.
type Kind string

// The kinds of action.
const (
	ReapAll    Kind = "reap-all"
	Reap       Kind = "reap"
	Keep       Kind = "keep"
	Release    Kind = "release"
	Whitelist  Kind = "whitelist"
	AlwaysReap Kind = "always-reap"
	StopJob    Kind = "stop"
	StopAgent  Kind = "stop-agent"
	StopAll    Kind = "stop-all"

	// These are about an alarm, and have no targets.
	StopAlarmed  Kind = "stop-alarmed"
	Silence      Kind = "silence"
	RemoveOutput Kind = "remove-output"
)

// Stops reports whether the action signals processes.
func (k Kind) Stops() bool {
	return k == ReapAll || k == Reap || k == StopJob || k == StopAgent || k == StopAll || k == StopAlarmed
}

// Action is a person's choice. Targets are all the processes that they were shown, and the action reaches no other.
type Action struct {
	Kind    Kind
	Targets []proc.ID
	Alarm   alarm.Key
}

// ErrEnded means that all that an action was meant for has ended by itself.
var ErrEnded = errors.New("it has already ended")

// Outcome is what an action or a sweep really did, which can differ from what was asked.
type Outcome struct {
	Stopped []Record
	// NowKept are spared until they exit: on request, or because no whitelist entry could name them narrowly enough.
	NowKept, Released      []verdict.Finding
	Whitelisted, RuleAdded []verdict.Finding
	// Left were meant to end and still run, each for its Reason. Spared is what a stop of agents leaves on purpose.
	Left, Spared []verdict.Finding

	// Removed is the bytes of task output that were deleted.
	Removed uint64

	// Unrecorded is why a stop that went ahead is missing from the history.
	Unrecorded error
	// NotFrozen is why agents were stopped without being suspended first.
	NotFrozen error
}

// EntryFor is the whitelist entry for a finding's program in its project, which lies in checkout. In a repository it
// holds in every worktree. The pattern is empty if the finding is only an interpreter or a shell, which would cover far
// too much, or if no entry that a file can hold would cover it.
func EntryFor(f *verdict.Finding, checkout job.Checkout) settings.Entry {
	entry := settings.Entry{Pattern: settings.PatternFor(f.Subject), Project: f.Project}
	if checkout.Worktree != "" {
		// Each worktree runs its own copy of the program.
		subject := strings.TrimPrefix(f.Subject, checkout.Worktree+"/")
		entry = settings.Entry{Pattern: settings.PatternFor(subject), Project: checkout.InRepository(f.Project), Worktrees: true}
	}
	if f.Subject == "" || !entry.WouldCover(f.Members) {
		return settings.Entry{}
	}
	return entry
}
