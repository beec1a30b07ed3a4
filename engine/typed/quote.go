package typed

import (
	"slices"
	"strings"
	"unicode"
)

// Join makes a line that a POSIX shell splits into exactly these arguments.
func Join(args []string) string {
	quoted := make([]string, len(args))
	for i, arg := range args {
		quoted[i] = arg
		if !isPlain(arg) || i == 0 && (strings.Contains(arg, "=") || slices.Contains(keywords, arg)) {
			quoted[i] = "'" + strings.ReplaceAll(arg, "'", `'\''`) + "'"
		}
	}
	return strings.Join(quoted, " ")
}

// keywords mean something else to a shell than the program of that name, unless they are quoted.
var keywords = []string{"time", "if", "for", "while", "until", "case", "select", "function", "coproc", "repeat"}

// isPlain reports whether every shell takes a word as it is. zsh expands one that begins with an equals sign.
func isPlain(word string) bool {
	return word != "" && word[0] != '=' && !strings.ContainsFunc(word, func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("-_./:@=+,", r)
	})
}
