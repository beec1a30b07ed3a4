package mask

import "strings"

const (
	smallLetters = "abcdefghijklmnopqrstuvwxyz"
	digits       = "0123456789"
	hexDigits    = digits + "abcdef"
)

// endsWord marks the blanks and the punctuation of shells, JSON and URLs. Paths and base64 are each one word.
var endsWord = func() (table [256]bool) {
	for _, b := range []byte(blanks + "\"'`\\,;:=&?|<>()[]{}") {
		table[b] = true
	}
	return table
}()

func wordEnd(text string, at int) int {
	for at < len(text) && !endsWord[text[at]] {
		at++
	}
	return at
}

func isLower(b byte) bool  { return 'a' <= b && b <= 'z' }
func isUpper(b byte) bool  { return 'A' <= b && b <= 'Z' }
func isLetter(b byte) bool { return isLower(b | 0x20) }
func isDigit(b byte) bool  { return '0' <= b && b <= '9' }
func isQuote(b byte) bool  { return b == '"' || b == '\'' }
func isBlank(b byte) bool  { return b <= ' ' && endsWord[b] }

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
