package patterns

import (
	"flag"
	"regexp"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1") // the same cases run every time, unless the command line asks for others
	m.Run()
}

func TestASetMatchesWhatEachOfItsPatternsWould(t *testing.T) {
	text := rapid.StringOfN(rapid.RuneFrom([]rune("ab é/\"'\t\n-")), 0, 6, -1)
	rapid.Check(t, func(t *rapid.T) {
		pieces := rapid.SliceOfN(text, 1, 8).Draw(t, "pieces")
		piece := rapid.SampledFrom(pieces)
		line := piece.Draw(t, "start") + text.Draw(t, "middle") + piece.Draw(t, "end")
		var all []Matcher
		var want []int
		for _, words := range pieces {
			for _, source := range []string{whole(regexp.QuoteMeta(words)), regexp.QuoteMeta(words)} {
				p, err := Compile(source)
				if err != nil {
					t.Fatal(err)
				}
				if regexp.MustCompile(source).MatchString(line) {
					want = append(want, len(all))
				}
				all = append(all, p)
			}
		}
		if got := NewSet(all).Matching(strings.Split(line, " ")); !slices.Equal(got, want) {
			t.Fatalf("%q matches %v, and should match %v", line, got, want)
		}
	})
}
