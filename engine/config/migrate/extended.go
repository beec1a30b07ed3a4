package migrate

import (
	"errors"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// fromExtended rewrites a POSIX extended regular expression, with the GNU and BSD word boundaries, in Go's syntax.
// It refuses what the two would read differently and has no sure translation.
func fromExtended(extended string) (string, error) {
	var out strings.Builder
	for rest, previous := extended, ""; rest != ""; {
		length, piece, err := nextPiece(rest)
		switch {
		case err != nil:
			return "", err
		case piece == "?" && previous == "(":
			return "", errors.New("(? means nothing in the shell tool's patterns, so this one never matched")
		case piece == "?" && (previous == "+" || previous == "}"):
			return "", errors.New("a ? after a repeat has another meaning here: put the repeat in parentheses")
		case (piece == " " || piece == `\ `) && (previous == "" || length == len(rest)):
			piece = "[ ]" // settings take a bare space at either end for a slip
		}
		out.WriteString(piece)
		rest, previous = rest[length:], piece
	}
	return out.String(), nil
}

// nextPiece translates the first character, escape or bracket expression, and says how many bytes that was.
func nextPiece(rest string) (length int, piece string, err error) {
	for _, boundary := range []string{`\<`, `\>`, "[[:<:]]", "[[:>:]]"} {
		if strings.HasPrefix(rest, boundary) {
			return len(boundary), `\b`, nil
		}
	}
	switch {
	case strings.HasPrefix(rest, "{,"):
		return 2, "{0,", nil
	case rest[0] == '[':
		return bracket(rest)
	case rest[0] != '\\' || len(rest) == 1:
		_, size := utf8.DecodeRuneInString(rest)
		return size, rest[:size], nil
	}
	escaped, size := utf8.DecodeRuneInString(rest[1:])
	switch {
	case unicode.IsDigit(escaped):
		return 0, "", errors.New("back-references are not supported")
	case unicode.IsLetter(escaped) && !strings.ContainsRune("bBsSwW", escaped):
		return 0, "", fmt.Errorf(`\%c is a plain %[1]c to the shell tool, and would match more here: write what you meant`, escaped)
	default:
		return 1 + size, rest[:1+size], nil
	}
}

// bracket translates a bracket expression, inside which POSIX takes a backslash for itself.
func bracket(rest string) (length int, piece string, err error) {
	first := len(rest) - len(strings.TrimPrefix(rest[1:], "^"))
	for i := first; i < len(rest); i++ {
		switch tail := rest[i:]; {
		case tail[0] == ']' && i > first:
			return i + 1, strings.ReplaceAll(rest[:i+1], `\`, `\\`), nil
		case strings.HasPrefix(tail, "[=") || strings.HasPrefix(tail, "[."):
			return 0, "", errors.New("collating elements and equivalence classes are not supported")
		case strings.HasPrefix(tail, "[:") && strings.Contains(tail, ":]"):
			i += strings.Index(tail, ":]") + 1
		}
	}
	return 0, "", errors.New("a [ is never closed")
}
