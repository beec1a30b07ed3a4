package config

import (
	"errors"
	"fmt"
	"regexp"
	"regexp/syntax"
	"strings"
	"unicode"
	"unicode/utf8"

	"agentreaper/engine/settings"
)

const minRulePattern = 4

// pattern compiles any pattern that was probably meant as it reads. No message quotes it, as it may hold a secret.
func (f field) pattern() (*regexp.Regexp, error) {
	switch {
	case !f.quoted:
		return nil, errors.New("put it in quotes")
	case f.trimmed() == "":
		return nil, errors.New("it is empty")
	case utf8.RuneCountInString(f.value) > settings.MaxPattern:
		return nil, fmt.Errorf("it is over the limit of %d characters", settings.MaxPattern)
	case strings.ContainsFunc(f.value, unicode.IsControl):
		return nil, errors.New("it holds a control character, perhaps because " + singleQuoteAdvice)
	case CheckTyping(f.value) != nil:
		return nil, CheckTyping(f.value)
	case f.trimmed() != f.value:
		return nil, errors.New("it starts or ends with a space: remove it, or write [ ] if it must match one")
	case strings.HasPrefix(f.value, "~/"):
		return nil, errors.New("command lines hold no ~: start the pattern after it, or write the folder in full")
	}
	parsed, err := syntax.Parse(f.value, syntax.Perl)
	if failed, ok := errors.AsType[*syntax.Error](err); ok {
		if failed.Code == syntax.ErrMissingRepeatArgument {
			return nil, errors.New("it is not a regular expression: nothing comes before a *, + or ?. For any text, write .*")
		}
		return nil, fmt.Errorf("it is not a regular expression: %s", failed.Code)
	}
	if err == nil && expandedLength(parsed) > 2*settings.MaxPattern {
		return nil, errors.New("its counted repeats, such as {1000}, make it too large")
	}
	return regexp.Compile(f.value)
}

// expandedLength is about how long a pattern would be with its repeats written out, which is what it costs to use.
func expandedLength(parsed *syntax.Regexp) int {
	length := 0
	if parsed.Op == syntax.OpLiteral {
		length = len(parsed.Rune)
	}
	for _, part := range parsed.Sub {
		length += expandedLength(part)
	}
	return max(1, length) * max(1, parsed.Min, parsed.Max)
}

// narrowPattern compiles a pattern that can lead to a kill.
func (f field) narrowPattern() (*regexp.Regexp, error) {
	compiled, err := f.pattern()
	if err != nil {
		return nil, err
	}
	if utf8.RuneCountInString(f.value) < minRulePattern {
		return nil, fmt.Errorf(`it is under %d characters, and would match too much: for a short word, write '\b%s\b'`,
			minRulePattern, regexp.QuoteMeta(f.value))
	}
	if MatchesNearlyAll(compiled) {
		return nil, errors.New("it matches nearly any command line: name the program that you mean")
	}
	return compiled, nil
}

// MatchesNearlyAll reports whether a pattern is too broad to name a program.
func MatchesNearlyAll(pattern *regexp.Regexp) bool {
	matches, lines := 0, ordinaryCommands()
	for _, line := range lines {
		if pattern.MatchString(line) {
			matches++
		}
	}
	return pattern.MatchString("") || matches > len(lines)/4
}

// ordinaryCommands have nothing to do with each other, so a pattern that matches many of them names no program.
func ordinaryCommands() []string {
	return []string{
		"-zsh",
		"top",
		"vim notes.md",
		"git fetch --all",
		"sleep 300",
		"ssh -N build.example.org",
		"make -j8 test",
		"node server.js --port 3000",
		"/bin/bash ./backup.sh",
		"/usr/bin/python3 manage.py migrate",
		"/usr/sbin/cron -f",
		"/usr/libexec/trustd --agent",
		"/usr/local/bin/ruby /home/sam/site/import.rb",
		"/usr/bin/rsync -a /Users/sam/Photos /Volumes/Disk",
		"/opt/homebrew/bin/ffmpeg -i /Users/sam/talk.mov out.mp4",
		"/Applications/Notes.app/Contents/MacOS/Notes",
		"/home/sam/.cargo/bin/cargo build --release",
		"java -Xmx2g -jar shop_1.4.jar --mode=batch",
		"postgres: checkpointer",
		"/usr/bin/tail -F /var/log/system.log",
	}
}
