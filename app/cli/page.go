package cli

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"agentreaper/engine/words"
)

// style is an SGR parameter. Only the terminal's own palette is used, so every theme stays readable.
type style string

const (
	plain  style = ""
	bold   style = "1"
	dim    style = "2"
	red    style = "1;31"
	green  style = "1;32"
	yellow style = "1;33"
)

// page is a command's output. All text is cleaned on its way through, so no process can send the terminal a control.
type page struct {
	out    *bufio.Writer
	colour bool
	width  int // the terminal's, or 0 for a pipe or a file, where nothing is wrapped or cut
}

func newPage(cmd *cobra.Command) *page { return pageOn(cmd.OutOrStdout()) }

func pageOn(w io.Writer) *page {
	file, terminal := asTerminal(w)
	p := &page{out: bufio.NewWriterSize(w, 32<<10), colour: terminal && os.Getenv("NO_COLOR") == ""}
	if terminal {
		if width, _, err := term.GetSize(int(file.Fd())); err == nil {
			p.width = width
		}
	}
	return p
}

// asTerminal reports whether w is a terminal that understands escape sequences.
func asTerminal(w io.Writer) (*os.File, bool) {
	file, isFile := w.(*os.File)
	return file, isFile && term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb"
}

func isTerminal(cmd *cobra.Command) bool {
	_, terminal := asTerminal(cmd.OutOrStdout())
	return terminal
}

func (p *page) paint(s style, text string) string {
	if text = words.Clean(text); !p.colour || s == plain || text == "" {
		return text
	}
	return "\x1b[" + string(s) + "m" + text + "\x1b[m"
}

func (p *page) line(text string) { p.styled(plain, text) }

func (p *page) styled(s style, text string) { p.write(p.paint(s, text)) }

// write adds a line that has been through paint. A failed write is reported by flush.
func (p *page) write(painted string) { _, _ = p.out.WriteString(painted + "\n") }

func (p *page) flush() error { return p.out.Flush() }

// confirm asks a question that defaults to no. With no terminal to ask on, it fails and names the --yes flag.
func confirm(cmd *cobra.Command, question string) (bool, error) {
	if file, isFile := cmd.InOrStdin().(*os.File); !isFile || !term.IsTerminal(int(file.Fd())) {
		return false, usageError{fmt.Errorf("there is no terminal to ask %q on: pass --yes", question)}
	}
	cmd.PrintErr(words.Clean(question) + " [y/N] ")
	answer, _ := bufio.NewReader(cmd.InOrStdin()).ReadString('\n') // end of input is no
	answer = strings.ToLower(strings.TrimSpace(answer))
	return answer == "y" || answer == "yes", nil
}

// say prints the one line that is a command's whole output.
func say(cmd *cobra.Command, line string) error {
	out := newPage(cmd)
	out.prose(plain, line)
	return out.flush()
}

// remark prints to stderr what is no part of a command's output.
func remark(cmd *cobra.Command, text string) {
	out := pageOn(cmd.ErrOrStderr())
	for line := range strings.Lines(strings.TrimSpace(text)) {
		out.prose(plain, words.Clean(strings.TrimSuffix(line, "\n")))
	}
	_ = out.flush() // there is nowhere else to report it
}
