package cli

import (
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"agentreaper/engine/words"
)

const (
	// leastRoom is the narrowest column in which wrapped text still reads well.
	leastRoom = 24
	// An elastic column shrinks to roomyCell before another is left out, and to leastCell once none can be.
	roomyCell, leastCell = 18, 12
)

func (p *page) fits(line string) bool { return p.width == 0 || ansi.StringWidth(line) <= p.width }

// prose prints a sentence, wrapped to the terminal below its own indent.
func (p *page) prose(s style, text string) {
	body := strings.TrimLeft(text, " ")
	p.hang(text[:len(text)-len(body)], s, body)
}

// hang prints text after a painted lead, and wraps it to start where it began. If the lead leaves too little room, the
// text goes below it.
func (p *page) hang(lead string, s style, text string) {
	text, indent := words.Clean(text), ansi.StringWidth(lead)
	if p.fits(lead + text) {
		p.write(lead + p.paint(s, text))
		return
	}
	if p.width-indent < leastRoom {
		if strings.TrimSpace(lead) != "" {
			p.write(strings.TrimRight(lead, " "))
		}
		lead, indent = "    ", 4
	}
	for _, line := range wrap(text, p.width-indent) {
		p.write(lead + p.paint(s, line))
		lead = strings.Repeat(" ", indent)
	}
}

// wrap breaks text at spaces only, unlike ansi.Wordwrap, so that flags and paths can be copied whole.
func wrap(text string, room int) (lines []string) {
	line, used := "", 0
	for _, word := range unbroken(text, room) {
		if used > 0 && used+ansi.StringWidth(strings.TrimSuffix(word, " ")) > room {
			lines, line, used = append(lines, strings.TrimRight(line, " ")), "", 0
		}
		line, used = line+word, used+ansi.StringWidth(word)
	}
	return append(lines, line)
}

// unbroken splits text after its spaces, but keeps a `quoted command` in one piece while it fits a line.
func unbroken(text string, room int) (pieces []string) {
	for word := range strings.SplitAfterSeq(text, " ") {
		if last := len(pieces) - 1; last >= 0 && strings.Count(pieces[last], "`")%2 == 1 && ansi.StringWidth(pieces[last]+word) <= room {
			pieces[last] += word
		} else {
			pieces = append(pieces, word)
		}
	}
	return pieces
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
