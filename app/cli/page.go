package cli

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strings"
	"unicode"

	"github.com/charmbracelet/x/ansi"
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

// jsonFormat is the "format" field of every JSON document. It changes only if a field is removed or changes meaning.
const jsonFormat = 1

// jsonFlag gives cmd the --json flag.
func jsonFlag(cmd *cobra.Command) *bool { return cmd.Flags().Bool("json", false, "print JSON") }

// printJSON prints document on one line.
func printJSON[T any](cmd *cobra.Command, document T) error {
	encoded, err := json.Marshal(document)
	if err != nil {
		return err
	}
	// JSON allows DEL, the C1 controls and direction overrides unescaped, and a terminal would act on them.
	out := bufio.NewWriterSize(cmd.OutOrStdout(), 32<<10)
	for _, r := range string(encoded) {
		if r >= unicode.MaxASCII && (unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r)) {
			_, _ = fmt.Fprintf(out, `\u%04x`, r)
		} else {
			_, _ = out.WriteRune(r)
		}
	}
	_ = out.WriteByte('\n')
	return out.Flush()
}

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
