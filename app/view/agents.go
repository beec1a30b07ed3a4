package view

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"agentreaper/engine/agents"
	"agentreaper/engine/monitor"
	"agentreaper/engine/report"
	"agentreaper/engine/words"
)

// NoAgents is said in place of an empty list.
const NoAgents = "No agents are running."

// AgentRow is one agent in words. What does not apply to it is empty.
type AgentRow struct {
	*monitor.Agent

	// Title is its type's proper name, and Called the user's name for it, or else its project's.
	Title, Called, Folder string
	// Status is its state with the mark that tells it apart without colour: "● needs you".
	Status, For, Up string
	PID, Where      string
	CPU, Memory     string
	Note, Explained string
}

// AgentRows returns a row for each agent of a list, in its order.
func AgentRows(list *report.AgentList) []AgentRow {
	rows := make([]AgentRow, len(list.Agents))
	for i := range rows {
		rows[i] = AgentRowOf(list, &list.Agents[i])
	}
	return rows
}

// AgentRowOf is the row of one agent.
func AgentRowOf(list *report.AgentList, a *monitor.Agent) AgentRow {
	now := list.Snapshot.Now
	row := AgentRow{
		Agent: a, Title: Name(agents.Title(a.Type)), Called: Name(AgentName(list, a)), Folder: WithTilde(words.Clean(a.Project), list.Home),
		Status: stateMarks[a.State] + " " + stateInWords(a.State), For: words.Span(now.Sub(a.Since)), Up: words.Span(a.Uptime(now)),
		Note: note(a), Explained: explain(a),
	}
	if seen := a.Seen; seen != nil {
		row.PID, row.CPU, row.Memory = strconv.Itoa(seen.Head().PID), Percent(seen.CPUPercent), words.Bytes(seen.Memory)
		row.Where = strings.TrimPrefix(seen.Terminal, "/dev/")
		if seen.Pane.ID != "" {
			row.Where = "tmux " + seen.Pane.ID
		} else if seen.Supervised {
			row.Where = "background" // its terminal is the supervisor's, which nobody sees
		}
	}
	return row
}

// AgentName is the user's name for an agent, or else its project's. A session's own name is never used, as a model
// may have made it from the conversation.
func AgentName(list *report.AgentList, a *monitor.Agent) string {
	return cmp.Or(a.Name, Project(a.Project, list.Home), a.Type)
}

// Heading is the agent as it is named in a sentence: "Claude Code · shop".
func (r *AgentRow) Heading() string { return Join(r.Title, r.Called) }

// stateInWords is a state as it is written in a sentence.
func stateInWords(state monitor.State) string { return strings.ReplaceAll(string(state), "-", " ") }

var stateMarks = map[monitor.State]string{monitor.NeedsYou: "●", monitor.Idle: "○", monitor.Working: "▸", monitor.Done: "✓"}

func note(a *monitor.Agent) string {
	var waiting, todos string
	if a.Seen != nil && a.State == monitor.NeedsYou {
		waiting = a.Seen.WaitingFor
	}
	if len(a.Todos) > 0 {
		done := slices.DeleteFunc(slices.Clone(a.Todos), func(todo monitor.Todo) bool { return !todo.Done })
		todos = fmt.Sprintf("to-do %d/%d", len(done), len(a.Todos))
	}
	return words.Clean(words.Clip(Join(waiting, todos, a.Summary), 60))
}

// explain says why an agent is in its state.
func explain(a *monitor.Agent) string {
	switch {
	case a.Ended && a.Stopped:
		return "You stopped it."
	case a.Ended:
		return "It has exited."
	case a.Seen == nil:
		return "You added it by hand, so only you change its state."
	case a.State != a.Observed:
		return "You set this, and it holds until the agent is no longer " + stateInWords(a.Observed) + "."
	default:
		return cmp.Or(signsInWords[a.Seen.Sign], "It has gone quiet.")
	}
}

var signsInWords = map[monitor.Sign]string{
	monitor.ByRecord:    "Its own record says so.",
	monitor.ByTitle:     "Its terminal's title says so.",
	monitor.ByOutput:    "It keeps writing to its terminal.",
	monitor.ByCPU:       "It is using the CPU.",
	monitor.ByCommand:   "It is running a command.",
	monitor.ByArguments: "It was started to run one turn and exit.",
	monitor.BySuspense:  "It is suspended.",
}

// AgentCounts is the agents' states in words: "1 needs you · 2 working". It is empty if there are none.
func AgentCounts(c monitor.Count) string {
	needYou := "need you"
	if c.NeedsYou == 1 {
		needYou = "needs you"
	}
	return Join(ifAny(c.NeedsYou, needYou), ifAny(c.Idle, "idle"), ifAny(c.Working, "working"))
}

func ifAny(count int, what string) string {
	if count == 0 {
		return ""
	}
	return strconv.Itoa(count) + " " + what
}

// Bar is one line for a status bar or a prompt. It holds no text from any process, so neither can be injected into.
// problem is a Trouble, or empty.
func Bar(c monitor.Count, killReady int, pause report.Pause, problem string) string {
	paused := ""
	if pause.On {
		paused = "reap: paused"
	}
	return Join(cmp.Or(AgentCounts(c), "no agents"), ifAny(killReady, "kill-ready"), paused, problem)
}

// Trouble says in a few fixed words where the first problem lies. It is empty if there is none.
func Trouble(p report.Problems) string {
	switch {
	case p.Settings != nil:
		return "reap: problem in the settings"
	case p.Store != nil:
		return "reap: problem with its database"
	case p.SelfCheck != nil:
		return "reap: problem in the self-check"
	default:
		return ""
	}
}

// MarkedDone says that the agent has been marked as done.
func (r *AgentRow) MarkedDone() string {
	return fmt.Sprintf("Marked agent %d, %s, as done.", r.ID, r.Heading())
}

// WasRemoved says that the agent has been taken off the list.
func (r *AgentRow) WasRemoved() string {
	if r.Seen != nil {
		return fmt.Sprintf("Removed agent %d, %s. It is still running.", r.ID, r.Heading())
	}
	return fmt.Sprintf("Removed agent %d, %s.", r.ID, r.Heading())
}

// Outlives says what of the agent goes on after a kill, and how to end that too. It is empty if nothing does.
func (r *AgentRow) Outlives() string {
	seen, stopAll := r.Seen, "`reap stop-all --agent "+r.Type+"`"
	switch {
	case seen == nil:
		return ""
	case seen.Supervised && agents.Of(r.Type).StopJob != "":
		job := "ID"
		if record := seen.Main().Record; record != nil && isPlainWord(record.Job) {
			job = record.Job
		}
		return "It is a background session, which its supervisor may start again. `" + agents.Of(r.Type).StopJob + " " + job + "` ends it for good."
	case seen.Supervised:
		return "Its supervisor may start it again. " + stopAll + " stops that too, with every agent of this type."
	case seen.Served && r.Observed != monitor.Idle:
		return r.Title + "'s daemon still runs, and may go on with this turn. " + stopAll + " stops it, with every agent of this type."
	default:
		return ""
	}
}

// isPlainWord reports whether text can be copied into a shell as it is.
func isPlainWord(text string) bool {
	return text != "" && !strings.ContainsFunc(text, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '-' })
}
