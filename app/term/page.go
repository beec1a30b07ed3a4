// Package term lays out text for a terminal: styles, wrapped sentences, tables and process trees. The commands and the
// full-screen view both draw with it.
package term

import (
	"io"
	"os"
	"strings"

	tty "golang.org/x/term"

	"agentreaper/engine/monitor"
	"agentreaper/engine/verdict"
	"agentreaper/engine/words"
)

// Style is an SGR parameter from the terminal's own palette, so that every theme stays readable. lipgloss is not used:
// as it is loaded it reads terminfo and may start tmux, which every `reap` command would pay for.
type Style string

// The styles.
const (
	Plain    Style = ""
	Bold     Style = "1"
	Dim      Style = "2"
	Selected Style = "7"
	Red      Style = "1;31"
	Green    Style = "1;32"
	Yellow   Style = "1;33"
)

// OfVerdict is the style of a verdict.
func OfVerdict(v verdict.Verdict) Style {
	return map[verdict.Verdict]Style{verdict.KillReady: Red, verdict.Quarantined: Yellow, verdict.Protected: Green}[v]
}

// OfState is the style of an agent's state.
func OfState(state monitor.State) Style {
	return map[monitor.State]Style{monitor.NeedsYou: Yellow, monitor.Idle: Green, monitor.Done: Dim}[state]
}

// Page collects lines. All text is cleaned on its way in, so no process can send the terminal a control.
type Page struct {
	Width  int // 0 for a pipe or a file, where nothing is wrapped or cut
	Colour bool
	Lines  []string
}

// For returns an empty page that suits w.
func For(w io.Writer) *Page {
	file, _ := w.(*os.File)
	if !Is(w) {
		return &Page{}
	}
	width, _, _ := tty.GetSize(int(file.Fd())) // 0 if it is unknown
	return &Page{Width: width, Colour: os.Getenv("NO_COLOR") == ""}
}

// Is reports whether w is a terminal that understands escape sequences.
func Is(w io.Writer) bool {
	file, isFile := w.(*os.File)
	return isFile && tty.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb"
}

// Paint returns text, cleaned and in a style.
func (p *Page) Paint(s Style, text string) string {
	if !p.Colour || s == Plain || text == "" {
		return words.Clean(text)
	}
	return "\x1b[" + string(s) + "m" + words.Clean(text) + "\x1b[m"
}

// Add adds lines that have been through Paint.
func (p *Page) Add(painted ...string) { p.Lines = append(p.Lines, painted...) }

// Line adds a line that is never wrapped.
func (p *Page) Line(s Style, text string) { p.Add(p.Paint(s, text)) }

// Blank adds an empty line.
func (p *Page) Blank() { p.Add("") }

// Heading starts a section, below an empty line.
func (p *Page) Heading(text string) { p.Add("", p.Paint(Bold, text)) }

// Flush writes the lines to w, and empties the page.
func (p *Page) Flush(w io.Writer) (err error) {
	if len(p.Lines) > 0 {
		_, err = io.WriteString(w, strings.Join(p.Lines, "\n")+"\n")
	}
	p.Lines = nil
	return err
}
