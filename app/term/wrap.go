package term

import (
	"strings"

	"github.com/charmbracelet/x/ansi"

	"agentreaper/engine/words"
)

// leastRoom is the narrowest column in which wrapped text still reads well.
const leastRoom = 24

// Fits reports whether a line needs no wrapping.
func (p *Page) Fits(line string) bool { return p.Width == 0 || ansi.StringWidth(line) <= p.Width }

// Cut shortens a line that does not fit.
func (p *Page) Cut(line string) string {
	if line = words.Clean(line); p.Fits(line) {
		return line
	}
	return ansi.Truncate(line, p.Width, "…")
}

// Prose adds a sentence, wrapped to the terminal below its own indent.
func (p *Page) Prose(s Style, text string) {
	body := strings.TrimLeft(text, " ")
	p.Hang(text[:len(text)-len(body)], s, body)
}

// Hang adds text after a painted lead, and wraps it to start where it began. If the lead leaves too little room, the
// text goes below it.
func (p *Page) Hang(lead string, s Style, text string) {
	text, indent := words.Clean(text), ansi.StringWidth(lead)
	if p.Fits(lead + text) {
		p.Add(lead + p.Paint(s, text))
		return
	}
	if p.Width-indent < leastRoom {
		if strings.TrimSpace(lead) != "" {
			p.Add(strings.TrimRight(lead, " "))
		}
		lead, indent = "    ", 4
	}
	for _, line := range wrap(text, p.Width-indent) {
		p.Add(lead + p.Paint(s, line))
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
		last := len(pieces) - 1
		if last >= 0 && strings.Count(pieces[last], "`")%2 == 1 && ansi.StringWidth(pieces[last]+word) <= room {
			pieces[last] += word
		} else {
			pieces = append(pieces, word)
		}
	}
	return pieces
}
