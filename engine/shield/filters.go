package shield

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// filtered is what a filter makes of its input.
type filtered struct {
	lines  []string
	failed bool
}

// filter makes a tool of a program that turns its input into its output. It returns false for a doubt.
func filter(play func(args, lines []string) (filtered, bool), implied ...string) tool {
	return func(s *shell, words []text) status {
		args, allKnown := values(words)
		if !allKnown || s.in.unknown || !s.spend(len(s.in.value)>>12) {
			return s.skip(words...)
		}
		result, ok := play(slices.Concat(implied, args), s.in.lines())
		if ok && s.in.unordered && s.in.value != "" {
			// A filter that picks lines by their place picks others once each has moved up by one.
			lines := s.in.lines()
			moved, _ := play(slices.Concat(implied, args), append(lines[1:], lines[0]))
			ok = slices.Equal(slices.Sorted(slices.Values(moved.lines)), slices.Sorted(slices.Values(result.lines)))
		}
		if !ok {
			return s.skip(words...)
		}
		s.out.write(s.takeInput().with(asLines(result.lines)))
		return statusOf(!result.failed)
	}
}

// neverFails is for a filter whose end says nothing of its input. What follows it after && runs, whatever it has printed.
func neverFails(play tool) tool {
	return func(s *shell, words []text) status {
		if st := play(s, words); st != doubtful {
			return st
		}
		return either
	}
}

func grep(args, lines []string) (result filtered, ok bool) {
	o, ok := grammar{
		short: "EFPGivwxqcosahe:m:K",
		long: "extended-regexp=E fixed-strings=F perl-regexp=P ignore-case=i invert-match=v word-regexp=w quiet=q count=c " +
			"only-matching=o regexp=e line-buffered=K",
	}.read(slices.DeleteFunc(args, func(arg string) bool { return strings.HasPrefix(arg, "--color") }))
	patterns, files := o.given['e'], o.operands
	if patterns == nil && len(files) > 0 {
		patterns, files = files[:1], files[1:]
	}
	if !ok || patterns == nil || len(files) > 0 || o.has("o") && o.has("wv") {
		return result, false
	}
	// Which terminal a process has is not played, so nobody knows which lines are left out for theirs.
	if all := strings.Join(patterns, " "); o.has("v") && (strings.Contains(all, "pts") || strings.Contains(all, "ttys")) {
		return result, false
	}
	// Perl's \K and (?<=…) leave what comes before out of the match.
	before, after, keeps := strings.Cut(patterns[0], `\K`)
	if rest, looksBehind := strings.CutPrefix(patterns[0], "(?<="); looksBehind {
		before, after, keeps = strings.Cut(rest, ")")
	}
	if keeps && o.has("P") {
		patterns = []string{before + "(?P<kept>" + after + ")"}
	}
	d := dialect{extended: o.has("E"), fixed: o.has("F"), perl: o.has("P"), whole: o.has("x"), word: o.has("w"), ignoreCase: o.has("i")}
	expression, ok := compileAll(patterns, d)
	if !ok {
		return result, false
	}
	lines = slices.DeleteFunc(lines, func(line string) bool { return expression.MatchString(line) == o.has("v") })
	if most, err := strconv.Atoi(o.value('m')); err == nil {
		lines = lines[:min(max(most, 0), len(lines))]
	}
	result.failed = len(lines) == 0
	switch {
	case o.has("q"):
	case o.has("c"):
		result.lines = []string{strconv.Itoa(len(lines))}
	case o.has("o"):
		for _, line := range lines {
			for _, match := range expression.FindAllStringSubmatch(line, -1) {
				result.lines = append(result.lines, match[max(expression.SubexpIndex("kept"), 0)])
			}
		}
	default:
		result.lines = lines
	}
	return result, true
}

// sed plays substitutions, or one d or p for one line or a pattern.
func sed(args, lines []string) (result filtered, ok bool) {
	o, ok := grammar{short: "nEre:"}.read(args)
	scripts := append(o.given['e'], o.operands...)
	if !ok || len(o.operands) > 1 || o.has("e") == (len(o.operands) == 1) || len(scripts[0]) < 2 {
		return result, false
	}
	script, d := strings.Join(scripts, ";"), dialect{extended: o.has("Er")}
	if script[0] == 's' {
		return substituteEach(strings.Split(script, ";"), d, o.has("n"), lines)
	}
	address, command := script[:len(script)-1], script[len(script)-1]
	number, err := strconv.Atoi(address)
	pattern, isPattern := strings.CutPrefix(strings.TrimSuffix(address, "/"), "/")
	expression, ok := compileAll([]string{pattern}, d)
	isPlayed := command == 'p' && o.has("n") || command == 'd' && !o.has("n")
	if !ok || !isPlayed || err != nil && !isPattern || strings.Contains(pattern, "/") {
		return result, false
	}
	for i, line := range lines {
		if addressed := i+1 == number || isPattern && expression.MatchString(line); addressed == (command == 'p') {
			result.lines = append(result.lines, line)
		}
	}
	return result, true
}

func substituteEach(commands []string, d dialect, quiet bool, lines []string) (result filtered, ok bool) {
	const mostCommands = 3 // each can make a line many times longer
	result.lines = lines
	for _, command := range commands {
		command = strings.TrimSpace(command)
		if len(command) < 2 || command[0] != 's' || len(commands) > mostCommands || quiet && len(commands) > 1 {
			return result, false
		}
		result, ok = substitute(strings.Split(command[2:], command[1:2]), d, quiet, result.lines)
		if !ok {
			return result, false
		}
	}
	return result, true
}

// substitute takes the pattern, the replacement and the flags.
func substitute(parts []string, d dialect, quiet bool, lines []string) (result filtered, ok bool) {
	if len(parts) != 3 || strings.Trim(parts[2], "gp") != "" || strings.Contains(parts[2], "p") != quiet {
		return result, false
	}
	expression, ok := compileAll(parts[:1], d)
	template := regexp.MustCompile(`\\(\d)`).ReplaceAllString(strings.NewReplacer("$", "$$", "&", "${0}").Replace(parts[1]), "$${$1}")
	if !ok || strings.Contains(template, `\`) || len(template) > 64 {
		return result, false
	}
	for _, line := range lines {
		switch match := expression.FindStringSubmatchIndex(line); {
		case match == nil && quiet:
			continue
		case match == nil:
		case strings.Contains(parts[2], "g"):
			line = expression.ReplaceAllString(line, template)
		default:
			line = line[:match[0]] + string(expression.ExpandString(nil, template, line, match)) + line[match[1]:]
		}
		result.lines = append(result.lines, line)
	}
	return result, true
}

// cut plays one field. The widths of ps's columns are not known, so neither is a field that is counted over a run of spaces.
func cut(args, lines []string) (result filtered, ok bool) {
	o, ok := grammar{short: "d:f:c:", long: "delimiter=d fields=f characters=c"}.read(args)
	if ok && o.has("c") && len(o.operands) == 0 {
		return cutStart(o.value('c'), lines)
	}
	number, err := strconv.Atoi(o.value('f'))
	if !ok || err != nil || number < 1 || len(o.operands) > 0 {
		return result, false
	}
	for _, line := range lines {
		switch fields := strings.Split(line, cmp.Or(o.value('d'), "\t")); {
		case o.value('d') == " " && number > 1 && slices.Contains(fields[1:min(number, len(fields))], ""):
			return result, false
		case len(fields) == 1:
			result.lines = append(result.lines, line)
		case number <= len(fields):
			result.lines = append(result.lines, fields[number-1])
		default:
			result.lines = append(result.lines, "")
		}
	}
	return result, true
}

// cutStart plays `cut -c N-` on lines that have no columns, such as those of `lsof -F`.
func cutStart(span string, lines []string) (result filtered, ok bool) {
	from, toEnd := strings.CutSuffix(span, "-")
	first, err := strconv.Atoi(from)
	if !toEnd || err != nil || first < 1 || strings.Contains(asLines(lines), " ") {
		return result, false
	}
	for _, line := range lines {
		result.lines = append(result.lines, line[min(first-1, len(line)):])
	}
	return result, true
}

// tr plays single characters, and the deletion of white space.
func tr(args, lines []string) (result filtered, ok bool) {
	o, ok := grammar{short: "sd"}.read(args)
	for i, operand := range o.operands {
		o.operands[i] = withEscapes(known(strings.NewReplacer("[:space:]", " ", "[:blank:]", " ").Replace(operand))).value
		ok = ok && (len(o.operands[i]) == 1 || o.has("d") && !o.has("s") && strings.TrimSpace(o.operands[i]) == "")
	}
	all := asLines(lines)
	switch {
	case !ok || len(o.operands) == 0 || len(o.operands) > 2:
		return result, false
	case o.has("d"):
		for _, deleted := range o.operands[0] {
			all = strings.ReplaceAll(all, string(deleted), "")
		}
	case len(o.operands) == 2:
		all = strings.ReplaceAll(all, o.operands[0], o.operands[1])
	}
	for last := o.operands[len(o.operands)-1]; o.has("s") && strings.Contains(all, last+last); {
		all = strings.ReplaceAll(all, last+last, last)
	}
	return filtered{lines: known(all).lines()}, true
}

// lineCount reads the arguments of head and tail.
func lineCount(args []string) (count int, fromStart, ok bool) {
	given := cmp.Or(strings.TrimPrefix(strings.TrimPrefix(strings.Join(args, ""), "-"), "n"), "10")
	count, err := strconv.Atoi(given)
	return count, given[0] == '+', err == nil && count >= 0
}

func head(args, lines []string) (filtered, bool) {
	count, _, ok := lineCount(args)
	return filtered{lines: lines[:min(max(count, 0), len(lines))]}, ok
}

// tail cannot tell the last process of a list once the command has started one, which is then likely to be meant.
func (s *shell) tail(words []text) status {
	args, _ := values(words)
	if _, fromStart, _ := lineCount(args); s.startedJob && s.in.foundBy != "" && !fromStart {
		return s.skip(words...)
	}
	return filter(lastLines)(s, words)
}

func lastLines(args, lines []string) (filtered, bool) {
	count, fromStart, ok := lineCount(args)
	skipped := len(lines) - count
	if fromStart {
		skipped = count - 1
	}
	return filtered{lines: lines[min(max(skipped, 0), len(lines)):]}, ok
}

func sortLines(args, lines []string) (filtered, bool) {
	o, ok := grammar{short: "unr"}.read(args)
	slices.SortFunc(lines, func(a, b string) int {
		if o.has("n") {
			return cmp.Or(cmp.Compare(leadingNumber(a), leadingNumber(b)), strings.Compare(a, b))
		}
		return strings.Compare(a, b)
	})
	if o.has("r") {
		slices.Reverse(lines)
	}
	if o.has("u") {
		lines = slices.Compact(lines)
	}
	return filtered{lines: lines}, ok && len(o.operands) == 0
}

func leadingNumber(line string) int {
	first, _, _ := strings.Cut(strings.TrimSpace(line), " ")
	number, _ := strconv.Atoi(first) // sort counts anything else as zero
	return number
}

func uniq(args, lines []string) (filtered, bool) {
	return filtered{lines: slices.Compact(lines)}, len(args) == 0
}

// paste plays the joining of all lines into one.
func paste(args, lines []string) (filtered, bool) {
	o, ok := grammar{short: "sd:"}.read(args)
	separator := cmp.Or(o.value('d'), "\t")
	readsInput := len(o.operands) == 0 || slices.Equal(o.operands, []string{"-"})
	return filtered{lines: []string{strings.Join(lines, separator)}}, ok && o.has("s") && len(separator) == 1 && readsInput
}

func countLines(args, lines []string) (filtered, bool) {
	return filtered{lines: []string{strconv.Itoa(len(lines))}}, slices.Equal(args, []string{"-l"})
}
