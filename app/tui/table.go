package tui

import (
	"strings"

	"github.com/charmbracelet/x/ansi"

	"agentreaper/engine/words"
)

// style is an SGR parameter from the terminal's own palette. lipgloss is not used for these: as it is loaded it reads
// terminfo and may start tmux, which every `reap` command would pay for.
type style string

const (
	plain    style = ""
	bold     style = "1"
	dim      style = "2"
	selected style = "7"
	red      style = "1;31"
	green    style = "32"
	yellow   style = "1;33"
)

// paint cleans text, so that no process can send the terminal a control.
func paint(s style, text string) string {
	if text = words.Clean(text); s == plain {
		return text
	}
	return "\x1b[" + string(s) + "m" + text + "\x1b[m"
}

type column struct {
	title string
	right bool
	// least is the width to which it may be cut on a narrow screen. With none, it is never cut.
	least int
}

// layout aligns rows under a heading, within width if it can. Columns that are empty throughout are left out.
func layout(columns []column, rows [][]string, width int) (heading string, lines []string) {
	const gap = 2
	widths, titles, excess := make([]int, len(columns)), make([]string, len(columns)), -width-gap
	for i, c := range columns {
		for _, row := range rows {
			widths[i] = max(widths[i], ansi.StringWidth(row[i]))
		}
		if titles[i] = c.title; widths[i] > 0 {
			widths[i] = max(widths[i], len(c.title))
			excess += widths[i] + gap
		}
	}
	for i := len(columns) - 1; i >= 0 && excess > 0; i-- {
		if least := columns[i].least; least > 0 && widths[i] > least {
			cut := min(excess, widths[i]-least)
			widths[i], excess = widths[i]-cut, excess-cut
		}
	}
	join := func(row []string) string {
		var cells []string
		for i, cell := range row {
			cell = ansi.Truncate(cell, widths[i], "…")
			switch padding := strings.Repeat(" ", max(widths[i]-ansi.StringWidth(cell), 0)); {
			case widths[i] == 0:
			case columns[i].right:
				cells = append(cells, padding+cell)
			default:
				cells = append(cells, cell+padding)
			}
		}
		return strings.Join(cells, strings.Repeat(" ", gap))
	}
	for _, row := range rows {
		lines = append(lines, join(row))
	}
	return join(titles), lines
}
