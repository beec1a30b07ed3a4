package shield

import (
	"cmp"
	"path"
	"slices"
	"strconv"
	"strings"
)

// builtinNamed lists the shell's builtins, and the small programs that stand beside them.
func builtinNamed(name string) tool {
	switch name {
	case "true", ":", "sleep", "wait", "set", "disown", "false":
		return func(*shell, []text) status { return statusOf(name != "false") }
	case "exit", "return", "break", "continue":
		return func(s *shell, words []text) status {
			s.leaving = name
			return statusOf(len(words) == 0 || words[0] == known("0"))
		}
	case "test":
		return (*shell).test
	case "[":
		return func(s *shell, words []text) status { return s.test(words[:max(len(words)-1, 0)]) }
	case "echo":
		return (*shell).echo
	case "printf":
		return (*shell).printf
	case "read":
		return (*shell).read
	case "mapfile", "readarray":
		return (*shell).mapfile
	case "cat":
		return (*shell).cat
	case "tee":
		return func(s *shell, _ []text) status { return s.cat(nil) }
	case "eval":
		return func(s *shell, words []text) status { return s.load(join(" ", words...)) }
	case "source", ".":
		return func(s *shell, words []text) status { return s.load(s.file(join(" ", words...))) }
	case "trap":
		return (*shell).trap
	case "unset", "shift":
		return (*shell).forget
	case "cd", "pushd", "popd":
		return (*shell).cd
	case "pwd":
		return func(s *shell, _ []text) status { return s.echo([]text{s.variable("PWD")}) }
	case "whoami":
		return func(s *shell, _ []text) status { return s.echo([]text{s.variable("USER")}) }
	case "id":
		return (*shell).id
	case "seq":
		return (*shell).seq
	}
	return nil
}

func (s *shell) echo(words []text) status {
	end := known("\n")
	if len(words) > 0 && words[0].value == "-n" {
		words, end = words[1:], text{}
	}
	if len(words) > 0 && words[0].value == "-e" {
		words = []text{withEscapes(join(" ", words[1:]...))}
	}
	s.out.write(join("", join(" ", words...), end))
	return succeeded
}

// printf plays a format with at most one %s or %d.
func (s *shell) printf(words []text) status {
	if len(words) == 0 {
		return failed
	}
	format := withEscapes(words[0])
	before, after, _ := strings.Cut(strings.ReplaceAll(format.value, "%d", "%s"), "%s")
	if format.unknown || strings.Contains(before+after, "%") || strings.HasPrefix(before, "-") {
		s.out.write(unknownFrom(words...))
		return succeeded
	}
	if len(words) == 1 {
		words = append(words, text{})
	}
	for _, word := range words[1:] {
		s.out.write(join("", format.with(before), word, known(after)))
	}
	return succeeded
}

func (s *shell) takeInput() text {
	in := *s.in
	*s.in = in.with("")
	return in
}

func (s *shell) cat(files []text) status {
	if len(files) == 0 {
		s.out.write(s.takeInput())
		return succeeded
	}
	for _, name := range files {
		s.out.write(s.file(name))
	}
	return either
}

func (s *shell) read(words []text) status {
	names := slices.DeleteFunc(slices.Clone(words), func(word text) bool { return word.value == "-r" })
	if len(names) == 0 {
		names = []text{known("REPLY")}
	}
	if s.in.unknown || strings.HasPrefix(names[0].value, "-") || s.variables["IFS"].value != "" {
		for _, name := range names {
			s.variables[name.value] = unknownFrom(*s.in)
		}
		return either
	}
	line, rest, whole := strings.Cut(s.in.value, "\n")
	s.in.value = rest
	fields := strings.Fields(line)
	for i, name := range names {
		taken := min(1, len(fields))
		if i == len(names)-1 {
			taken = len(fields)
		}
		s.variables[name.value], fields = s.in.with(strings.Join(fields[:taken], " ")), fields[taken:]
	}
	return statusOf(whole)
}

func (s *shell) mapfile(words []text) status {
	if len(words) > 0 {
		s.variables[words[len(words)-1].value] = s.takeInput()
	}
	return succeeded
}

// load plays a script in this very shell, so one that cannot be read may set any variable.
func (s *shell) load(source text) status {
	s.loadedVariables = s.loadedVariables || source.unknown
	return s.evaluate(source)
}

func (s *shell) evaluate(source text) status {
	if source.unknown {
		// A rehearsal cannot read a script that is made from what was found, so that may do anything.
		s.needsMachine = s.needsMachine || source.foundBy != ""
		return s.skip(source)
	}
	outer := s.scriptFoundBy
	s.scriptFoundBy = cmp.Or(source.foundBy, outer)
	defer func() { s.scriptFoundBy = outer }()
	return s.script(source.value)
}

// trap plays at once what would run as the shell ends.
func (s *shell) trap(words []text) status {
	if len(words) > 1 && slices.ContainsFunc(words[1:], func(word text) bool { return word.value == "EXIT" || word.value == "0" }) {
		s.subshell(s.in, &output{}).evaluate(words[0])
	}
	return succeeded
}

func (s *shell) forget(names []text) status {
	for _, name := range names {
		s.variables[name.value] = text{unknown: true}
	}
	s.arguments = nil
	return succeeded
}

func (s *shell) cd(words []text) status {
	folder := text{unknown: true}
	if len(words) == 1 && !strings.HasPrefix(words[0].value, "-") {
		folder = words[0]
	}
	if !path.IsAbs(folder.value) {
		folder = join("/", s.variable("PWD"), folder)
	}
	s.variables["PWD"] = folder.with(path.Clean(folder.value))
	return either
}

func (s *shell) id(words []text) status {
	switch join(" ", words...).value {
	case "-u":
		return s.echo([]text{s.variable("UID")})
	case "-un", "-nu", "-u -n":
		return s.echo([]text{s.variable("USER")})
	}
	return s.skip()
}

func (s *shell) seq(words []text) status {
	if len(words) == 2 {
		if numbers := countFrom(words[0].value, words[1].value); numbers != nil {
			s.out.write(known(asLines(numbers)))
			return succeeded
		}
	}
	return s.skip(words...)
}

func (s *shell) test(words []text) status {
	args, allKnown := values(words)
	switch {
	case len(words) > 1 && len(words) < 5 && words[0].value == "!":
		return s.test(words[1:]).negated()
	case !allKnown || strings.Contains(strings.Join(args, ""), unknownColumn):
	case len(args) > 3 && slices.Contains(args, "-o"):
		i := slices.Index(args, "-o")
		return or(s.test(words[:i]), s.test(words[i+1:]))
	case len(args) > 3 && slices.Contains(args, "-a"):
		i := slices.Index(args, "-a")
		return and(s.test(words[:i]), s.test(words[i+1:]))
	case len(args) < 2:
		return statusOf(len(args) == 1 && args[0] != "")
	case len(args) == 2 && (args[0] == "-n" || args[0] == "-z"):
		return statusOf((args[1] == "") == (args[0] == "-z"))
	case len(args) == 3 && slices.Contains([]string{"=", "==", "!="}, args[1]):
		return statusOf((args[0] == args[2]) != (args[1] == "!="))
	case len(args) == 3:
		left, leftErr := strconv.Atoi(strings.TrimSpace(args[0]))
		right, rightErr := strconv.Atoi(strings.TrimSpace(args[2]))
		if holds, isComparison := compared(cmp.Compare(left, right), args[1]); isComparison && leftErr == nil && rightErr == nil {
			return statusOf(holds)
		}
	}
	return s.unknownStatus(words...)
}

// compared applies an operator of test or awk to the result of a comparison.
func compared(order int, operator string) (holds, isComparison bool) {
	switch operator {
	case "-eq", "==":
		return order == 0, true
	case "-ne", "!=":
		return order != 0, true
	case "-lt", "<":
		return order < 0, true
	case "-le", "<=":
		return order <= 0, true
	case "-gt", ">":
		return order > 0, true
	case "-ge", ">=":
		return order >= 0, true
	}
	return false, false
}
