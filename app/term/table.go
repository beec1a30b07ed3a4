package term

import (
	"slices"
	"strconv"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"agentreaper/app/view"
	"agentreaper/engine/proc"
	"agentreaper/engine/words"
)

// Column is one column of a table. One that is empty throughout is left out.
type Column struct {
	Title string
	Right bool // aligned to the right, as numbers are
	Style Style
	// On a narrow terminal, the column with Drop 1 is left out first, then 2, and so on. Elastic ones are cut short.
	Drop    int
	Elastic bool
	// KeepEnd cuts it in the middle, as the end of a place is its branch.
	KeepEnd bool
}

// Gutter stands before each cell.
const Gutter = "  "

// An elastic column shrinks to roomyCell before another is left out, and to leastCell once none can be.
const roomyCell, leastCell = 18, 12

// widths returns each column's width on the page, which is 0 if it is left out.
func (p *Page) widths(columns []Column, rows [][]string) []int {
	whole := make([]int, len(columns))
	for i, c := range columns {
		for _, row := range rows {
			if row[i] != "" {
				whole[i] = max(whole[i], ansi.StringWidth(words.Clean(row[i])), len(c.Title))
			}
		}
	}
	for turn := 1; p.Width > 0; turn++ {
		widths, excess, least := slices.Clone(whole), span(whole)-p.Width, roomyCell
		dropped := slices.IndexFunc(columns, func(c Column) bool { return c.Drop == turn })
		if dropped < 0 {
			least = leastCell
		}
		for i, c := range slices.Backward(columns) {
			if cut := min(excess, widths[i]-least); c.Elastic && cut > 0 {
				widths[i], excess = widths[i]-cut, excess-cut
			}
		}
		if excess <= 0 || dropped < 0 {
			return widths
		}
		whole[dropped] = 0
	}
	return whole
}

// span is the width of a whole row.
func span(widths []int) (total int) {
	for _, width := range widths {
		if width > 0 {
			total += len(Gutter) + width
		}
	}
	return total
}

// align returns the cells side by side, each padded or cut to its width.
func (p *Page) align(columns []Column, widths []int, cells []string) (line string) {
	for i, c := range columns {
		cell := c.fit(words.Clean(cells[i]), widths[i])
		padding := strings.Repeat(" ", max(0, widths[i]-ansi.StringWidth(cell)))
		switch {
		case widths[i] == 0:
		case c.Right:
			line += Gutter + padding + p.Paint(c.Style, cell)
		default:
			line += Gutter + p.Paint(c.Style, cell) + padding
		}
	}
	return line
}

func (c Column) fit(cell string, width int) string {
	excess := ansi.StringWidth(cell) - width
	if c.KeepEnd && excess > 0 {
		head := width / 3
		cell = ansi.Truncate(cell, head, "") + ansi.TruncateLeft(cell, head+excess+1, "…")
	}
	return ansi.Truncate(cell, width, "…")
}

// Layout returns a table's heading and rows as painted lines, and adds none of them to the page.
func (p *Page) Layout(columns []Column, rows [][]string) (heading string, lines []string) {
	widths, titles := p.widths(columns, rows), make([]string, len(columns))
	for i, c := range columns {
		titles[i] = c.Title
	}
	for _, row := range rows {
		lines = append(lines, strings.TrimRight(p.align(columns, widths, row), " "))
	}
	return p.Paint(Dim, strings.TrimRight(new(Page).align(columns, widths, titles), " ")), lines
}

// Table adds rows, under a heading if any column has a title.
func (p *Page) Table(columns []Column, rows [][]string) {
	heading, lines := p.Layout(columns, rows)
	if heading != "" {
		p.Add(heading)
	}
	p.Add(lines...)
}

// ProseTable adds rows whose last column is a sentence, which wraps.
func (p *Page) ProseTable(columns []Column, rows [][]string) {
	last := len(columns) - 1
	widths := p.widths(columns[:last], rows)
	for _, row := range rows {
		p.Hang(p.align(columns[:last], widths, row)+Gutter, columns[last].Style, row[last])
	}
}

// Tree adds a table of processes, each below its parent.
func (p *Page) Tree(members []*proc.Process) { p.tree(members, true) }

// Commands is Tree without the memory, which counts shared pages for each process and so would not add up to a job's.
func (p *Page) Commands(members []*proc.Process) { p.tree(members, false) }

func (p *Page) tree(members []*proc.Process, withMemory bool) {
	const commandShown = 120
	var rows [][]string
	for _, b := range view.Tree(members) {
		memory := ""
		if withMemory {
			memory = words.Bytes(b.Process.Memory)
		}
		rows = append(rows, []string{strconv.Itoa(b.Process.PID), memory, b.Prefix + words.Clip(view.Command(b.Process), commandShown)})
	}
	p.Table([]Column{{Title: "PID", Right: true, Style: Dim}, {Title: "MEMORY", Right: true}, {Title: "COMMAND", Elastic: true}}, rows)
}
