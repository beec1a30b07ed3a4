package shield

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/pattern"
	"mvdan.cc/sh/v3/syntax"
)

// The shell library's own expansion is not used, because it has no way to say that a part of a word is unknown.

// piece is a part of a word, after expansion.
type piece struct {
	text
	quoted bool
	splits bool // spaces in it separate words
}

func (s *shell) pieces(parts []syntax.WordPart, quoted bool) (pieces []piece) {
	for i, part := range parts {
		switch p := part.(type) {
		case *syntax.Lit:
			literal := known(unescape(p.Value, quoted))
			if rest, fromHome := strings.CutPrefix(p.Value, "~/"); fromHome && i == 0 && !quoted {
				literal = join("/", s.variable("HOME"), known(unescape(rest, false)))
			}
			pieces = append(pieces, piece{text: literal, quoted: quoted})
		case *syntax.SglQuoted:
			value := known(p.Value)
			if p.Dollar {
				value = withEscapes(value)
			}
			pieces = append(pieces, piece{text: value, quoted: true})
		case *syntax.DblQuoted:
			if len(p.Parts) == 0 {
				pieces = append(pieces, piece{quoted: true})
			}
			pieces = append(pieces, s.pieces(p.Parts, true)...)
		case *syntax.ParamExp:
			pieces = append(pieces, piece{s.parameter(p), quoted, !quoted || isEveryElement(p)})
		case *syntax.CmdSubst:
			var printed text
			printed, s.substituted = s.capture(p.Stmts...)
			pieces = append(pieces, piece{printed.with(strings.TrimRight(printed.value, "\n")), quoted, !quoted})
		case *syntax.ProcSubst:
			name := "/dev/fd/" + p.Pos().String()
			s.files[name], _ = s.capture(p.Stmts...)
			pieces = append(pieces, piece{text: known(name)})
		default:
			pieces = append(pieces, piece{text: s.mentionedIn(part)})
		}
	}
	return pieces
}

func unescape(literal string, quoted bool) string {
	var plain strings.Builder
	for i := 0; i < len(literal); i++ {
		if literal[i] == '\\' && i+1 < len(literal) && (!quoted || strings.IndexByte("\"\\$`", literal[i+1]) >= 0) {
			i++
		}
		plain.WriteByte(literal[i])
	}
	return plain.String()
}

// withEscapes reads \n and \t, as printf and tr do. Any other escape makes the text unknown.
func withEscapes(t text) text {
	t.value = strings.NewReplacer(`\n`, "\n", `\t`, "\t", `\r`, "\r").Replace(t.value)
	t.unknown = t.unknown || strings.Contains(t.value, `\`)
	return t
}

// word expands a word that is not split, as in an assignment. It may be nil.
func (s *shell) word(word *syntax.Word) text {
	return s.whole(word, false, func(p piece) text { return p.text })
}

// pattern expands a word in which only what is not quoted is special.
func (s *shell) pattern(word *syntax.Word) text {
	return s.whole(word, false, func(p piece) text {
		if p.quoted {
			return p.with(pattern.QuoteMeta(p.value, 0))
		}
		return p.text
	})
}

func (s *shell) document(r *syntax.Redirect) text {
	if delimiter := r.Word.Lit(); r.Hdoc != nil && (delimiter == "" || strings.Contains(delimiter, `\`)) {
		return known(r.Hdoc.Lit()) // a quoted delimiter turns expansion off
	}
	return s.whole(r.Hdoc, true, func(p piece) text { return p.text })
}

func (s *shell) whole(word *syntax.Word, quoted bool, convert func(piece) text) text {
	var whole output
	if word != nil {
		for _, p := range s.pieces(word.Parts, quoted) {
			s.spend(len(p.value) >> 12)
			whole.write(convert(p))
		}
	}
	return whole.text()
}

// fields expands the words of a command. A glob is left as it is, as the shell leaves one that matches no file.
func (s *shell) fields(words ...*syntax.Word) (fields []text) {
	for _, word := range words {
		if word == nil {
			continue
		}
		for _, parts := range alternatives(word.Parts) {
			fields = append(fields, split(s.pieces(parts, false))...)
		}
		if !s.spend(len(fields) >> 6) {
			return []text{{unknown: true}}
		}
	}
	return fields
}

func split(pieces []piece) (fields []text) {
	var field []text
	end := func() {
		if field != nil {
			fields, field = append(fields, join("", field...)), nil
		}
	}
	for _, p := range pieces {
		if p.unknown || !p.splits {
			field = append(field, p.text)
			continue
		}
		for i, word := range strings.Split(strings.NewReplacer("\n", " ", "\t", " ").Replace(p.value), " ") {
			if i > 0 {
				end()
			}
			if word != "" {
				field = append(field, p.with(word))
			}
		}
	}
	end()
	return fields
}

// alternatives expands one pair of braces in a plain word, as in :{3000,3001} or {3000..3010}.
func alternatives(parts []syntax.WordPart) (words [][]syntax.WordPart) {
	literal := (&syntax.Word{Parts: parts}).Lit()
	before, rest, _ := strings.Cut(literal, "{")
	inside, after, closed := strings.Cut(rest, "}")
	choices := strings.Split(inside, ",")
	if from, to, isRange := strings.Cut(inside, ".."); isRange {
		choices = countFrom(from, to)
	}
	if !closed || len(choices) < 2 || strings.Contains(literal, `\`) {
		return [][]syntax.WordPart{parts}
	}
	for _, choice := range choices {
		words = append(words, []syntax.WordPart{&syntax.Lit{Value: before + choice + after}})
	}
	return words
}

// countFrom returns the numbers from one to another, or nil if they are no short range.
func countFrom(from, to string) (numbers []string) {
	const most = 2000
	first, firstErr := strconv.ParseUint(from, 10, 31)
	last, lastErr := strconv.ParseUint(to, 10, 31)
	for n := first; firstErr == nil && lastErr == nil && last-first < most && n <= last; n++ {
		numbers = append(numbers, strconv.FormatUint(n, 10))
	}
	return numbers
}

func (s *shell) variable(name string) text {
	value, _ := s.lookUp(name)
	return value
}

// lookUp calls a variable that is not set unknown, since the user's profile may set it.
func (s *shell) lookUp(name string) (value text, isSet bool) {
	if value, isSet := s.variables[name]; isSet {
		return value, true
	}
	if value, isSet := s.Variables[name]; isSet {
		return known(value), true
	}
	switch position, err := strconv.Atoi(name); {
	case err == nil && position >= 0 && position < len(s.arguments):
		return s.arguments[position], true
	case err == nil && len(s.arguments) > 0:
		return known(""), false
	case (name == "@" || name == "*") && len(s.arguments) > 0:
		return join(" ", s.arguments[1:]...), true
	case name == "PPID" && s.machine != nil:
		return known(strconv.Itoa(s.machine.Agent.PID)), true
	case name == "$" || name == "BASHPID" || name == "PPID":
		return known(shellPID), true
	case name == "EUID":
		return s.lookUp("UID")
	}
	return text{unknown: true}, s.loadedVariables || !syntax.ValidName(name) && strings.Trim(name, "0123456789") != ""
}

// shellPID stands for $$. It is above any real PID, so `grep -v $$` removes nothing.
const shellPID = "2147483646"

func isEveryElement(p *syntax.ParamExp) bool {
	index, _ := p.Index.(*syntax.Word)
	return p.Param != nil && p.Param.Value == "@" || index != nil && slices.Contains([]string{"@", "*"}, index.Lit())
}

func isFirstElement(p *syntax.ParamExp) bool {
	index, _ := p.Index.(*syntax.Word)
	return index != nil && index.Lit() == "0"
}

func (s *shell) parameter(p *syntax.ParamExp) text {
	if p.Param == nil {
		return text{unknown: true}
	}
	value, isSet := s.lookUp(p.Param.Value)
	switch {
	case p.Length && isEveryElement(p):
		return value.with(strconv.Itoa(len(strings.Fields(value.value))))
	case isFirstElement(p) && value.foundBy != "" && !p.Length && p.Exp == nil:
		first, _, _ := strings.Cut(value.value, " ")
		return value.with(first)
	case p.Excl || p.Length || p.Slice != nil || p.Repl != nil || p.Index != nil && !isEveryElement(p):
		return unknownFrom(value)
	case p.Exp == nil:
		return value
	}
	switch operator := p.Exp.Op; operator {
	case syntax.DefaultUnset, syntax.DefaultUnsetOrNull:
		if !isSet || operator == syntax.DefaultUnsetOrNull && !value.unknown && value.value == "" {
			return s.word(p.Exp.Word)
		}
		return value
	case syntax.ErrorUnset, syntax.ErrorUnsetOrNull:
		value.unknown = value.unknown || value.value == ""
		return value
	case syntax.RemSmallPrefix, syntax.RemLargePrefix, syntax.RemSmallSuffix, syntax.RemLargeSuffix:
		return trimmed(value, s.pattern(p.Exp.Word), operator)
	default:
		return unknownFrom(value)
	}
}

// trimmed plays ${name#pattern} and its three relatives.
func trimmed(value, glob text, operator syntax.ParExpOperator) text {
	// The shortest match at one end leaves the longest rest.
	form := map[syntax.ParExpOperator][2]string{
		syntax.RemSmallPrefix: {"^(?U:", ")(.*)$"}, syntax.RemLargePrefix: {"^(?:", ")(.*)$"},
		syntax.RemSmallSuffix: {"^(.*)(?:", ")$"}, syntax.RemLargeSuffix: {"^(.*?)(?:", ")$"},
	}[operator]
	expression, err := pattern.Regexp(glob.value, 0)
	if err != nil || glob.unknown {
		return unknownFrom(value)
	}
	rest, err := regexp.Compile("(?s)" + form[0] + expression + form[1])
	if err != nil {
		return unknownFrom(value)
	}
	return value.with(rest.ReplaceAllString(value.value, "$1"))
}
