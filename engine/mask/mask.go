// Package mask hides the tokens, keys and passwords in command lines, so that they can be shown and stored.
package mask

import (
	"strings"
	"unicode/utf8"
)

const (
	hidden    = "***"
	lineLimit = 2000
	// readLimit bounds the work on a huge command line. It leaves room for what masking takes out.
	readLimit = 8 * lineLimit
)

// Line joins a command line, hides its secrets, and clips it to 2,000 characters.
func Line(args []string) string { return Clipped(args, lineLimit) }

// Clipped is Line with a limit of the caller's. Clipping comes last, because half a secret is not recognised as one.
func Clipped(args []string, limit int) string {
	for len(args) > 0 && args[len(args)-1] == "" {
		args = args[:len(args)-1]
	}
	var m masker
	var line strings.Builder
	previous, room := "", readLimit
	for i, arg := range args {
		if i > 0 {
			line.WriteByte(' ')
		}
		if len(arg) >= room {
			wholeWords := arg[:strings.LastIndexAny(arg[:room], " \t\n")+1]
			line.WriteString(m.argument(previous, wholeWords) + "…")
			break
		}
		line.WriteString(m.argument(previous, arg))
		previous, room = arg, room-len(arg)-1
	}
	return clip(line.String(), limit)
}

// Text hides the secrets in a script, a process title, a variable's value or a sentence.
func Text(text string) string {
	var m masker
	return m.text(text)
}

func clip(text string, limit int) string {
	if len(text) <= limit || utf8.RuneCountInString(text) <= limit {
		return text
	}
	return string([]rune(text)[:limit-1]) + "…"
}

// masker carries what one part of a command line says about the next.
type masker struct {
	// passwordFlag is the short flag that takes a password in a program that was named earlier, such as mysql's -p.
	passwordFlag string
}

// argument masks one argument. Unlike running text, it shows where a value with spaces ends.
func (m *masker) argument(previous, arg string) string {
	if m.takesSecret(previous) && !strings.HasPrefix(arg, "--") || isUserFlag(previous) && isLogin(arg) {
		return hidden
	}
	name := arg[:wordEnd(arg, 0)]
	isScript := strings.HasPrefix(previous, "-") && !strings.HasPrefix(previous, "--") && strings.HasSuffix(previous, "c")
	if rest := arg[len(name):]; len(rest) > 1 && rest[0] == '=' && !isScript && isSecretName(name) {
		return m.text(name) + "=" + hidden
	}
	return m.text(arg)
}

func (m *masker) takesSecret(flag string) bool {
	return strings.HasPrefix(flag, "-") && (flag == m.passwordFlag || wordEnd(flag, 0) == len(flag) && isSecretName(flag))
}

// span is a stretch of text to hide. It is empty if there is none.
type span struct{ from, to int }

func (m *masker) text(text string) string {
	var out strings.Builder
	copied, inPath := 0, false
	for at := 0; at < len(text); {
		if !isWordByte(text[at]) {
			inPath = continuesPath(text, at, inPath)
			at++
			continue
		}
		end := wordEnd(text, at)
		secret := secretShape(text, at, end, inPath)
		if secret.to <= secret.from {
			secret = m.secretAfter(text, at, end, inPath)
		}
		if secret.to > secret.from {
			out.WriteString(text[copied:secret.from])
			out.WriteString(hidden)
			copied, end = secret.to, secret.to
		}
		at = end
	}
	if copied == 0 {
		return text
	}
	return out.String() + text[copied:]
}

// continuesPath reports whether what follows the punctuation at text[at] is part of a file's path. The path of a URL
// is not: webhooks keep their secret there.
func continuesPath(text string, at int, inPath bool) bool {
	switch text[at] {
	case '/':
		return inPath || !strings.HasPrefix(text[at:], "//") && (at == 0 || strings.IndexByte(" \t\n=:'\"~.(", text[at-1]) >= 0)
	case '@', '+':
		return inPath
	}
	return inPath && text[at] >= utf8.RuneSelf
}

// secretAfter finds the secret that the word text[at:end] announces.
func (m *masker) secretAfter(text string, at, end int, inPath bool) span {
	word, rest := text[at:end], text[end:]
	if flag := passwordFlagOf(word); flag != "" {
		m.passwordFlag = flag
	}
	switch {
	case strings.HasPrefix(rest, "://"):
		return userInfo(text, end+len("://"))
	case m.passwordFlag != "" && len(word) > 2 && strings.HasPrefix(word, m.passwordFlag):
		return value(text, at+2)
	case word == m.passwordFlag && rest != "" && rest[0] != ' ':
		return value(text, end)
	case rest == "":
		return span{}
	case isUserFlag(word) && (rest[0] == ' ' || rest[0] == '='):
		if login := value(text, end+1); isLogin(text[login.from:login.to]) {
			return login
		}
	case strings.HasPrefix(word, "-----BEGIN"):
		return privateKey(text, end)
	case rest[0] == ' ' && (m.takesSecret(word) || strings.EqualFold(word, "bearer")):
		if next := skip(text, end, " "); !strings.HasPrefix(text[next:], "--") {
			return value(text, next)
		}
	case rest[0] != '/' && !(inPath && rest[0] == ':'):
		return assigned(text, at, end)
	}
	return span{}
}

// assigned finds the value in NAME=value, "name": "value" and Name: value, if the name is that of a secret.
func assigned(text string, at, end int) span {
	sign := skip(text, skip(text, end, `\"'`), " ")
	if sign == len(text) || text[sign] != '=' && text[sign] != ':' {
		return span{}
	}
	name := text[at:end]
	inQuery := at > 0 && (text[at-1] == '?' || text[at-1] == '&')
	if !isSecretName(name) && !(inQuery && isSecretParameter(name)) {
		return span{}
	}
	from := sign + 1
	if text[sign] == ':' || sign > end {
		from = skip(text, from, " ")
	}
	if from == len(text) || isQuote(text[from]) || text[from] == '\\' {
		return value(text, from)
	}
	switch {
	case inQuery:
		return span{from, until(text, from, " \t\n&'\"")}
	case at > 0 && isQuote(text[at-1]) && sign == end:
		return span{from, until(text, from, text[at-1:at])}
	case text[sign] == ':' && isHeader(name):
		return span{from, headerEnd(text, from)}
	}
	secret := value(text, from)
	if isScheme(text[secret.from:secret.to]) {
		secret.to = value(text, skip(text, secret.to, " ")).to
	}
	return secret
}

// value is the shell word or JSON string that starts at from, less the quotes around it.
func value(text string, from int) span {
	if open := skip(text, from, `\`); open < len(text) && isQuote(text[open]) {
		// A quote inside a quoted script is written '\'' or '"'"'.
		for _, quote := range []string{`'\''`, `'"'"'`, text[from : open+1]} {
			if strings.HasPrefix(text[from:], quote) {
				return quoted(text, from+len(quote), quote)
			}
		}
	}
	to := from
	for to < len(text) && text[to] != ' ' && text[to] != '\t' && text[to] != '\n' {
		switch {
		case text[to] == '\\':
			to++
		case isQuote(text[to]) && to+1 < len(text) && isWordByte(text[to+1]):
			to += strings.IndexByte(text[to+1:], text[to]) + 1
		}
		to++
	}
	to = min(to, len(text))
	return span{from, from + len(strings.TrimRight(text[from:to], `'";`))}
}

func quoted(text string, from int, quote string) span {
	for to := from; to < len(text); to++ {
		if strings.HasPrefix(text[to:], quote) {
			return span{from, to}
		}
		if text[to] == '\\' {
			to++
		}
	}
	return span{from, len(text)}
}

// headerEnd is where an unquoted header, which may hold spaces, gives way to the next flag or line.
func headerEnd(text string, from int) int {
	to := until(text, from, "\n")
	if flag := strings.Index(text[from:to], " -"); flag >= 0 {
		return from + flag
	}
	return to
}

// userInfo is what precedes the host of a URL. People leave / and @ unescaped in passwords.
func userInfo(text string, from int) span {
	url := text[from:until(text, from, " \t\n")]
	authority := url[:until(url, 0, "/?")]
	if _, port, ok := strings.Cut(authority, ":"); ok && !strings.ContainsAny(authority, "@[") && skip(port, 0, digits) < len(port) {
		authority = url
	}
	if at := strings.LastIndexByte(authority, '@'); at > 0 && authority[:at] != "git" {
		return span{from, from + at}
	}
	return span{}
}

func privateKey(text string, from int) span {
	if !strings.Contains(text[from:min(from+40, len(text))], "PRIVATE KEY") {
		return span{}
	}
	if length := strings.Index(text[from:], "-----END"); length >= 0 {
		return span{from, from + length}
	}
	return span{from, len(text)}
}

const digits = "0123456789"

func isQuote(b byte) bool { return b == '"' || b == '\'' }

func isWordByte(b byte) bool { return classOf(b) != other || b == '_' || b == '-' || b == '.' }

func wordEnd(text string, at int) int {
	for at < len(text) && isWordByte(text[at]) {
		at++
	}
	return at
}

// skip returns the first position from at on that holds none of set.
func skip(text string, at int, set string) int {
	for at < len(text) && strings.IndexByte(set, text[at]) >= 0 {
		at++
	}
	return at
}

// until returns the first position from at on that holds one of set, or the end.
func until(text string, at int, set string) int {
	if length := strings.IndexAny(text[at:], set); length >= 0 {
		return at + length
	}
	return len(text)
}
