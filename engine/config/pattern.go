package config

import (
	"errors"
	"fmt"
	"regexp"
	"regexp/syntax"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"agentreaper/engine/patterns"
	"agentreaper/engine/settings"
)

const minRulePattern = 4

// lazyRegexp compiles on first use. Every command and hook starts this package, and few need any of its expressions.
func lazyRegexp(source string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(source) })
}

// pattern compiles any pattern that was probably meant as it reads. No message quotes it, as it may hold a secret.
func (f field) pattern() (*patterns.Pattern, error) {
	switch {
	case !f.quoted:
		return nil, errors.New("put it in quotes")
	case f.trimmed() == "":
		return nil, errors.New("it is empty")
	case utf8.RuneCountInString(f.value) > settings.MaxPattern:
		return nil, fmt.Errorf("it is over the limit of %d characters", settings.MaxPattern)
	case strings.ContainsFunc(f.value, unicode.IsControl):
		return nil, errors.New("it holds a control character, perhaps because " + singleQuoteAdvice)
	case CheckTyping(f.value) != nil:
		return nil, CheckTyping(f.value)
	case f.trimmed() != f.value:
		return nil, errors.New("it starts or ends with a space: remove it, or write [ ] if it must match one")
	case strings.HasPrefix(f.value, "~/"):
		return nil, errors.New("command lines hold no ~: start the pattern after it, or write the folder in full")
	case patterns.WordsOf(f.value) != "": // the menu may have written hundreds, and none needs parsing
		return patterns.Compile(f.value)
	}
	parsed, err := syntax.Parse(f.value, syntax.Perl)
	if failed, ok := errors.AsType[*syntax.Error](err); ok {
		if failed.Code == syntax.ErrMissingRepeatArgument {
			return nil, errors.New("it is not a regular expression: nothing comes before a *, + or ?. For any text, write .*")
		}
		return nil, fmt.Errorf("it is not a regular expression: %s", failed.Code)
	}
	if err == nil && expandedLength(parsed) > 2*settings.MaxPattern {
		return nil, errors.New("its counted repeats, such as {1000}, make it too large")
	}
	return patterns.Compile(f.value)
}

// dashOrLiteral finds each dash in a pattern, and the escapes and [sets] inside which a dash is left alone.
var dashOrLiteral = lazyRegexp(`\\Q.*?(?:\\E|$)|\\.|\[\^?\]?(?:\\.|\[:\w+:\]|[^\]])*\]|[` + dashes + `]`)

// protectingPattern compiles a pattern that only protects, and so is read generously: a typographic dash also matches the
// one or two hyphens that were probably typed.
func (f field) protectingPattern() (*patterns.Pattern, error) {
	compiled, err := f.pattern()
	if err != nil || !strings.ContainsAny(f.value, dashes) {
		return compiled, err
	}
	return patterns.Compile(dashOrLiteral().ReplaceAllStringFunc(f.value, func(found string) string {
		if strings.Contains(dashes, found) {
			return "(?:" + found + "|--?)"
		}
		return found
	}))
}

// expandedLength is about how long a pattern would be with its repeats written out, which is what it costs to use.
func expandedLength(parsed *syntax.Regexp) int {
	length := 0
	if parsed.Op == syntax.OpLiteral {
		length = len(parsed.Rune)
	}
	for _, part := range parsed.Sub {
		length += expandedLength(part)
	}
	return max(1, length) * max(1, parsed.Min, parsed.Max)
}

// narrowPattern compiles a pattern that can lead to a kill.
func (f field) narrowPattern() (*patterns.Pattern, error) {
	compiled, err := f.pattern()
	if err != nil {
		return nil, err
	}
	if utf8.RuneCountInString(f.value) < minRulePattern {
		return nil, fmt.Errorf(`it is under %d characters, and would match too much: for a short word, write '\b%s\b'`,
			minRulePattern, regexp.QuoteMeta(f.value))
	}
	if matchesNearlyAll(compiled) {
		return nil, errors.New("it matches nearly any command line: name the program that you mean")
	}
	return compiled, nil
}
