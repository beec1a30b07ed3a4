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
	// lengths has a bit for the length of each of those words, which spares most words of a line the lookup.
	lengths uint64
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
		s.byWord[last], s.lengths = append(s.byWord[last], i), s.lengths|lengthBit(last)
	}
	return s
}

// Matching returns the positions of the patterns that match args, joined by spaces, in order.
func (s *Set) Matching(args []string) []int {
	positions := slices.Clone(s.others)
	for _, arg := range args {
		for start := 0; start < len(arg) && s.lengths != 0; {
			end := start
			for end < len(arg) && !endsWord(rune(arg[end])) {
				end++
			}
			if word := arg[start:end]; s.lengths&lengthBit(word) != 0 {
				positions = append(positions, s.byWord[word]...)
			}
			start = end + 1
		}
	}
	if len(positions) == 0 {
		return nil
	}
	line := strings.Join(args, " ")
	slices.Sort(positions)
	return slices.DeleteFunc(slices.Compact(positions), func(i int) bool { return !s.all[i].MatchString(line) })
}

func lengthBit(word string) uint64 { return 1 << (len(word) % 64) }

const boundaryBits uint64 = 1<<' ' | 1<<'\t' | 1<<'\n' | 1<<'\f' | 1<<'\r' | 1<<'/' | 1<<'"' | 1<<'\''

// endsWord reports whether r is one of the characters that WordStart and WordEnd match.
func endsWord(r rune) bool { return boundaryBits>>uint32(r)&1 != 0 }
