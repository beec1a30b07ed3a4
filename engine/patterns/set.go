package patterns

import (
	"slices"
	"strings"
)

// Matcher is a regular expression for command lines.
type Matcher interface {
	MatchString(line string) bool
	String() string
}

// Set matches many patterns at once. Those that the menu writes are looked up by the words of a line, so a line costs
// the same however many of them there are.
type Set struct {
	all []Matcher
	// byWord holds the positions of the patterns that match only a line with that word, and others those of the rest.
	byWord map[string][]int
	others []int
}

// NewSet keeps all, which must not change afterwards.
func NewSet(all []Matcher) *Set {
	s := &Set{all: all, byWord: map[string][]int{}}
	for i, p := range all {
		words := strings.FieldsFunc(WordsOf(p.String()), endsWord)
		if len(words) == 0 {
			s.others = append(s.others, i)
			continue
		}
		last := words[len(words)-1] // the first is often an interpreter, which many lines share
		s.byWord[last] = append(s.byWord[last], i)
	}
	return s
}

// Matching returns the positions of the patterns that line matches, in order.
func (s *Set) Matching(line string) []int {
	positions := slices.Clone(s.others)
	if len(s.byWord) > 0 {
		for word := range strings.FieldsFuncSeq(line, endsWord) {
			positions = append(positions, s.byWord[word]...)
		}
		slices.Sort(positions)
	}
	return slices.DeleteFunc(slices.Compact(positions), func(i int) bool { return !s.all[i].MatchString(line) })
}

// endsWord reports whether r is one of the boundaries, of which the slash comes last in ASCII.
func endsWord(r rune) bool { return r <= '/' && strings.IndexByte(boundaries, byte(r)) >= 0 }
