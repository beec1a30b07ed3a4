package tui

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"agentreaper/app/term"
	"agentreaper/app/view"
	"agentreaper/engine/monitor"
	"agentreaper/engine/proc"
	"agentreaper/engine/verdict"
	"agentreaper/engine/words"
)

// pane is what a tab shows: a list, and the details of its selected row.
type pane struct {
	tabs, summary, empty, help string
	keys                       []string // of the actions that apply to the selected row
	heading                    string
	rows                       []string
	styles                     []term.Style

	title   string
	about   []string
	members []*proc.Process
}

func (m *model) page() *term.Page { return &term.Page{Width: m.width, Colour: true} }

func (m *model) View() tea.View {
	out, bottom := m.page(), m.page()
	p := [...]func(*term.Page) pane{agentsTab: m.agentsPane, findingsTab: m.findingsPane}[m.tab](out)
	out.Add(p.tabs+"  "+words.Clean(p.summary), "")
	if m.found.err != nil {
		out.Prose(term.Red, " "+view.Sentence(m.found.err, m.engine.Paths.Home))
	} else if m.found.report == nil {
		p.empty = "Looking…"
	} else if len(m.warnings) > 0 {
		out.Prose(term.Yellow, " "+view.Warnings(m.warnings, m.engine.Paths.Home))
	}
	bottom.Prose(m.style, " "+m.message)
	for _, line := range append(p.keys, p.help) {
		bottom.Line(term.Dim, " "+line)
	}

	above := max(m.height-len(bottom.Lines), len(out.Lines))
	m.list(out, p, max((above-len(out.Lines))*3/5, 2))
	details(out, p, above)
	lines := append(append(out.Lines, make([]string, above)...)[:above], bottom.Lines...)
	// On a screen too short for all, a question matters most.
	lines = lines[max(len(lines)-m.height, 0):]
	for i, line := range lines {
		lines[i] = ansi.Truncate(line, m.width, "…")
	}
	screen := tea.NewView(strings.Join(lines, "\n"))
	screen.AltScreen, screen.WindowTitle = true, view.AppName
	return screen
}

// list adds at most height lines of the table, scrolled so that the selected row is among them.
func (m *model) list(out *term.Page, p pane, height int) {
	if len(p.rows) == 0 {
		if m.found.report != nil || m.found.err == nil {
			out.Line(term.Plain, "  "+p.empty)
		}
		return
	}
	c, shown := &m.cursors[m.tab], min(height-1, len(p.rows))
	c.first = min(max(c.first, c.index-shown+1), c.index, len(p.rows)-shown)
	out.Add(p.heading)
	for i := c.first; i < c.first+shown; i++ {
		if i == c.index {
			out.Line(term.Selected, ">"+p.rows[i][1:]+strings.Repeat(" ", max(m.width-ansi.StringWidth(p.rows[i]), 0)))
		} else {
			out.Line(p.styles[i], p.rows[i])
		}
	}
	if shown < len(p.rows) {
		out.Line(term.Dim, fmt.Sprintf("  row %d of %d", c.index+1, len(p.rows)))
	}
}

// details describes the selected row, in what is left of a page of this height.
func details(out *term.Page, p pane, height int) {
	if p.title == "" || height-len(out.Lines) < 3 {
		return
	}
	rule := strings.Repeat("─", max(out.Width-ansi.StringWidth(p.title)-4, 0))
	out.Add("", out.Paint(term.Dim, "── ")+out.Paint(term.Bold, p.title)+" "+out.Paint(term.Dim, rule))
	for _, text := range p.about {
		if text != "" {
			out.Prose(term.Plain, " "+text)
		}
	}
	out.Tree(p.members, len(p.members))
	if cut := len(out.Lines) - height; cut > 0 {
		out.Lines = append(out.Lines[:height-1], out.Paint(term.Dim, fmt.Sprintf("  and %d more lines", cut+1)))
	}
}

func (m *model) agentsPane(out *term.Page) pane {
	p := pane{
		tabs: out.Paint(term.Selected, "[Agents]") + " Findings ", empty: view.NoAgents,
		help: "j ↑ move  enter go  k kill  d done  r remove  h hide done  tab findings  q quit",
	}
	if m.hideDone {
		p.help = strings.Replace(p.help, "hide", "show", 1)
	}
	if m.found.report != nil {
		p.summary = view.Bar(monitor.Tally(m.found.list.Agents), m.found.report.Counts().KillReady, m.found.report.Pause, "")
	}
	rows := slices.Clone(m.agents())
	for i, r := range rows {
		// The note is shown in the details, which leaves room for the figures.
		rows[i].Note, p.styles = "", append(p.styles, term.OfState(r.State))
		if i != m.cursors[agentsTab].index {
			continue
		}
		p.title, p.about = view.Join(r.Title, cmp.Or(r.Folder, r.Called), r.Note), []string{r.Explained}
		if r.Seen != nil {
			p.members = r.Seen.Members
		}
	}
	p.heading, p.rows = out.Agents(rows)
	return p
}

func (m *model) findingsPane(out *term.Page) pane {
	p := pane{
		tabs: " Agents " + out.Paint(term.Selected, "[Findings]"), empty: "Nothing has been left running.",
		help: "j ↑ move  tab agents  q quit",
	}
	if m.found.report != nil {
		p.summary = view.Headline(m.found.report)
	}
	var cells [][]string
	for i, r := range m.found.findings {
		cells = append(cells, []string{string(r.Verdict), view.Join(r.Name, r.Ports), r.Project, r.Age, r.Memory, r.Next})
		p.styles = append(p.styles, term.OfVerdict(r.Verdict))
		if r.Verdict == verdict.Protected {
			p.styles[i] = term.Plain
		}
		if i == m.cursors[findingsTab].index {
			p.title, p.about, p.members = r.Title(), []string{r.Reason, r.Leftovers()}, r.Members()
			p.keys = m.keysFor(r)
		}
	}
	p.heading, p.rows = out.Layout([]term.Column{
		{Title: "VERDICT"}, {Title: "NAME", Elastic: true}, {Title: "PROJECT", Elastic: true}, {Title: "AGE", Right: true, Drop: 1},
		{Title: "MEMORY", Right: true, Drop: 2}, {Title: "NEXT"},
	}, cells)
	return p
}

// keysFor names the key of each action that applies to row, on as few lines as fit.
func (m *model) keysFor(row view.Row) (lines []string) {
	for _, action := range view.Actions {
		if action.Keys == nil {
			continue
		}
		choice, last := action.For(m.found.report, row.Findings), len(lines)-1
		hint := action.Keys[0] + " " + strings.ToLower(choice.Label)
		switch {
		case choice.Refusal != "":
		case last >= 0 && len(lines[last]+"  "+hint) < m.width:
			lines[last] += "  " + hint
		default:
			lines = append(lines, hint)
		}
	}
	return lines
}
