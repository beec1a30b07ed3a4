package cli

import (
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"agentreaper/engine/words"
)

// column is one column of a table.
type column struct {
	title string
	right bool // aligned to the right, as numbers are
	style style
	// On a narrow terminal, the column with spare 1 is left out first, then 2, and so on. An elastic one is cut short.
	spare   int
	elastic bool
}

const gutter = "  "

// An elastic column shrinks to roomyCell before another is left out, and to leastCell once none can be.
const roomyCell, leastCell = 18, 12

// widthsOf is 0 for a column that is empty throughout.
func widthsOf(columns []column, rows [][]string) []int {
	widths := make([]int, len(columns))
	for _, row := range rows {
		for i, cell := range row {
			if cell != "" {
				widths[i] = max(widths[i], ansi.StringWidth(words.Clean(cell)), len(columns[i].title))
			}
		}
	}
	return widths
}

// layout returns the heading and each row as aligned, painted lines. Columns that are empty throughout are left out.
func (p *page) layout(columns []column, rows [][]string) (heading string, lines []string) {
	rows = p.fitted(columns, rows)
	widths, titles := widthsOf(columns, rows), make([]string, len(columns))
	for i, c := range columns {
		titles[i] = c.title
	}
	join := func(row []string, styleOf func(column) style) string {
		cells := make([]string, 0, len(row))
		for i, cell := range row {
			gap := strings.Repeat(" ", max(0, widths[i]-ansi.StringWidth(words.Clean(cell))))
			switch cell = p.paint(styleOf(columns[i]), cell); {
			case widths[i] == 0:
			case columns[i].right:
				cells = append(cells, gap+cell)
			default:
				cells = append(cells, cell+gap)
			}
		}
		return strings.TrimRight(gutter+strings.Join(cells, gutter), " ")
	}
	for _, row := range rows {
		lines = append(lines, join(row, func(c column) style { return c.style }))
	}
	return join(titles, func(column) style { return dim }), lines
}

// table prints rows under their heading.
func (p *page) table(columns []column, rows [][]string) {
	heading, lines := p.layout(columns, rows)
	if strings.TrimSpace(heading) != "" {
		p.write(heading)
	}
	for _, line := range lines {
		p.write(line)
	}
}

// fitted returns rows that fit the terminal, if the columns allow it. Those that may be spared go first, in their order,
// and then the elastic one is cut short.
func (p *page) fitted(columns []column, rows [][]string) [][]string {
	if p.width == 0 {
		return rows
	}
	rows = slices.Clone(rows)
	for i := range rows {
		rows[i] = slices.Clone(rows[i])
	}
	for turn := 1; ; turn++ {
		widths, excess := widthsOf(columns, rows), -p.width
		for _, width := range widths {
			if width > 0 {
				excess += width + len(gutter)
			}
		}
		if excess <= 0 {
			return rows
		}
		spared := slices.IndexFunc(columns, func(c column) bool { return c.spare == turn })
		elastic := slices.IndexFunc(columns, func(c column) bool { return c.elastic })
		if elastic >= 0 && (spared < 0 || widths[elastic]-excess >= roomyCell) {
			for _, row := range rows {
				row[elastic] = ansi.Truncate(words.Clean(row[elastic]), max(widths[elastic]-excess, leastCell), "…")
			}
			return rows
		}
		if spared < 0 {
			return rows
		}
		for _, row := range rows {
			row[spared] = ""
		}
	}
}

// proseTable prints rows whose last column is a sentence, which wraps.
func (p *page) proseTable(columns []column, rows [][]string) {
	last, indent := len(columns)-1, len(gutter)
	leads := make([][]string, len(rows))
	for i, row := range rows {
		leads[i] = row[:last]
	}
	for _, width := range widthsOf(columns[:last], leads) {
		if width > 0 {
			indent += width + len(gutter)
		}
	}
	_, lines := p.layout(columns[:last], leads)
	for i, line := range lines {
		p.hang(line+strings.Repeat(" ", max(0, indent-ansi.StringWidth(line))), columns[last].style, rows[i][last])
	}
}
