package mask

import "strings"

type class uint8

const (
	other class = iota
	lower
	upper
	digit
)

func classOf(b byte) class {
	switch {
	case 'a' <= b && b <= 'z':
		return lower
	case 'A' <= b && b <= 'Z':
		return upper
	case '0' <= b && b <= '9':
		return digit
	}
	return other
}

// keyPrefixes begin the keys of well-known services.
var keyPrefixes = [...]string{
	"sk-", "sk_", "rk_live_", "rk_test_", "pk_live_", "whsec_", "ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_", "glpat-",
	"xoxb-", "xoxp-", "xoxa-", "xoxc-", "xoxd-", "xoxs-", "xapp-", "AKIA", "ASIA", "AIza", "ya29.", "GOCSPX-", "eyJ", "npm_", "pypi-",
	"hf_", "r8_", "gsk_", "xai-", "pplx-", "tvly-", "ctx7sk-", "sbp_", "sb_secret_", "ntn_", "secret_", "lin_api_", "figd_", "dop_v1_",
	"dckr_pat_", "shpat_", "sntrys_", "sntryu_", "SG.", "ATATT", "hvs.", "tskey-", "AGE-SECRET-KEY-",
}

const (
	shortestKey  = 20
	shortestBlob = 32
	longestBlob  = 512
)

// secretShape finds a secret that starts with the word text[at:end] and is known by its looks alone.
func secretShape(text string, at, end int, inPath bool) span {
	word := text[at:end]
	if len(word) >= shortestKey && hasKeyPrefix(word) {
		return span{at, end}
	}
	// Caches and temporary folders have random names, and are no secret.
	if inPath || word[0] == '-' && len(word) > 1 && word[1] == '-' {
		return span{}
	}
	if blob := base64End(text, at); blob-at >= shortestBlob && (at == 0 || text[at-1] != '/') && looksRandom(text[at:blob]) {
		return span{at, skip(text, max(blob, end), base64Alphabet+"=")}
	}
	if len(word) < shortestKey || strings.HasSuffix(text[:at], "sha256:") {
		return span{}
	}
	for part := range strings.SplitSeq(word, ".") {
		if len(part) >= shortestKey && (looksRandom(part) || hasLongCode(part)) {
			return span{at, end}
		}
	}
	return span{}
}

// hasKeyPrefix asks for more than lower-case words after the prefix, which npm_config_registry and sk-learn-demo are.
func hasKeyPrefix(word string) bool {
	for _, prefix := range keyPrefixes {
		if rest, ok := strings.CutPrefix(word, prefix); ok {
			return strings.ContainsAny(rest, digits) || rest != strings.ToLower(rest) || !strings.ContainsAny(rest, "-_.")
		}
	}
	return false
}

const base64Alphabet = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/"

func base64End(text string, at int) int {
	limit := min(len(text), at+longestBlob)
	for at < limit && (classOf(text[at]) != other || text[at] == '+' || text[at] == '/') {
		at++
	}
	return at
}

// looksRandom reports whether text moves between small letters, capitals and digits as often as chance would. A
// capital that begins a word of three letters or more is not counted, so CamelCaseNames score nothing.
func looksRandom(text string) bool {
	var seen [digit + 1]int
	changes := 0
	for i := range len(text) {
		now := classOf(text[i])
		seen[now]++
		beginsWord := now == upper && i+2 < len(text) && classOf(text[i+1]) == lower && classOf(text[i+2]) == lower
		if i == 0 || now == other || beginsWord {
			continue
		}
		if before := classOf(text[i-1]); before != other && before != now && (before != upper || now != lower) {
			changes++
		}
	}
	evenlyCased := min(seen[lower], seen[upper])*4 >= len(text)
	return min(seen[lower], seen[upper]) > 1 && (changes*5 >= len(text) || evenlyCased && changes*8 >= len(text)) && !hasUUID(text)
}

func hasUUID(text string) bool {
	for i := 8; i+28 <= len(text); i++ {
		if text[i] == '-' && text[i+5] == '-' && text[i+10] == '-' && text[i+15] == '-' {
			return true
		}
	}
	return false
}

// hasLongCode finds a long unbroken run of letters and digits, such as a key in hexadecimal. Forty hexadecimal digits
// on their own are a git hash.
func hasLongCode(word string) bool {
	if len(word) == 40 && skip(word, 0, digits+"abcdef") == 40 {
		return false
	}
	for run := range strings.FieldsFuncSeq(word, func(r rune) bool { return r == '-' || r == '_' }) {
		numbers := 0
		for i := range len(run) {
			if classOf(run[i]) == digit {
				numbers++
			}
		}
		if len(run) >= 24 && numbers >= 3 && numbers < len(run) {
			return true
		}
	}
	return false
}
