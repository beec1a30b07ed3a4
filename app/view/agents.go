package view

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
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

	// Title is its type's proper name, and Called the user's name for it, or else its session's. At is its repository
	// and branch, or else its folder's name.
	Title, Called, At, Folder string
	// Status is its state with the mark that tells it apart without colour: "● needs you".
	Status, For, Up string
	PID, Where      string
	CPU, Memory     string
	Note, Explained string
	// Resume is the command that takes up the conversation of an agent that has died.
	Resume string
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
		Agent: a, Title: Name(agents.Title(a.Type)), Called: Name(cmp.Or(a.Name, a.Session)), At: agentPlace(list, a),
		Folder: WithTilde(words.Clean(a.Project), list.Home),
		Status: stateMarks[a.State] + " " + stateInWords(a.State), For: words.Span(now.Sub(a.Since)), Up: words.Span(a.Uptime(now)),
		Note: note(a), Explained: explain(a),
	}
	if a.Died {
		row.Status, row.Resume = "✗ died", ResumeCommand(a)
	}
	if seen := a.Seen; seen != nil {
		row.PID, row.CPU, row.Memory = strconv.Itoa(seen.Head().PID), Percent(seen.CPUPercent), words.Bytes(seen.Memory)
		row.Where = strings.TrimPrefix(seen.Terminal, "/dev/")
		if seen.Pane.ID != "" {
			row.Where = cmp.Or(Name(a.Window), "tmux "+seen.Pane.ID)
		} else if seen.Supervised {
			row.Where = "background" // its terminal is the supervisor's, which nobody sees
		}
	}
	return row
}

// AgentName is the user's name for an agent, or else its project's. It is the "name" in JSON.
func AgentName(list *report.AgentList, a *monitor.Agent) string {
	return cmp.Or(a.Name, Project(a.Project, list.Home), a.Type)
}

func agentPlace(list *report.AgentList, a *monitor.Agent) string {
	return cmp.Or(PlaceName(a.Place), Project(a.Project, list.Home))
}

// Heading is the agent as it is named in a sentence: "Claude Code · login-bug · shop @ fix-login".
// A name that the user chose needs no place beside it.
func (r *AgentRow) Heading() string {
	if r.Name != "" {
		return Join(r.Title, r.Called)
	}
	return Join(r.Title, r.Called, r.At)
}

// ResumeCommand takes an agent's conversation up again in its project, or is empty if none is known.
func ResumeCommand(a *monitor.Agent) string {
	agent := agents.Of(a.Type)
	if agent.ResumeRun != "" && isPlainWord(a.Run) && a.Run[0] != '-' {
		return agent.ResumeRun + " " + a.Run
	}
	return agent.Resume
}

// HowToResume says how to go on with an agent that has died, or is empty.
func (r *AgentRow) HowToResume() string {
	if r.Resume == "" {
		return ""
	}
	return "In " + r.Folder + ", `" + r.Resume + "` resumes it."
}

// diedLately reports whether an agent's death is still news.
func diedLately(a *monitor.Agent, now time.Time) bool {
	return a.Died && now.Sub(a.Since) < 12*time.Hour
}

// CurrentAgents are the rows of those that are not done, and of those that have died lately.
func CurrentAgents(list *report.AgentList) (rows []AgentRow) {
	for _, a := range currentAgents(list) {
		rows = append(rows, AgentRowOf(list, a))
	}
	return rows
}

func currentAgents(list *report.AgentList) (current []*monitor.Agent) {
	for i := range list.Agents {
		if a := &list.Agents[i]; a.State != monitor.Done || diedLately(a, list.Snapshot.Now) {
			current = append(current, a)
		}
	}
	return current
}

// Waiting names the agent that has needed the user for longest, or is empty. It keeps only characters that mean nothing
// to tmux's formats or to a shell's prompt.
func Waiting(list *report.AgentList) string {
	const longest = 30
	if list == nil {
		return ""
	}
	a := monitor.LongestWaiting(list.Agents, monitor.NeedsYou)
	if a == nil {
		return ""
	}
	return words.Clip(strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune(" -_./@", r) {
			return r
		}
		return -1
	}, cmp.Or(a.Name, a.Session, agentPlace(list, a), a.Type)), longest)
}

// stateInWords is a state as it is written in a sentence.
func stateInWords(state monitor.State) string { return strings.ReplaceAll(string(state), "-", " ") }

var stateMarks = map[monitor.State]string{monitor.NeedsYou: "●", monitor.Idle: "○", monitor.Working: "▸", monitor.Done: "✓"}

func note(a *monitor.Agent) string {
	var waiting, todos string
	if a.Seen != nil && a.State == monitor.NeedsYou && a.Seen.WaitingFor != "" {
		waiting = "waiting: " + a.Seen.WaitingFor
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
	case a.Died && a.StateFile != "":
		return "It crashed, or was killed."
	case a.Died:
		return "It ended in the middle of a turn."
	case a.Ended:
		return "It has exited."
	case a.Seen == nil:
		return "You added it by hand, so only you change its state."
	case a.State != a.Observed:
		return "You set this state. It lasts until the agent is no longer " + stateInWords(a.Observed) + "."
	default:
		sentence := strings.Replace(cmp.Or(signsInWords[a.Seen.Sign], "It shows no sign of work."), "STATE", statesReported[a.State], 1)
		return strings.Replace(sentence, "AGENT", Name(agents.Title(a.Type)), 1)
	}
}

var statesReported = map[monitor.State]string{
	monitor.NeedsYou: "is waiting for your answer", monitor.Idle: "is at its prompt", monitor.Working: "is in the middle of a turn",
}

var signsInWords = map[monitor.Sign]string{
	monitor.ByRecord:    "AGENT reports that it STATE.",
	monitor.ByHook:      "Its hooks say so.",
	monitor.ByTitle:     "Its terminal's title shows that it STATE.",
	monitor.ByOutput:    "It keeps writing to its terminal.",
	monitor.ByCPU:       "It is using the CPU.",
	monitor.ByCommand:   "It is running a command.",
	monitor.ByArguments: "It was started to run one turn and exit.",
	monitor.BySuspense:  "It is suspended.",
}

// AgentCounts is the agents' states in words: "1 needs you · 2 working". It is empty if there are none.
func AgentCounts(c monitor.Count) string { return agentCounts(c, "") }

func agentCounts(c monitor.Count, waiting string) string {
	needYou := "need you"
	if c.NeedsYou == 1 {
		needYou = "needs you"
	}
	if waiting != "" {
		needYou += " (" + waiting + ")"
	}
	return Join(ifAny(c.NeedsYou, needYou), ifAny(c.Idle, "idle"), ifAny(c.Working, "working"))
}

func ifAny(count int, what string) string {
	if count == 0 {
		return ""
	}
	return strconv.Itoa(count) + " " + what
}

// Bar is one line for a status bar or a prompt. waiting is from Waiting, and problem is a Trouble. Either may be empty.
func Bar(c monitor.Count, waiting string, killReady int, pause report.Pause, problem string) string {
	paused := ""
	if pause.On {
		paused = "reap: paused"
	}
	return Join(cmp.Or(agentCounts(c, waiting), "no agents"), ifAny(killReady, "kill-ready"), paused, problem)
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
		return "Its supervisor may start it again. " + stopAll + " stops that too, and every other " + r.Title + "."
	case seen.Served && r.Observed != monitor.Idle:
		return r.Title + "'s daemon still runs, and may go on with this turn. " + stopAll + " stops it, and every other " + r.Title + "."
	default:
		return ""
	}
}

// isPlainWord reports whether text can be copied into a shell as it is.
func isPlainWord(text string) bool {
	return text != "" && !strings.ContainsFunc(text, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '-' })
}
