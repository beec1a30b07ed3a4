// Package patterns matches the user's regular expressions against command lines. Package regexp takes tens of
// microseconds to compile a pattern, and as long again for each long line. Nearly every line lacks some text that the
// pattern needs, so that is looked for first, and most patterns are never compiled.
package patterns

import (
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"
)

// WordStart and WordEnd surround the literal text in a pattern that the menu writes.
const WordStart, WordEnd = `(^|[\s/"'])`, `($|[\s/"'])`

// Pattern matches exactly what package regexp would. It may be used from several goroutines.
type Pattern struct {
	source string
	// words is set if the pattern is that text between WordStart and WordEnd.
	words string
	// clues, if there are any, are texts of which every match holds one.
	clues []clue

	compile  sync.Once
	compiled *regexp.Regexp
}

// clue is a piece of literal text. One that may be in any case is kept in lower case.
type clue struct {
	text    string
	anyCase bool
}

// Compile fails with the error that regexp.Compile would give.
func Compile(source string) (*Pattern, error) {
	if words := WordsOf(source); words != "" {
		return &Pattern{source: source, words: words}, nil
	}
	parsed, err := syntax.Parse(source, syntax.Perl)
	if err != nil {
		return nil, err
	}
	return &Pattern{source: source, clues: cluesOf(parsed)}, nil
}

// WordsOf returns the text of a pattern that is only plain text between WordStart and WordEnd, or "".
func WordsOf(source string) string {
	rest, starts := strings.CutPrefix(source, WordStart)
	quoted, ends := strings.CutSuffix(rest, WordEnd)
	words := strings.ReplaceAll(quoted, `\`, "")
	if !starts || !ends || regexp.QuoteMeta(words) != quoted || !isPlain(words) {
		return ""
	}
	return words
}

// isPlain reports whether text matches only its own bytes. To a regular expression, every invalid byte is U+FFFD.
func isPlain(text string) bool { return !strings.ContainsRune(text, utf8.RuneError) }

// cluesOf returns texts of which every match holds one, or nil if it knows of none.
func cluesOf(re *syntax.Regexp) (clues []clue) {
	switch re.Op {
	case syntax.OpLiteral:
		text, anyCase := string(re.Rune), re.Flags&syntax.FoldCase != 0
		if !anyCase && isPlain(text) {
			return []clue{{text: text}}
		}
		if anyCase && slices.Max(re.Rune) <= unicode.MaxASCII {
			return []clue{{strings.ToLower(text), true}}
		}
	case syntax.OpCapture, syntax.OpPlus:
		return cluesOf(re.Sub[0])
	case syntax.OpConcat:
		for _, part := range re.Sub {
			if others := cluesOf(part); shortest(others) > shortest(clues) {
				clues = others
			}
		}
	case syntax.OpAlternate:
		for _, choice := range re.Sub {
			others := cluesOf(choice)
			if others == nil {
				return nil
			}
			clues = append(clues, others...)
		}
	}
	return clues
}

// shortest is the length of the clue that says least.
func shortest(clues []clue) int {
	if clues == nil {
		return 0
	}
	return len(slices.MinFunc(clues, func(a, b clue) int { return len(a.text) - len(b.text) }).text)
}

func (c clue) mayBeIn(line string) bool {
	if !c.anyCase {
		return strings.Contains(line, c.text)
	}
	for _, first := range []byte{c.text[0], byte(unicode.ToUpper(rune(c.text[0])))} {
		for rest := line; ; rest = rest[1:] {
			i := strings.IndexByte(rest, first)
			if i < 0 || len(rest)-i < len(c.text) {
				break
			}
			rest = rest[i:]
			if strings.EqualFold(rest[:len(c.text)], c.text) {
				return true
			}
		}
	}
	// The long s and the Kelvin sign count as an s and a k.
	return strings.Contains(line, "\u017f") || strings.Contains(line, "\u212a")
}

// String returns the pattern as it was written.
func (p *Pattern) String() string { return p.source }

// MatchString reports whether line holds a match.
func (p *Pattern) MatchString(line string) bool {
	if p.words != "" {
		return holdsWords(line, p.words)
	}
	if p.clues != nil && !slices.ContainsFunc(p.clues, func(c clue) bool { return c.mayBeIn(line) }) {
		return false
	}
	p.compile.Do(func() { p.compiled = regexp.MustCompile(p.source) }) // whatever parses also compiles
	return p.compiled.MatchString(line)
}

func holdsWords(line, words string) bool {
	isBoundary := func(i int) bool { return i < 0 || i == len(line) || endsWord(rune(line[i])) }
	for from := 0; ; {
		i := strings.Index(line[from:], words)
		if i < 0 {
			return false
		}
		if isBoundary(from+i-1) && isBoundary(from+i+len(words)) {
			return true
		}
		from += i + 1
	}
}
