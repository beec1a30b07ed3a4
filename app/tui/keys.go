package tui

import (
	"fmt"
	"os"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"

	"agentreaper/app/desktop"
	"agentreaper/app/front"
	"agentreaper/app/term"
	"agentreaper/app/view"
	"agentreaper/engine"
	"agentreaper/engine/report"
)

// cursor is the selected row of a list. It stays on its row when the order changes.
type cursor struct {
	index, first int // first is the top row on the screen
	key          string
}

// follow puts the cursor back on its row, or on the nearest if that has gone.
func (m *model) follow() {
	c := &m.cursors[m.shown]
	if i := slices.IndexFunc(m.listOf(m.shown).rows, func(r row) bool { return r.key == c.key }); i >= 0 {
		c.index = i
	}
	m.move(0)
}

func (m *model) move(by int) {
	c, rows := &m.cursors[m.shown], m.listOf(m.shown).rows
	c.index = max(min(c.index+by, len(rows)-1), 0)
	if len(rows) > 0 {
		c.key = rows[c.index].key
	}
}

func (m *model) show(which int) {
	m.shown = which
	m.follow()
}

func (m *model) press(key string) tea.Cmd {
	onYes, helping := m.onYes, m.helping
	m.message, m.style, m.onYes, m.helping = "", term.Bold, nil, false
	switch {
	case key == "ctrl+c":
		return tea.Quit
	case helping:
		return nil
	case onYes != nil && strings.EqualFold(key, "y"):
		return onYes()
	case onYes != nil:
		m.message = "Nothing was stopped or changed."
		return nil
	}
	const page, all = 10, 1 << 20
	if rows, moves := map[string]int{"j": 1, "down": 1, "up": -1, "pgdown": page, "pgup": -page, "end": all, "home": -all}[key]; moves {
		m.move(rows)
		return nil
	}
	switch {
	case m.shown == jobsList && (key == "esc" || key == "space"):
		m.show(agentsTab)
	case key == "q", key == "esc":
		return tea.Quit
	case key == "ctrl+z":
		return tea.Suspend
	case key == "?":
		m.helping = true
	case key == "tab", key == "right":
		m.show((m.shown + 1) % tabs)
	case key == "shift+tab", key == "left":
		m.show((m.shown + tabs - 1) % tabs)
	case slices.Contains([]string{"1", "2", "3", "4"}, key):
		m.show(int(key[0] - '1'))
	case m.shown == agentsTab && key == "h":
		m.hideDone = !m.hideDone
		m.follow()
	default:
		return m.pressOnRow(key)
	}
	return nil
}

func (m *model) pressOnRow(key string) tea.Cmd {
	rows := m.listOf(m.shown).rows
	if len(rows) == 0 {
		return nil
	}
	subject := rows[m.cursors[m.shown].index].subject
	if subject.Agent != nil && slices.Contains([]string{"space", "d", "r", "k"}, key) {
		return m.pressOnAgent(key, view.AgentRowOf(m.found.list, subject.Agent))
	}
	i := slices.IndexFunc(view.Actions, func(a view.Action) bool { return slices.Contains(a.Keys, key) })
	if i < 0 {
		return nil
	}
	offer, refusal := subject.Offer(&view.Actions[i])
	stop, _ := subject.Offer(view.ActionOf(report.StopJob))
	if key == "k" && stop.Request != nil {
		offer, refusal = stop, "" // k stops whatever is selected, in every list
	}
	if offer.ForAll && m.shown == findingsTab {
		all := offer.For(m.found.report, nil)
		offer.Request, offer.About, refusal = all.Act(), all.Subject(), all.Refusal
	}
	if refusal != "" {
		m.message = refusal
		return nil
	}
	return m.perform(offer)
}

func (m *model) pressOnAgent(key string, row view.AgentRow) tea.Cmd {
	remove := func() tea.Cmd {
		return m.act("Removing it…", func(e *engine.Engine) (string, error) { return row.WasRemoved(), e.RemoveAgent(row.ID) })
	}
	switch {
	case key == "space":
		m.opened, m.cursors[jobsList] = row.ID, cursor{}
		m.show(jobsList)
	case key == "d":
		return m.act("Marking it as done…", func(e *engine.Engine) (string, error) { return row.MarkedDone(), e.MarkDone(row.ID) })
	case key == "r" && row.Seen == nil:
		return remove()
	case key == "r":
		m.ask(fmt.Sprintf("Agent %d is still running. Hide it, and hear no more when it needs you?", row.ID), remove)
	case row.Seen == nil:
		m.message = fmt.Sprintf("Agent %d has no running process.", row.ID)
	default:
		stop := view.Offer{Action: view.ActionOf(report.StopAgent), About: fmt.Sprintf("agent %d, %s", row.ID, row.Heading())}
		return m.request(stop, view.Act{Kind: report.StopAgent, Targets: row.Seen.Targets}, row.Outlives())
	}
	return nil
}

func (m *model) perform(offer view.Offer) tea.Cmd {
	switch request := offer.Request.(type) {
	case view.Act:
		return m.request(offer, request, "")
	case view.ShowAgent:
		m.message = "Going there…"
		return m.inBackground(func() tea.Msg {
			err := front.Bring(request.Process, request.Pane)
			return outcome{err: err, quit: err == nil && inTmuxPopup()}
		})
	case view.OpenURL:
		m.message = "Opening " + string(request) + "…"
		return m.inBackground(func() tea.Msg {
			return outcome{message: "Opened " + string(request), err: desktop.Open(string(request))}
		})
	case view.Copy:
		// The terminal's own way works over ssh too, but not in every terminal, and never says whether it did.
		return tea.Batch(tea.SetClipboard(string(request)), m.inBackground(func() tea.Msg {
			if desktop.Copy(string(request)) != nil {
				return outcome{message: "Asked the terminal to copy: " + string(request)}
			}
			return outcome{message: view.Copied(request)}
		}))
	case view.StartAgain:
		m.again = request.Record
		return tea.Quit
	default:
		return nil
	}
}

// inTmuxPopup reports whether the view covers tmux's panes, and so would hide the one that it has gone to.
func inTmuxPopup() bool { return os.Getenv("TMUX") != "" && os.Getenv("TMUX_PANE") == "" }

// request carries out an action of the engine, after its question if it has one. remark is added to the outcome.
func (m *model) request(offer view.Offer, act view.Act, remark string) tea.Cmd {
	start := func() tea.Cmd {
		return m.act(fmt.Sprintf(offer.Doing, offer.About), func(e *engine.Engine) (string, error) {
			done, err := e.Act(report.Action(act), by)
			if err != nil {
				return "", err
			}
			return strings.TrimSpace(view.OutcomeOf(act.Kind, done).String() + " " + remark), nil
		})
	}
	if offer.Question == "" {
		return start()
	}
	m.ask(strings.Join(append(offer.Warnings, fmt.Sprintf(offer.Question, offer.About)), " "), start)
	return nil
}

func (m *model) ask(question string, onYes func() tea.Cmd) {
	m.message, m.style, m.onYes = question+" [y/N]", term.Yellow, onYes
}
