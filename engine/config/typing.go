package config

import (
	"errors"
	"strings"
	"unicode"

	"agentreaper/engine/settings"
)

// dashes are what a word processor puts in place of one hyphen or two.
const dashes = "\u2010\u2011\u2012\u2013\u2014\u2015\u2212"

var errDash = errors.New("it has a typographic dash: type a plain hyphen")

// CheckTyping names a character that a word processor or a web page put in place of the one that was meant.
func CheckTyping(line string) error {
	switch {
	case strings.ContainsAny(line, settings.CurlyQuotes):
		return errors.New("it has curly quotes: use straight ones")
	case strings.ContainsFunc(line, isOddSpace):
		return errors.New("it has a non-breaking or invisible space: type it again")
	default:
		return nil
	}
}

func isOddSpace(r rune) bool {
	return r > unicode.MaxASCII && (unicode.IsSpace(r) || unicode.Is(unicode.Cf, r))
}

// plainCharacter returns what was typed before a word processor changed it, or -1 for an invisible character.
func plainCharacter(r rune) rune {
	switch {
	case strings.ContainsRune(dashes, r):
		return '-'
	case strings.ContainsRune("‘’", r):
		return '\''
	case strings.ContainsRune(settings.CurlyQuotes, r):
		return '"'
	case unicode.Is(unicode.Cf, r):
		return -1
	case isOddSpace(r):
		return ' '
	default:
		return r
	}
}
