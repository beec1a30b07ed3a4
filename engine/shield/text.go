package shield

import (
	"cmp"
	"strings"
)

// text is a word, a variable's value, or what a command prints.
type text struct {
	value   string
	unknown bool
	// foundBy is the tool whose search of the processes it comes from. It tells a PID that was found from one that was given.
	foundBy string
	// unordered says that the lines are known, but not their order, as when ps sorts them by their use of the CPU.
	unordered bool
}

// unknownColumn stands in a tool's output for a figure that the snapshot lacks, such as the share of the CPU.
const unknownColumn = "\x01"

func known(value string) text { return text{value: value} }

// with returns other text of the same origin.
func (t text) with(value string) text { return text{value, t.unknown, t.foundBy, t.unordered} }

func (t text) lines() []string {
	if t.value == "" {
		return nil
	}
	return strings.Split(strings.TrimSuffix(t.value, "\n"), "\n")
}

// join puts parts together. If one is unknown, so is the whole.
func join(separator string, parts ...text) text {
	var whole output
	for i, part := range parts {
		if i > 0 {
			whole.write(known(separator))
		}
		whole.write(part)
	}
	return whole.text()
}

// unknownFrom is what comes of working on parts in a way that is not played.
func unknownFrom(parts ...text) text {
	result := text{unknown: true}
	for _, part := range parts {
		result.foundBy = cmp.Or(result.foundBy, part.foundBy)
	}
	return result
}

// values returns the words, if all are known.
func values(words []text) ([]string, bool) {
	all := make([]string, len(words))
	for i, word := range words {
		if word.unknown {
			return nil, false
		}
		all[i] = word.value
	}
	return all, true
}

// output collects text.
type output struct {
	written   strings.Builder
	unknown   bool
	foundBy   string
	unordered bool
}

func (o *output) write(t text) {
	o.foundBy, o.unordered = cmp.Or(o.foundBy, t.foundBy), o.unordered || t.unordered
	o.unknown = o.unknown || t.unknown || o.written.Len()+len(t.value) > longestText
	if !o.unknown {
		o.written.WriteString(t.value)
	}
}

func (o *output) text() text {
	if o.unknown {
		return text{unknown: true, foundBy: o.foundBy}
	}
	return text{value: o.written.String(), foundBy: o.foundBy, unordered: o.unordered}
}

func asLines(lines []string) string {
	if len(lines) == 0 {
		return ""
	}
	return strings.Join(lines, "\n") + "\n"
}
