package term

import (
	"slices"
	"strings"
	"testing"

	"github.com/charmbracelet/x/ansi"
	"pgregory.net/rapid"
)

func drawn(t rapid.TB, width int, draw func(*Page)) string {
	var text strings.Builder
	p := &Page{Width: width, Colour: true}
	draw(p)
	if err := p.Flush(&text); err != nil {
		t.Fatal(err)
	}
	plain := ansi.Strip(text.String())
	for line := range strings.Lines(plain) {
		if width > 0 && ansi.StringWidth(line) > width {
			t.Fatalf("a line is over %d columns:\n%s", width, plain)
		}
	}
	return plain
}

func TestProseFitsAndKeepsEveryWordWhole(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		sentence := rapid.SliceOfN(rapid.StringMatching("[a-z/語`-]{1,10}"), 1, 40).Draw(t, "sentence")
		lead := strings.Repeat(" ", rapid.IntRange(0, 70).Draw(t, "indent"))
		got := drawn(t, rapid.IntRange(30, 120).Draw(t, "width"), func(p *Page) { p.Hang(lead, Dim, strings.Join(sentence, " ")) })
		if !slices.Equal(strings.Fields(got), sentence) {
			t.Fatalf("%q became %q", sentence, got)
		}
	})
}

func TestAQuotedCommandStaysOnOneLine(t *testing.T) {
	want := []string{"It waits for you:", "`reap kill 412` reaps it."}
	if got := wrap(strings.Join(want, " "), 28); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestATableFitsATerminalAndIsWholeInAPipe(t *testing.T) {
	row := []string{"123456", strings.Repeat("name", 10), "shop", "Claude Code", ":5173 :5174", "12 min", "310 MB", "590%", "reaped at the next sweep"}
	columns := []Column{{Title: "PID"}, {Style: Bold, Elastic: true}, {}, {Drop: 1}, {Drop: 4}, {Drop: 3}, {Right: true}, {Drop: 2}, {}}
	table := func(p *Page) { p.Table(columns, [][]string{row}) }
	for width, kept := range map[int][]string{0: row, 120: row[2:], 80: {row[0], "namename", row[2], row[6], row[8]}} {
		for _, cell := range kept {
			if got := drawn(t, width, table); !strings.Contains(got, cell) {
				t.Errorf("at %d columns, %q is missing from:\n%s", width, cell, got)
			}
		}
	}
}

func TestSeveralElasticColumnsAreCutFromTheRight(t *testing.T) {
	long := strings.Repeat("語", 15)
	got := drawn(t, 40, func(p *Page) {
		p.Table([]Column{{Elastic: true}, {Elastic: true}}, [][]string{{long, "\x1b[2J" + long}})
	})
	if want := "  " + strings.Repeat("語", 11) + "…   \ufffd[2J語語語…\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
