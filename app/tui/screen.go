package tui

import (
	"fmt"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"agentreaper/app/term"
	"agentreaper/app/view"
	"agentreaper/engine/report"
)

func (m *model) page() *term.Page { return &term.Page{Width: m.width, Colour: true} }

func (m *model) View() tea.View {
	var lines []string
	if m.helping {
		lines = m.help()
	} else {
		lines = m.screen()
	}
	for i, line := range lines {
		lines[i] = ansi.Truncate(line, m.width, "…")
	}
	screen := tea.NewView(strings.Join(lines, "\n"))
	screen.AltScreen, screen.WindowTitle = true, view.AppName
	return screen
}

func (m *model) screen() []string {
	out, bottom, l := m.page(), m.page(), m.listOf(m.shown)
	out.Add(m.tabBar(out))
	out.Line(term.Plain, " "+l.summary)
	switch {
	case m.found.err != nil:
		out.Prose(term.Red, " "+view.Sentence(m.found.err, m.engine.Paths.Home))
	case m.found.report == nil:
		l.empty = "Looking…"
	case len(m.warnings) > 0:
		out.Prose(term.Yellow, " "+view.Warnings(m.warnings, m.engine.Paths.Home))
	}
	var selected row
	if len(l.rows) > 0 {
		selected = l.rows[m.cursors[m.shown].index]
	}
	bottom.Prose(m.style, " "+m.message)
	for _, line := range append(m.packed(m.hintsFor(selected)), m.commonHints()) {
		bottom.Line(term.Dim, " "+line)
	}

	above := max(m.height-len(bottom.Lines), len(out.Lines))
	m.table(out, l, max((above-len(out.Lines))*3/5, 2))
	details(out, selected, above)
	lines := append(append(out.Lines, make([]string, above)...)[:above], bottom.Lines...)
	// On a screen too short for all, a question matters most.
	return lines[max(len(lines)-m.height, 0):]
}

func (m *model) tabBar(out *term.Page) (bar string) {
	for tab, name := range tabNames {
		if tab == m.shown%tabs {
			bar += out.Paint(term.Selected, "["+name+"]")
		} else {
			bar += " " + name + " "
		}
	}
	return bar
}

// table adds at most height lines of the list, scrolled so that the selected row is among them.
func (m *model) table(out *term.Page, l list, height int) {
	if len(l.rows) == 0 {
		out.Line(term.Plain, "  "+l.empty)
		return
	}
	c, shown := &m.cursors[m.shown], min(height-1, len(l.rows))
	c.first = min(max(c.first, c.index-shown+1), c.index, len(l.rows)-shown)
	out.Add(l.heading)
	for i := c.first; i < c.first+shown; i++ {
		line := l.rows[i].line
		if i == c.index {
			out.Line(term.Selected, ">"+line[1:]+strings.Repeat(" ", max(m.width-ansi.StringWidth(line), 0)))
		} else {
			out.Line(l.rows[i].style, line)
		}
	}
	if shown < len(l.rows) {
		out.Line(term.Dim, fmt.Sprintf("  row %d of %d", c.index+1, len(l.rows)))
	}
}

// details describes the selected row, in what is left of a page of this height.
func details(out *term.Page, r row, height int) {
	if r.title == "" || height-len(out.Lines) < 3 {
		return
	}
	rule := strings.Repeat("─", max(out.Width-ansi.StringWidth(r.title)-4, 0))
	out.Add("", out.Paint(term.Dim, "── ")+out.Paint(term.Bold, r.title)+" "+out.Paint(term.Dim, rule))
	for _, text := range r.about {
		if text != "" {
			out.Prose(term.Plain, " "+text)
		}
	}
	if len(r.jobs) > 0 {
		heading, lines := out.Jobs(r.jobs)
		out.Add(slices.Concat([]string{heading}, lines, []string{""})...)
	}
	if r.subject.Findings != nil {
		out.Tree(r.members)
	} else {
		out.Commands(r.members)
	}
	if cut := len(out.Lines) - height; cut > 0 {
		out.Lines = append(out.Lines[:height-1], out.Paint(term.Dim, fmt.Sprintf("  and %d more lines", cut+1)))
	}
}

// hintsFor names the key of each action that applies to a row.
func (m *model) hintsFor(r row) (hints []string) {
	offers := r.subject.Offers()
	if m.shown == findingsTab && m.found.report != nil {
		if all := view.ActionOf(report.ReapAll).For(m.found.report, nil); all.Refusal == "" {
			offers = append(offers, view.Offer{Action: all.Action, Label: all.Label})
		}
	}
	for _, offer := range offers {
		hints = append(hints, offer.Keys[0]+" "+strings.ToLower(offer.Label))
	}
	if len(r.jobs) > 0 {
		hints = append(hints, "space its jobs")
	}
	if a := r.subject.Agent; a != nil && a.Seen != nil {
		hints = append(hints, "k stop it")
	}
	if r.subject.Agent != nil {
		hints = append(hints, "d done", "r remove")
	}
	return hints
}

func (m *model) commonHints() string {
	own := ""
	switch {
	case m.shown == jobsList:
		own = "esc back  "
	case m.shown == agentsTab && m.hideDone:
		own = "h show done  "
	case m.shown == agentsTab:
		own = "h hide done  "
	}
	return "j ↑ move  " + own + "tab next list  ? help  q quit"
}

// packed puts hints on as few lines as fit.
func (m *model) packed(hints []string) (lines []string) {
	for _, hint := range hints {
		if last := len(lines) - 1; last >= 0 && ansi.StringWidth(lines[last]+"  "+hint) < m.width {
			lines[last] += "  " + hint
		} else {
			lines = append(lines, hint)
		}
	}
	return lines
}

// help lists every key, on one screen of 24 lines.
func (m *model) help() []string {
	out, columns := m.page(), []term.Column{{Style: term.Bold}, {Elastic: true}}
	keys := [][]string{
		{"j ↓ ↑", "Move; also Page Down, Page Up, Home and End"},
		{"tab 1-4", "Show the agents, the findings, the ports, or what was reaped"},
		{"q", "Quit"},
		{"", ""},
		{"space", "On an agent: list its jobs, until Esc"},
		{"k", "On an agent: stop it, and all that it started"},
		{"d r h", "On an agent: mark it as done; unlist it; hide all that are done"},
		{"", ""},
	}
	for _, action := range view.Actions {
		if action.Keys != nil {
			keys = append(keys, []string{strings.Join(action.Keys, " "), action.Help})
		}
	}
	out.Line(term.Bold, " Keys. Each that stops something asks first.")
	out.Blank()
	out.Table(columns, keys)
	out.Blank()
	out.Line(term.Dim, " Any key closes this.")
	return out.Lines[:min(len(out.Lines), m.height)]
}
