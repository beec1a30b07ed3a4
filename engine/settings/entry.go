package settings

import (
	"fmt"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"agentreaper/engine/patterns"
	"agentreaper/engine/proc"
)

// MaxPattern is the most characters that a pattern may have.
const MaxPattern = 2000

// CurlyQuotes are what a word processor puts in place of straight ones.
const CurlyQuotes = "“”„‘’"

// Entry is one [[whitelist]] section.
type Entry struct {
	Pattern string
	Project string
	// Worktrees widens Project to the same folder in every worktree of its repository.
	Worktrees bool
	Until     time.Time // zero for no end

	// Where it is written. Package config fills these in, and the functions that take an Entry ignore them.
	File string
	Line int
}

// Expired reports whether the entry had an end, which has passed.
func (e Entry) Expired(now time.Time) bool { return !e.Until.IsZero() && e.Until.Before(now) }

// InForce returns the entries of the whitelist that have not expired.
func (s Settings) InForce(now time.Time) []Entry {
	return slices.DeleteFunc(slices.Clone(s.Entries), func(e Entry) bool { return e.Expired(now) })
}

// PatternFor returns the pattern that matches subject, a literal piece of a command line, as whole words.
// It returns "" for an empty subject.
func PatternFor(subject string) string {
	if subject == "" {
		return ""
	}
	var literal strings.Builder
	for _, r := range subject {
		// A regular expression sees each invalid byte as U+FFFD, as this loop does.
		if unicode.IsPrint(r) && r != utf8.RuneError && !strings.ContainsRune(CurlyQuotes, r) {
			literal.WriteString(regexp.QuoteMeta(string(r)))
		} else {
			fmt.Fprintf(&literal, `\x{%x}`, r)
		}
	}
	return patterns.WordStart + literal.String() + patterns.WordEnd
}

// WouldCover reports whether an entry that was made for these processes can be stored, and would then match them.
func (e Entry) WouldCover(members []*proc.Process) bool {
	if utf8.RuneCountInString(e.Pattern) > MaxPattern || !utf8.ValidString(e.Project) {
		return false
	}
	pattern, err := regexp.Compile(e.Pattern)
	return err == nil && slices.ContainsFunc(members, func(p *proc.Process) bool { return pattern.MatchString(p.UnmaskedLine()) })
}

// SubjectOf returns the subject of a pattern that PatternFor made, and any other pattern as it is.
func SubjectOf(pattern string) string {
	inner, err := syntax.Parse(strings.TrimSuffix(strings.TrimPrefix(pattern, patterns.WordStart), patterns.WordEnd), syntax.Perl)
	if err != nil || inner.Op != syntax.OpLiteral || PatternFor(string(inner.Rune)) != pattern {
		return pattern
	}
	return string(inner.Rune)
}
