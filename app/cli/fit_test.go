package cli

import (
	"slices"
	"strings"
	"testing"

	"github.com/charmbracelet/x/ansi"
	"pgregory.net/rapid"
)

func drawn(t rapid.TB, width int, draw func(*page)) string {
	var text strings.Builder
	p := pageOn(&text)
	p.width, p.colour = width, true
	draw(p)
	if err := p.flush(); err != nil {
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
		got := drawn(t, rapid.IntRange(30, 120).Draw(t, "width"), func(p *page) { p.hang(lead, dim, strings.Join(sentence, " ")) })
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

func TestFindingsFitATerminalAndAreWholeInAPipe(t *testing.T) {
	row := []string{"123456", strings.Repeat("name", 10), "shop", "Claude Code", ":5173 :5174", "12 min", "310 MB", "590%", "reaped at the next sweep"}
	table := func(p *page) { p.table(findingColumns, [][]string{row}) }
	for width, kept := range map[int][]string{0: row, 120: row[2:], 80: {row[0], "namename", row[2], row[6], row[8]}} {
		for _, cell := range kept {
			if got := drawn(t, width, table); !strings.Contains(got, cell) {
				t.Errorf("at %d columns, %q is missing from:\n%s", width, cell, got)
			}
		}
	}
}
