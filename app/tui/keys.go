package tui

import (
	"fmt"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"

	"agentreaper/app/front"
	"agentreaper/app/term"
	"agentreaper/app/view"
	"agentreaper/engine"
	"agentreaper/engine/monitor"
	"agentreaper/engine/report"
)

// cursor is the selected row of a tab. It stays on its row when the order changes.
type cursor struct {
	index, first int // first is the top row on the screen
	key          string
}

func (m *model) agents() []view.AgentRow {
	if i := slices.IndexFunc(m.found.agents, func(r view.AgentRow) bool { return r.State == monitor.Done }); m.hideDone && i >= 0 {
		return m.found.agents[:i]
	}
	return m.found.agents
}

func (m *model) keys(tab int) (keys []string) {
	if tab == agentsTab {
		for _, row := range m.agents() {
			keys = append(keys, fmt.Sprint(row.ID))
		}
		return keys
	}
	for _, row := range m.found.findings {
		keys = append(keys, fmt.Sprint(row.ID))
	}
	return keys
}

// follow puts each cursor back on its row, or on the nearest if that has gone.
func (m *model) follow() {
	for tab := range m.cursors {
		if i := slices.Index(m.keys(tab), m.cursors[tab].key); i >= 0 {
			m.cursors[tab].index = i
		}
		m.move(tab, 0)
	}
}

func (m *model) move(tab, rows int) {
	c, keys := &m.cursors[tab], m.keys(tab)
	c.index = max(min(c.index+rows, len(keys)-1), 0)
	if len(keys) > 0 {
		c.key = keys[c.index]
	}
}

func (m *model) press(key string) tea.Cmd {
	onYes := m.onYes
	m.message, m.style, m.onYes = "", term.Bold, nil
	switch {
	case key == "ctrl+c":
		return tea.Quit
	case onYes != nil && strings.EqualFold(key, "y"):
		return onYes()
	case onYes != nil:
		m.message = "Nothing was stopped or changed."
		return nil
	}
	const page, all = 10, 1 << 20
	if rows, moves := map[string]int{"j": 1, "down": 1, "up": -1, "pgdown": page, "pgup": -page, "end": all, "home": -all}[key]; moves {
		m.move(m.tab, rows)
		return nil
	}
	index := m.cursors[m.tab].index
	switch {
	case key == "q", key == "esc":
		return tea.Quit
	case key == "ctrl+z":
		return tea.Suspend
	case key == "tab", key == "shift+tab", key == "left", key == "right":
		m.tab = 1 - m.tab
	case m.tab == agentsTab && key == "h":
		m.hideDone = !m.hideDone
		m.follow()
	case m.tab == agentsTab && index < len(m.agents()):
		return m.pressOnAgent(key, m.agents()[index])
	case m.tab == findingsTab && index < len(m.found.findings):
		return m.pressOnFinding(key, m.found.findings[index])
	}
	return nil
}

func (m *model) pressOnAgent(key string, row view.AgentRow) tea.Cmd {
	switch {
	case key == "d":
		return m.act("Marking it as done…", func(e *engine.Engine) (string, error) { return row.MarkedDone(), e.MarkDone(row.ID) })
	case key == "r":
		return m.act("Removing it…", func(e *engine.Engine) (string, error) { return row.WasRemoved(), e.RemoveAgent(row.ID) })
	case (key == "k" || key == "enter") && row.Seen == nil:
		m.message = fmt.Sprintf("Agent %d has no running process.", row.ID)
	case key == "enter":
		return m.act("Going there…", func(*engine.Engine) (string, error) { return "", front.Bring(row.Seen.Head().ID, row.Seen.Pane) })
	case key == "k":
		return m.request(view.Act{Kind: report.StopAgent, Targets: row.Seen.Targets}, fmt.Sprintf("agent %d, %s", row.ID, row.Heading()), row.Outlives())
	}
	return nil
}

func (m *model) pressOnFinding(key string, row view.Row) tea.Cmd {
	i := slices.IndexFunc(view.Actions, func(a view.Action) bool { return slices.Contains(a.Keys, key) })
	if i < 0 {
		return nil
	}
	choice := view.Actions[i].For(m.found.report, row.Findings)
	if choice.Refusal != "" {
		m.message = choice.Refusal
		return nil
	}
	return m.request(choice.Act(), choice.Subject(), "")
}

// request carries out an action on subject, after its question if it has one. remark is added to the outcome.
func (m *model) request(act view.Act, subject, remark string) tea.Cmd {
	action := view.ActionOf(act.Kind)
	start := func() tea.Cmd {
		return m.act(fmt.Sprintf(action.Doing, subject), func(e *engine.Engine) (string, error) {
			done, err := e.Act(report.Action(act), by)
			if err != nil {
				return "", err
			}
			return strings.TrimSpace(view.OutcomeOf(act.Kind, done).String() + " " + remark), nil
		})
	}
	if action.Question == "" {
		return start()
	}
	m.message, m.style, m.onYes = fmt.Sprintf(action.Question, subject)+" [y/N]", term.Yellow, start
	return nil
}
