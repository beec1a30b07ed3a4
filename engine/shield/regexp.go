package shield

import (
	"regexp"
	"strings"
)

// dialect is how a tool reads a pattern.
type dialect struct {
	extended, fixed, perl bool
	// plainPOSIX says that \b, \w and the like mean nothing, as in macOS's pgrep.
	plainPOSIX              bool
	whole, word, ignoreCase bool
}

// compileAll returns an expression that matches what any of the patterns does. It fails for what Go would read differently.
func compileAll(patterns []string, d dialect) (*regexp.Regexp, bool) {
	const longestPattern = 4096
	translated := make([]string, len(patterns))
	for i, pattern := range patterns {
		inGo, ok := d.translate(pattern)
		if !ok || len(pattern) > longestPattern {
			return nil, false
		}
		translated[i] = "(?:" + inGo + ")"
	}
	expression := strings.Join(translated, "|")
	switch {
	case d.whole:
		expression = "^(?:" + expression + ")$"
	case d.word:
		expression = `(?:^|\W)(?:` + expression + `)(?:\W|$)`
	}
	if d.ignoreCase {
		expression = "(?i)" + expression
	}
	compiled, err := regexp.Compile(expression)
	return compiled, err == nil
}

func (d dialect) translate(pattern string) (inGo string, ok bool) {
	switch {
	case d.fixed:
		return regexp.QuoteMeta(pattern), true
	case d.perl:
		return pattern, true
	case d.extended && strings.Contains(pattern, "(?"):
		return "", false
	}
	// In a basic expression these are special only after a backslash.
	const swapped = "(){}|+?"
	var out strings.Builder
	for i := 0; i < len(pattern); i++ {
		c, escaped := pattern[i], false
		if c == '\\' && i+1 < len(pattern) {
			i++
			c, escaped = pattern[i], true
		}
		switch {
		case c == '[' && !escaped:
			length := bracketLength(pattern[i:])
			if length == 0 {
				return "", false
			}
			out.WriteString(strings.ReplaceAll(pattern[i:i+length], `\`, `\\`))
			i += length - 1
		case !d.extended && strings.IndexByte(swapped, c) >= 0:
			if !escaped {
				out.WriteByte('\\')
			}
			out.WriteByte(c)
		case !escaped:
			out.WriteByte(c)
		case !d.plainPOSIX && (c == '<' || c == '>'):
			out.WriteString(`\b`)
		case !d.plainPOSIX && strings.IndexByte("bBwWsS", c) >= 0:
			out.WriteString(`\` + string(c))
		case c >= '0' && c <= '9', c >= 'a' && c <= 'z', c >= 'A' && c <= 'Z', c > '~':
			return "", false
		default:
			out.WriteString(regexp.QuoteMeta(string(c)))
		}
	}
	return out.String(), true
}

// bracketLength measures the set, such as [^]a[:digit:]], that pattern begins with. It is zero if that never ends.
func bracketLength(pattern string) int {
	rest := strings.TrimPrefix(strings.TrimPrefix(pattern[1:], "^"), "]")
	for rest != "" {
		if _, after, closed := strings.Cut(rest, ":]"); closed && strings.HasPrefix(rest, "[:") {
			rest = after
			continue
		}
		if rest[0] == ']' {
			return len(pattern) - len(rest) + 1
		}
		rest = rest[1:]
	}
	return 0
}
