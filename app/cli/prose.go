package cli

import (
	"strings"

	"github.com/charmbracelet/x/ansi"

	"agentreaper/engine/words"
)

// leastRoom is the narrowest column in which wrapped text still reads well.
const leastRoom = 24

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
