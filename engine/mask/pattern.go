package mask

import (
	"regexp"
	"strings"
	"sync"
)

// Pattern hides the secrets in the source of a regular expression that is matched against command lines. The rest stays
// as it was written, so a pattern that holds no secret comes back as it is.
func Pattern(source string) string {
	plain, origins := matchedText(source)
	secrets := secretsIn(plain)
	for i, secret := range secrets {
		secrets[i] = span{origins[secret.from], origins[secret.to]}
	}
	return hide(source, secrets)
}

// patternSyntax finds what does not stand for itself. Brackets around a word are taken for a list that was pasted in.
var patternSyntax = sync.OnceValue(func() *regexp.Regexp {
	const class = `\[(?:\[:[a-z]+:\]|\w-\w|\\.|\w{0,3}[^\]\w\\])*\w{0,3}\]`
	const repeat = `(?:[*+?]|\{[\d,]+\})`
	return regexp.MustCompile(`\(\^\|\[\\s/"'\]\)|\(\$\|\[\\s/"'\]\)|\(\?[a-zA-Z]*[:)]|\\x\{\w+\}|(?:\\[sSwWdD]|` + class + `)` + repeat + `*|\.` +
		repeat + `+| [*+]|\\.|^\^|\$$`)
})

// matchedText is roughly the text that a pattern matches, with the position in source of each byte and of the end.
func matchedText(source string) (text string, origins []int) {
	var plain []byte
	write := func(part string, origin, step int) {
		for i := range len(part) {
			plain, origins = append(plain, part[i]), append(origins, origin+i*step)
		}
	}
	copied := 0
	for _, match := range patternSyntax().FindAllStringIndex(source, -1) {
		write(source[copied:match[0]], copied, 1)
		write(standIn(source[match[0]:match[1]]), match[0], 0)
		copied = match[1]
	}
	write(source[copied:], copied, 1)
	return string(plain), append(origins, len(source))
}

// standIn is the text for one piece of syntax. A wildcard becomes a line break, which ends a value and starts none.
func standIn(syntax string) string {
	switch {
	case len(syntax) == 2 && syntax[0] == '\\' && !isLetter(syntax[1]):
		return syntax[1:]
	case syntax[0] == '(' || strings.HasPrefix(syntax, "[^"):
		return "\n"
	case syntax[0] == '[' && strings.Contains(syntax, "="):
		return "="
	case strings.Contains(syntax, " ") || strings.Contains(syntax, `\s`):
		return " "
	}
	return "\n"
}
