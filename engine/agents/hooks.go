package agents

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"
)

// Hooks is how an agent is connected: what is installed into it, what it then tells, and how it is answered.
type Hooks struct {
	// Folder returns where it keeps its settings. getenv reads the user's variables.
	Folder func(home string, getenv func(string) string) string
	// Files are what is installed, below that folder.
	Files func(*Agent) []HookFile
	// NextStep is what the user has still to do once they are there, if anything.
	NextStep string

	Events []HookEvent
	// ShellTool is the tool that runs commands, and FolderField the field of its input that moves one to another folder.
	ShellTool, FolderField string
	// PIDVariable holds the agent's PID, in a hook.
	PIDVariable string
	// SilentApproval says that no event tells when a permission is given, and SilentCancel that none tells when Esc ends a turn.
	SilentApproval, SilentCancel bool

	// Refuse returns what a hook prints to refuse a command, and Brief what it prints to tell the model something at the start.
	Refuse, Brief func(text string) string
}

// HookFile is one file that connects an agent.
type HookFile struct {
	Path, Content string
	// Shared says that the file is also the user's, so that only the entries of Content's "hooks" are put in it.
	Shared bool
}

// HookEvent is an event that an agent is asked to tell of.
type HookEvent struct {
	Name, Matcher string
	Means         Occasion
}

// Occasion is what an event means, whichever agent tells of it.
type Occasion int

// The occasions.
const (
	AgentStarts Occasion = iota + 1
	SessionStarts
	TurnStarts
	BeforeTool
	AsksUser
	UserAnswered
	AfterTool
	TurnEnds
	SessionEnds
)

// HookCommand is the subcommand of reap that hooks run, followed by the agent's type.
const HookCommand = "hook"

// HookPath is where hooks look for reap. It names no user and no version, so that an upgrade changes no entry, which an
// agent would ask the user to trust again.
const HookPath = "$HOME/Applications/Agent Reaper.app/Contents/MacOS:$HOME/.local/bin:$PATH:/opt/homebrew/bin:/usr/local/bin"

// HookLimit is how long a hook may keep an agent waiting.
const HookLimit = time.Second

// hookTimeout is the agent's own limit, at which it shows a notice. The hook's command line gives up before that.
const hookTimeout = 2 * HookLimit

// Connectable lists the agents that have hooks.
func Connectable() []*Agent {
	return slices.DeleteFunc(slices.Clone(builtIn), func(a *Agent) bool { return a.Hooks == nil })
}

// HookCall is the part of a hook's command line by which it is known as this product's.
func (a *Agent) HookCall() string { return "(exec reap " + HookCommand + " " + a.Type + ")" }

// HookLine is the command line of its hooks. It always succeeds, since agents take the status 2 for a refusal, and a Go
// program that crashes exits with that too.
//
// It races reap against sleep, and the winner ends the other: macOS has no timeout program. The answer is one line, and
// passes through read, so that a reap that cannot be ended holds none of the agent's pipes open. There are no single
// quotes, so that the line can be put between them.
func (a *Agent) HookLine() string {
	timer := fmt.Sprintf(`sleep %g & timer=$!`, HookLimit.Seconds())
	work := a.HookCall() + ` <&3 & trap "kill -9 $!; exit" TERM; wait; kill -9 $timer`
	race := timer + `; { ` + work + `; } & wait $timer && kill $!; wait; echo`
	return `exec 2>/dev/null 3<&0; PATH="` + HookPath + `"; { ` + race + `; } | { read -r said; printf %s "$said"; }; exit 0`
}

// hookHandler is what is run for an event.
type hookHandler struct {
	Name    string `json:"name,omitempty"`
	Type    string `json:"type"`
	Command string `json:"command"`
	Timeout int64  `json:"timeout"` // in the agent's own unit
}

// hooksJSON is the file that three agents share the shape of.
func (a *Agent) hooksJSON(handler hookHandler) string {
	handler.Type = "command"
	type group struct {
		Matcher string        `json:"matcher,omitempty"`
		Hooks   []hookHandler `json:"hooks"`
	}
	events := map[string][]group{}
	for _, event := range a.Hooks.Events {
		events[event.Name] = []group{{event.Matcher, []hookHandler{handler}}}
	}
	return asJSON(map[string]map[string][]group{"hooks": events}, "  ")
}

func asJSON[T any](value T, indent string) string {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", indent)
	_ = encoder.Encode(value) // it holds only strings and numbers
	return text.String()
}

// hookOutput is the form of an answer that the agents with such a file share.
func hookOutput(fields map[string]string) string {
	return asJSON(map[string]map[string]string{"hookSpecificOutput": fields}, "")
}

func denyBeforeToolUse(reason string) string {
	return hookOutput(map[string]string{"hookEventName": "PreToolUse", "permissionDecision": "deny", "permissionDecisionReason": reason})
}

func addContextAtStart(text string) string {
	return hookOutput(map[string]string{"hookEventName": "SessionStart", "additionalContext": text})
}

// Event is all that is taken from what an agent gives a hook. It holds nothing of a conversation.
type Event struct {
	Means Occasion // zero for an event that was not asked for
	// Session is empty if the event names none that could be real.
	Session string
	Folder  string
	// Shell says that the tool is the one that runs commands. Command is then what it is given.
	Shell   bool
	Command string
	// Cleared says that the session ends because the user cleared it, and Compacted that it starts again only in name.
	Cleared, Compacted bool
}

// ReadEvent decodes a hook's input.
func (h *Hooks) ReadEvent(input io.Reader) (Event, error) {
	const limit = 64 << 20 // a tool's whole output may come along
	var payload struct {
		Name    string                     `json:"hook_event_name"`
		Session string                     `json:"session_id"`
		Folder  string                     `json:"cwd"`
		Reason  string                     `json:"reason"`
		Source  string                     `json:"source"`
		Tool    string                     `json:"tool_name"`
		Input   map[string]json.RawMessage `json:"tool_input"`
	}
	// Other tools' input can have any shape. A field of the wrong type is left empty.
	err := json.NewDecoder(io.LimitReader(input, limit)).Decode(&payload)
	if _, wrongType := errors.AsType[*json.UnmarshalTypeError](err); err != nil && !wrongType {
		return Event{}, fmt.Errorf("read the event: %w", err)
	}
	e := Event{Folder: payload.Folder, Shell: payload.Tool == h.ShellTool, Cleared: payload.Reason == "clear", Compacted: payload.Source == "compact"}
	if i := slices.IndexFunc(h.Events, func(known HookEvent) bool { return known.Name == payload.Name }); i >= 0 {
		e.Means = h.Events[i].Means
	}
	if IsSession(payload.Session) {
		e.Session = payload.Session
	}
	if e.Shell && e.Means == BeforeTool {
		_ = json.Unmarshal(payload.Input["command"], &e.Command) // without one, nothing is refused
		if h.FolderField != "" && payload.Input[h.FolderField] != nil {
			e.Folder = ""
		}
	}
	return e, nil
}

// IsSession accepts what could be a session's id. Anything else might match the path of a stranger's output, or lead
// out of a folder.
func IsSession(text string) bool {
	const shortest, longest = 16, 64
	isForeign := func(r rune) bool {
		return (r < '0' || r > '9') && (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') && r != '-' && r != '_'
	}
	return len(text) >= shortest && len(text) <= longest && text[0] != '-' && !strings.ContainsFunc(text, isForeign)
}

// Session is what hooks have told of one session of a running agent.
type Session struct {
	ID     string `json:"id"`
	Folder string `json:"folder"`
	Status Status `json:"status"`
	// Changed is when Status was set, and Prompted when the latest turn began, or else the session.
	Changed  time.Time `json:"changed"`
	Prompted time.Time `json:"prompted"`
}

// After returns the session as it is after an event at a time. For the first event, s is the zero value.
func (s Session) After(e Event, now time.Time) Session {
	next := s
	if s.Status == "" || e.Means == TurnStarts {
		next.ID, next.Folder, next.Status, next.Prompted = e.Session, e.Folder, Idle, now
	}
	switch e.Means {
	case TurnStarts, BeforeTool:
		next.Status = Busy
	case AsksUser:
		next.Status = Waiting
	case UserAnswered, AfterTool:
		// A command that was left running can end between turns.
		if s.Status != Idle {
			next.Status = Busy
		}
	case TurnEnds:
		next.Status = Idle
	}
	// With no event for an answer or for Esc, a second question or turn is news even though the status is the same.
	if next.Status != s.Status || e.Means == AsksUser || e.Means == TurnStarts {
		next.Changed = now
	}
	return next
}
