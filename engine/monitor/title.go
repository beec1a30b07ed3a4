package monitor

import (
	"strings"
	"unicode"
)

// stateInTitle is what a terminal's title says, or empty. Only its start is looked at, since a topic may follow:
// Codex has "[ ! ] Action Required | topic" and "⠼ topic", and Gemini CLI "✋  Action Required" and "✦  Working…".
func stateInTitle(title string) State {
	start := strings.IndexFunc(title, func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) })
	if start <= 0 {
		return ""
	}
	switch sign, text := title[:start], title[start:]; {
	case strings.ContainsFunc(sign, func(r rune) bool { return r == '✦' || unicode.Is(unicode.Braille, r) }):
		return Working
	case strings.HasPrefix(text, "Action Required"):
		return NeedsYou
	default:
		return ""
	}
}
