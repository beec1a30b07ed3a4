// Package mask makes command lines safe to show and store. It keeps what is recognisably harmless and hides the rest.
//
// A word is kept only if both its look and its place are harmless. looks.go says what looks harmless: words, numbers,
// versions and paths. places.go says where even a plain word is a secret, such as after --password.
package mask

import (
	"strings"

	"agentreaper/engine/words"
)

// Hidden stands in for what is masked.
const Hidden = "***"

const (
	lineLimit = 2000
	textLimit = 16_000

	// boundary joins arguments while they are masked, to show where a value with spaces ends. No argument can hold it.
	boundary = "\x00"
	blanks   = " \t\r\n" + boundary
)

// Line joins a command line, hides its secrets, and clips it to 2,000 characters.
func Line(args []string) string { return Clipped(args, lineLimit) }

// Clipped is Line with a limit of the caller's. Clipping comes last, because half a secret may look harmless.
func Clipped(args []string, limit int) string {
	for len(args) > 0 && args[len(args)-1] == "" {
		args = args[:len(args)-1]
	}
	// room bounds the work on a huge command line, and allows for what masking takes out.
	room := 4*limit + 1024
	var line strings.Builder
	for i := 0; i < len(args) && line.Len() <= room; i++ {
		if i > 0 {
			line.WriteString(boundary)
		}
		line.WriteString(args[i][:min(len(args[i]), room+1)])
	}
	return words.Clip(strings.ReplaceAll(upTo(line.String(), room), boundary, " "), limit)
}

// Changes reports whether masking would hide any part of a command line, however long it is.
func Changes(args []string) bool { return len(secretsIn(strings.Join(args, boundary))) > 0 }

// Text hides the secrets in a script, a process title, a variable's value or a sentence. It cuts what is
// longer than 16,000 bytes.
func Text(text string) string { return upTo(text, textLimit) }

// upTo masks the whole words that fit in limit bytes.
func upTo(text string, limit int) string {
	if len(text) > limit {
		return upTo(text[:strings.LastIndexAny(text[:limit], blanks)+1], limit) + "…"
	}
	return hide(text, secretsIn(text))
}

// span is a stretch of text to hide. It is empty if there is none.
type span struct{ from, to int }

func hide(text string, secrets []span) string {
	if len(secrets) == 0 {
		return text
	}
	var out strings.Builder
	copied := 0
	for _, secret := range secrets {
		out.WriteString(text[copied:secret.from])
		out.WriteString(Hidden)
		copied = secret.to
	}
	out.WriteString(text[copied:])
	return out.String()
}

// reader goes through a text word by word, and remembers what the earlier words say about the later ones.
type reader struct {
	text    string
	secrets []span

	previous string // the word before this one
	urlEnd   int    // where the latest URL ends
	pathEnd  int    // where the latest file path ends

	passwordFlag  string // the short flag that takes a password in a program named earlier, such as mysql's -p
	sawContainer  bool   // -e NAME passes a variable on, and is not followed by its value
	sawSecret     bool   // a secret has been named, so a later "value" is its value
	sawIdentified bool   // SQL's BY is followed by a password
	allowances
}

// allowances are what a program lets its own arguments show. They end at any character that could end its command.
type allowances struct {
	sawGit        bool // 40 hexadecimal digits are a commit
	sawCluster    bool // a name may end in the random letters of a pod
	sawAppServer  bool // module:name is an application
	sawTaskRunner bool // group:name is a task
}

// pass goes over text that holds no word to judge.
func (r *reader) pass(text string) {
	if r.allowances != (allowances{}) && strings.ContainsAny(text, ";&|)`\n") {
		r.allowances = allowances{}
	}
}

// secretsIn returns what is to be hidden, in order.
func secretsIn(text string) []span {
	r := reader{text: text}
	for at := 0; at < len(text); {
		if endsWord[text[at]] {
			r.pass(text[at : at+1])
			at++
			continue
		}
		end := wordEnd(text, at)
		placed := r.secretByPlace(at, end)
		if placed.to > placed.from && placed.from < end {
			r.checkLook(at, placed.from)
		} else {
			r.checkLook(at, end)
		}
		r.previous, at = text[at:end], end
		if placed.to > placed.from {
			r.add(placed)
			r.pass(text[placed.from:placed.to])
			r.previous, at = Hidden, placed.to
		}
	}
	return r.secrets
}

func (r *reader) add(secret span) {
	if r.text[secret.from:secret.to] != Hidden {
		r.secrets = append(r.secrets, secret)
	}
}

// checkLook hides the word text[at:end], or a part of it, unless it looks harmless.
func (r *reader) checkLook(at, end int) {
	word := r.text[at:end]
	switch {
	case word == "":
	case at < r.urlEnd || r.isBareURL(at, word):
		r.checkParts(at, end, "/@#", isHarmless)
	case isFilePath(word) || r.continuesPath(at, word) || r.previous == "" && word[0] == '/' && strings.Count(word, "/") > 1:
		// A path that comes first is a program or a folder, wherever it starts from.
		r.pathEnd = end
		r.checkParts(at, end, "/", isHarmlessInPath)
	case isHarmless(word) || r.isIdentifier(at, word) || r.sawCluster && isPodName(word):
	case word[0] == '/' && isPlainName(word[1:until(word, 1, "/")]) && until(word, 1, "/") > 3:
		r.checkParts(at, end, "/", isHarmless)
	default:
		r.add(span{at + flagLength(word), end})
	}
}

func (r *reader) checkParts(at, end int, separators string, harmless func(string) bool) {
	for at < end {
		to := until(r.text[:end], at, separators)
		if !harmless(r.text[at:to]) {
			r.add(span{at, to})
		}
		at = to + 1
	}
}

// isBareURL recognises what would pass for a file's path, but follows a host or its port.
func (r *reader) isBareURL(at int, word string) bool {
	first, _, found := strings.Cut(strings.TrimPrefix(word, "//"), "/")
	isPort := first != "" && isShortNumber(first) && at > 0 && r.text[at-1] == ':'
	return found && (isPort || isHostName(first)) && isFilePath(word)
}

// continuesPath recognises the rest of a path that has a space in it, as in "Application Support/Code".
func (r *reader) continuesPath(at int, word string) bool {
	if r.pathEnd == 0 || at != r.pathEnd+1 || r.text[r.pathEnd] != ' ' {
		return false
	}
	first, _, found := strings.Cut(word, "/")
	return found && len(first) > 3 && isPlainName(first)
}

// isIdentifier recognises the commits, digests and session IDs that look like keys and are known by what precedes them.
func (r *reader) isIdentifier(at int, word string) bool {
	name := strings.TrimLeft(r.previous, "-")
	if hasUUID(word) {
		isNamed := name != r.previous || name == strings.ToUpper(name)
		return len(word) == uuidLength && (name == "resume" || r.previous == "-r" || isNamed && (endsInWord(name, "id") || endsInWord(name, "uuid")))
	}
	isHash := strings.HasSuffix(name, "sha256") || len(word) == 40 && (r.sawGit && at > 0 && isBlank(r.text[at-1]) || name == "commit" || name == "rev")
	return isHash && skip(word, 0, hexDigits) == len(word)
}

// flagLength is the length of the flag in a word such as -pVALUE.
func flagLength(word string) int {
	if len(word) > 2 && word[0] == '-' && isLetter(word[1]) {
		return 2
	}
	return 0
}
