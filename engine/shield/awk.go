package shield

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// The awk that is played is one rule: tests of fields joined by && and ||, and then a print or a call of system, which
// an exit may follow.

var awkToken = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`/(?:\\.|[^/\\])*/|"[^"\\]*"|\$?\w+|&&|\|\||[!=<>]=|!~|\S`)
})

// awkRun applies a program to one line, as it reads the program.
type awkRun struct {
	tokens    []string
	line      string
	fields    []string
	variables map[string]string
	patterns  map[string]*regexp.Regexp
	doubt     bool
}

func (s *shell) awk(words []text) status {
	args, allKnown := values(words)
	o, ok := grammar{short: "F:v:", inOrder: true}.read(args)
	if !allKnown || !ok || len(o.operands) != 1 || !isPlainSeparator(o.value('F')) {
		return s.skip(words...)
	}
	tokens := awkToken().FindAllString(o.operands[0], -1)
	runsCommands := slices.Contains(tokens, "system")
	lacksOrder := s.in.unordered && (slices.Contains(tokens, "NR") || slices.Contains(tokens, "exit"))
	if s.in.unknown || lacksOrder || len(tokens) > 100 || !s.spend(len(s.in.value)>>10) {
		s.needsMachine = s.needsMachine || runsCommands && s.in.foundBy != ""
		return s.skip(words...)
	}
	a := awkRun{variables: map[string]string{}, patterns: map[string]*regexp.Regexp{}}
	for _, assignment := range o.given['v'] {
		name, value, _ := strings.Cut(assignment, "=")
		a.variables[name] = value
	}
	var printed []string
	for i, line := range s.in.lines() {
		a.tokens, a.line, a.fields = tokens, line, strings.Fields(line)
		if separator := o.value('F'); separator != "" && separator != " " {
			a.fields = strings.Split(line, separator)
		}
		a.variables["NR"], a.variables["NF"] = strconv.Itoa(i+1), strconv.Itoa(len(a.fields))
		applies, result, exits := a.rule()
		if a.doubt {
			return s.skip(words...)
		}
		if applies {
			printed = append(printed, result)
		}
		if applies && exits {
			break
		}
	}
	result := s.takeInput().with(asLines(printed))
	if runsCommands {
		return s.subshell(&text{}, s.out).evaluate(result)
	}
	s.out.write(result)
	return succeeded
}

// isPlainSeparator is false for one that awk would read as a pattern.
func isPlainSeparator(separator string) bool {
	return len(separator) < 2 || regexp.QuoteMeta(separator) == separator
}

func (a *awkRun) next() string {
	if len(a.tokens) == 0 {
		return ""
	}
	return a.tokens[0]
}

// take moves past the next token if it is this one.
func (a *awkRun) take(token string) bool {
	taken := len(a.tokens) > 0 && a.tokens[0] == token
	if taken {
		a.tokens = a.tokens[1:]
	}
	return taken
}

func (a *awkRun) expect(token string) { a.doubt = !a.take(token) || a.doubt }

func (a *awkRun) rule() (applies bool, result string, exits bool) {
	applies, result = a.next() == "{" || a.anyOf(), a.line
	if a.take("{") {
		if a.take("if") {
			applies = a.test() && applies
		}
		inBlock := a.take("{")
		if a.take("system") {
			a.expect("(")
			result = a.values()
			a.expect(")")
		} else {
			a.expect("print")
			result = a.values()
		}
		exits = a.take(";") && a.take("exit")
		a.take(";")
		if inBlock {
			a.expect("}")
		}
		a.expect("}")
	}
	a.doubt = a.doubt || len(a.tokens) > 0
	return applies, result, exits
}

func (a *awkRun) anyOf() bool {
	holds := a.allOf()
	for a.take("||") {
		holds = a.allOf() || holds
	}
	return holds
}

func (a *awkRun) allOf() bool {
	holds := a.test()
	for a.take("&&") {
		holds = a.test() && holds
	}
	return holds
}

func (a *awkRun) test() bool {
	switch {
	case a.take("!"):
		return !a.test()
	case a.take("("):
		holds := a.anyOf()
		a.expect(")")
		return holds
	case strings.HasPrefix(a.next(), "/"):
		return a.matches(a.line)
	}
	isIndex := a.next() == "index"
	left, operator := a.value(), a.next()
	if isIndex && slices.Contains([]string{"", "{", ")", "&&", "||"}, operator) {
		return left != "0"
	}
	a.take(operator)
	a.doubt = a.doubt || left == unknownColumn
	if operator == "~" || operator == "!~" {
		return a.matches(left) == (operator == "~")
	}
	right := a.value()
	order := strings.Compare(left, right)
	leftNumber, leftErr := strconv.ParseFloat(left, 64)
	rightNumber, rightErr := strconv.ParseFloat(right, 64)
	if leftErr == nil && rightErr == nil {
		order = cmp.Compare(leftNumber, rightNumber)
	}
	holds, isComparison := compared(order, operator)
	a.doubt = a.doubt || !isComparison || right == unknownColumn
	return holds
}

func (a *awkRun) matches(subject string) bool {
	pattern := a.next()
	if len(pattern) > 1 && pattern[0] == '/' {
		a.take(pattern)
		pattern = pattern[1 : len(pattern)-1]
	} else {
		pattern = a.value()
	}
	if a.patterns[pattern] == nil {
		// The awks differ on \b and the like.
		expression, ok := compileAll([]string{pattern}, dialect{extended: true, plainPOSIX: true})
		if !ok {
			a.doubt = true
			return false
		}
		a.patterns[pattern] = expression
	}
	return a.patterns[pattern].MatchString(subject)
}

// values reads what is printed.
func (a *awkRun) values() (printed string) {
	ends := func() bool { return slices.Contains([]string{"", ";", "}", ")"}, a.next()) }
	if ends() {
		return a.line
	}
	for !ends() && !a.doubt {
		if a.take(",") {
			printed += " "
		}
		printed += a.value()
	}
	return printed
}

func (a *awkRun) value() string {
	token := a.next()
	a.take(token)
	if token == "tolower" || token == "index" {
		return a.call(token)
	}
	name, isField := strings.CutPrefix(token, "$")
	value, isVariable := a.variables[name]
	if !isVariable {
		value = name
	}
	switch number, err := strconv.Atoi(value); {
	case len(token) > 1 && token[0] == '"':
		return token[1 : len(token)-1]
	case !isField && (isVariable || err == nil):
		return value
	case err != nil || number < 0:
		a.doubt = true
	case number == 0:
		return a.line
	case number <= len(a.fields):
		return a.fields[number-1]
	}
	return ""
}

func (a *awkRun) call(function string) string {
	a.expect("(")
	subject := a.value()
	result := strings.ToLower(subject)
	if function == "index" {
		a.expect(",")
		result = strconv.Itoa(strings.Index(subject, a.value()) + 1)
	}
	a.expect(")")
	a.doubt = a.doubt || subject == unknownColumn
	return result
}
