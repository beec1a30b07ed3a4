package tui

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"agentreaper/app/view"
	"agentreaper/engine/monitor"
	"agentreaper/engine/proc"
	"agentreaper/engine/verdict"
	"agentreaper/engine/words"
)

// pane is what a tab shows: a list, and the details of its selected row.
type pane struct {
	summary, empty, help string
	columns              []column
	rows                 [][]string
	styles               []style

	title   string
	about   []string
	members []*proc.Process
}

func (m *model) View() tea.View {
	p := m.agentsPane()
	if m.tab == findingsTab {
		p = m.findingsPane()
	}
	if m.sight.roll == nil && m.sight.err == nil {
		p.empty = "Looking…"
	}
	top, bottom := []string{m.tabs() + "  " + paint(plain, p.summary), ""}, append(m.status(), paint(dim, " "+p.help))
	if m.sight.err != nil {
		top = append(top, m.wrap(red, view.Sentence(m.sight.err, m.engine.Paths.Home))...)
	}
	room := max(m.height-len(top)-len(bottom), 0)
	body := m.list(p, max(room*3/5, 2))
	body = append(body, m.details(p, room-len(body))...)
	body = append(body, make([]string, room)...)[:room]
	lines := append(append(top, body...), bottom...)
	// On a screen too short for all, a question matters most.
	lines = lines[max(len(lines)-m.height, 0):]
	for i, line := range lines {
		lines[i] = ansi.Truncate(line, m.width, "…")
	}
	screen := tea.NewView(strings.Join(lines, "\n"))
	screen.AltScreen, screen.WindowTitle = true, view.AppName
	return screen
}

func (m *model) tabs() string {
	if m.tab == agentsTab {
		return paint(selected, "[Agents]") + " Findings "
	}
	return " Agents " + paint(selected, "[Findings]")
}

func (m *model) status() []string {
	switch {
	case m.question != nil:
		return m.wrap(yellow, m.question.text+" [y/N]")
	case m.failed:
		return m.wrap(red, m.message)
	default:
		return m.wrap(bold, m.message)
	}
}

func (m *model) wrap(s style, text string) []string {
	lines := strings.Split(ansi.Wrap(words.Clean(text), max(m.width-2, 1), ""), "\n")
	for i, line := range lines {
		lines[i] = " " + paint(s, line)
	}
	return lines
}

// list draws at most height lines, scrolled so that the selected row is among them.
func (m *model) list(p pane, height int) []string {
	if len(p.rows) == 0 {
		if m.sight.err != nil {
			return nil
		}
		return []string{"  " + p.empty}
	}
	c, shown := &m.cursors[m.tab], min(height-1, len(p.rows))
	c.first = min(max(c.first, c.index-shown+1), c.index, len(p.rows)-shown)
	heading, rows := layout(p.columns, p.rows, m.width-2)
	lines := []string{paint(dim, "  "+heading)}
	for i := c.first; i < c.first+shown; i++ {
		if i == c.index {
			lines = append(lines, paint(selected, "> "+rows[i]+strings.Repeat(" ", max(m.width-2-ansi.StringWidth(rows[i]), 0))))
		} else {
			lines = append(lines, paint(p.styles[i], "  "+rows[i]))
		}
	}
	if shown < len(p.rows) {
		lines = append(lines, paint(dim, fmt.Sprintf("  row %d of %d", c.index+1, len(p.rows))))
	}
	return lines
}

func (m *model) details(p pane, height int) []string {
	if p.title == "" || height < 3 {
		return nil
	}
	rule := strings.Repeat("─", max(m.width-ansi.StringWidth(p.title)-4, 0))
	lines := []string{"", paint(dim, "── ") + paint(bold, p.title) + " " + paint(dim, rule)}
	for _, text := range p.about {
		if text != "" {
			lines = append(lines, m.wrap(plain, text)...)
		}
	}
	var rows [][]string
	for _, b := range view.Tree(p.members) {
		rows = append(rows, []string{strconv.Itoa(b.Process.PID), words.Bytes(b.Process.Memory), b.Prefix + words.Clip(b.Command, m.width)})
	}
	if heading, tree := layout([]column{{"PID", true, 0}, {"MEMORY", true, 0}, {"COMMAND", false, 10}}, rows, m.width-2); rows != nil {
		lines = append(lines, paint(dim, "  "+heading))
		for _, branch := range tree {
			lines = append(lines, paint(plain, "  "+branch))
		}
	}
	if len(lines) > height {
		lines = append(lines[:height-1], paint(dim, fmt.Sprintf("  and %d more lines", len(lines)-height+1)))
	}
	return lines
}

func (m *model) agentsPane() pane {
	p := pane{
		empty: view.NoAgents, help: "j ↑ move  enter go  k kill  d done  r remove  h hide done  tab findings  q quit",
		columns: []column{
			{"ID", true, 0}, {"STATE", false, 0}, {"FOR", true, 0}, {"AGENT", false, 8}, {"NAME", false, 8}, {"WHERE", false, 0},
			{"UP", true, 0}, {"CPU", true, 0}, {"MEMORY", true, 0},
		},
	}
	if m.hideDone {
		p.help = strings.Replace(p.help, "hide", "show", 1)
	}
	if m.sight.roll != nil {
		p.summary = view.Bar(monitor.Tally(m.sight.roll.Agents), m.sight.report.Counts().KillReady, false)
	}
	styles := map[monitor.State]style{monitor.NeedsYou: yellow, monitor.Idle: green, monitor.Done: dim}
	for i, r := range m.agents() {
		p.rows = append(p.rows, []string{strconv.Itoa(r.ID), r.Status, r.For, r.Title, r.Called, r.Where, r.Up, r.CPU, r.Memory})
		if p.styles = append(p.styles, styles[r.State]); i != m.cursors[agentsTab].index {
			continue
		}
		if p.title, p.about = view.Join(r.Title, cmp.Or(r.Folder, r.Called), r.Note), []string{r.Explained}; r.Seen != nil {
			p.members = r.Seen.Members
		}
	}
	return p
}

func (m *model) findingsPane() pane {
	p := pane{
		empty: "Nothing has been left running.", help: "j ↑ move  r reap  a reap all  w whitelist  tab agents  q quit",
		columns: []column{{"VERDICT", false, 0}, {"NAME", false, 10}, {"PROJECT", false, 8}, {"AGE", true, 0}, {"MEMORY", true, 0}, {"NEXT", false, 16}},
	}
	if report := m.sight.report; report != nil {
		p.summary = view.Join(view.Counts(report.Counts()), view.Paused(report.Pause, report.Snapshot.Now))
	}
	styles := map[verdict.Verdict]style{verdict.KillReady: red, verdict.Quarantined: yellow}
	for i, r := range m.sight.findings {
		p.rows = append(p.rows, []string{string(r.Verdict), view.Join(r.Name, r.Ports), r.Project, r.Age, r.Memory, r.Next})
		if p.styles = append(p.styles, styles[r.Verdict]); i != m.cursors[findingsTab].index {
			continue
		}
		p.title, p.about = r.Title(), []string{r.Reason, r.Leftovers()}
		for _, f := range r.Findings {
			p.members = append(p.members, f.Members...)
		}
	}
	return p
}
