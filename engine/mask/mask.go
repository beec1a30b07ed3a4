// Package mask hides the tokens, keys and passwords in command lines, so that they can be shown and stored.
package mask

import (
	"strings"
	"unicode/utf8"

	"agentreaper/engine/words"
)

const (
	hidden    = "***"
	lineLimit = 2000
	textLimit = 16_000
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
	// room bounds the work on a huge command line, and allows for what masking takes out.
	previous, room := "", 4*limit+1024
	for i, arg := range args {
		if i > 0 {
			line.WriteByte(' ')
		}
		if len(arg) >= room {
			line.WriteString(m.argument(previous, wholeWords(arg, room)) + "…")
			break
		}
		line.WriteString(m.argument(previous, arg))
		previous, room = arg, room-len(arg)-1
	}
	return words.Clip(line.String(), limit)
}

// Text hides the secrets in a script, a process title, a variable's value or a sentence. It cuts what is
// longer than 16,000 bytes.
func Text(text string) string {
	var m masker
	if len(text) > textLimit {
		return m.text(wholeWords(text, textLimit)) + "…"
	}
	return m.text(text)
}

func wholeWords(text string, limit int) string {
	return text[:strings.LastIndexAny(text[:limit], " \t\n")+1]
}

// isFilePath recognises the value in --key ./server.pem, which is where a secret is and not the secret.
func isFilePath(value string) bool {
	rooted := strings.HasPrefix(strings.TrimLeft(value, ".~"), "/")
	return rooted && strings.Contains(value[1:], ".") && strings.IndexFunc(value, func(r rune) bool { return r != '/' && r != '~' && (r >= utf8.RuneSelf || !isWordByte(byte(r))) }) < 0
}

// masker carries what one part of a command line says about the next.
type masker struct {
	// passwordFlag is the short flag that takes a password in a program that was named earlier, such as mysql's -p.
	passwordFlag string
}

// argument masks one argument. Unlike running text, it shows where a value with spaces ends.
func (m *masker) argument(previous, arg string) string {
	if m.takesSecret(previous) && !strings.HasPrefix(arg, "--") && !isFilePath(arg) || isUserFlag(previous) && isLogin(arg) {
		return hidden
	}
	name := arg[:wordEnd(arg, 0)]
	isScript := strings.HasPrefix(previous, "-") && !strings.HasPrefix(previous, "--") && strings.HasSuffix(previous, "c")
	if rest := arg[len(name):]; len(rest) > 1 && rest[0] == '=' && !isScript && isSecretName(name) && !isFilePath(rest[1:]) {
		return m.text(name) + "=" + hidden
	}
	return m.text(arg)
}

func (m *masker) takesSecret(flag string) bool {
	return strings.EqualFold(flag, "bearer") || strings.HasPrefix(flag, "-") && (flag == m.passwordFlag || wordEnd(flag, 0) == len(flag) && isSecretName(flag))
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
		if secret.to > secret.from && !isFilePath(text[secret.from:secret.to]) {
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
	case rest[0] == ' ' && m.takesSecret(word):
		if next := skip(text, end, " "); !strings.HasPrefix(text[next:], "--") {
			return value(text, next)
		}
	case rest[0] != '/' && (!inPath || rest[0] != ':'):
		return assigned(text, at, end)
	}
	return span{}
}
