package shield

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
)

// wrapperFlags lists the programs that only run the command after them, with the flags that leave it so.
func wrapperFlags(name string) (flags grammar, isWrapper bool) {
	switch name {
	case "sudo", "doas":
		// With -u the command is another user's, which may not be able to signal this one's processes.
		return grammar{short: "nEHSAbkisp:u:", long: "non-interactive=n preserve-env=E stdin=S user=u"}, true
	case "env":
		return grammar{short: "iu:"}, true
	case "timeout", "gtimeout":
		return grammar{short: "vfpk:s:", long: "signal=s kill-after=k foreground=f preserve-status=p"}, true
	case "nice":
		return grammar{short: "n:"}, true
	case "setsid":
		return grammar{short: "fw"}, true
	case "stdbuf":
		return grammar{short: "i:o:e:"}, true
	case "command", "builtin", "exec", "nohup", "time", "busybox":
		return grammar{short: "p"}, true
	}
	return grammar{}, false
}

// leadingFlags reads the flags before a command, whose own words may be unknown.
func leadingFlags(flags grammar, words []text) (o options, command []text, ok bool) {
	args := make([]string, len(words))
	for i, word := range words {
		args[i] = word.value
	}
	flags.inOrder = true
	o, ok = flags.read(args)
	command = words[len(words)-len(o.operands):]
	_, allKnown := values(words[:len(words)-len(command)])
	return o, command, ok && allKnown
}

func (s *shell) wrapper(name string, flags grammar, words []text) status {
	o, command, ok := leadingFlags(flags, words)
	asAnother := (name == "sudo" || name == "doas") && o.has("u") && o.value('u') != "root" && o.value('u') != s.variable("USER").value
	if !ok || asAnother {
		return s.skip(words...)
	}
	if strings.HasSuffix(name, "timeout") && len(command) > 0 {
		command = command[1:]
	}
	inner := s.subshell(s.in, s.out)
	for len(command) > 0 && strings.Contains(command[0].value, "=") {
		variable, value, _ := strings.Cut(command[0].value, "=")
		inner.variables[variable], command = command[0].with(value), command[1:]
	}
	return inner.run(command)
}

// innerShell plays `sh -c`, and a shell that reads its input or a file that the command wrote.
func (s *shell) innerShell(words []text) status {
	o, rest, ok := leadingFlags(grammar{short: "celixuvfso:", long: "login=l norc=f noprofile=f"}, words)
	inner := s.subshell(s.in, s.out)
	inner.functions, inner.arguments = nil, nil
	switch {
	case !ok:
		return s.skip(words...)
	case len(rest) == 0 || o.has("s"):
		return inner.evaluate(s.takeInput())
	case o.has("c"):
		inner.arguments = rest[1:]
		return inner.evaluate(rest[0])
	default:
		inner.arguments = rest
		return inner.evaluate(s.file(rest[0]))
	}
}

// packageRunner plays npx and its like, if what they run is kill-port.
func (s *shell) packageRunner(words []text) status {
	for i, word := range words {
		if name, _, _ := strings.Cut(word.value, "@"); name == "kill-port" {
			return s.run(append([]text{known(name)}, words[i+1:]...))
		}
		if !slices.Contains([]string{"exec", "x", "dlx", "-y", "--yes", "-q", "--quiet", "-s", "--silent", "--no", "--no-install", "--"}, word.value) {
			break
		}
	}
	return s.skip(words...)
}

func (s *shell) xargs(words []text) status {
	flags := grammar{short: "rtxid:n:L:P:I:J:", long: "no-run-if-empty=r verbose=t max-args=n max-procs=P"}
	words = slices.Clone(words)
	for i := 0; i < len(words) && strings.HasPrefix(words[i].value, "-"); i++ {
		words[i].value = strings.Replace(words[i].value, "-i{}", "-i", 1)
	}
	o, command, ok := leadingFlags(flags, words)
	if !ok || o.has("d") && o.value('d') != `\n` {
		return s.skip(words...)
	}
	if len(command) == 0 {
		command = []text{known("echo")}
	}
	in, st := s.takeInput(), succeeded
	run := func(words []text) { st = max(st, s.subshell(&text{}, s.out).run(words)) }

	if o.has("IiJ") {
		for _, item := range items(in, in.lines()) {
			run(replaced(command, cmp.Or(o.value('I'), o.value('J'), "{}"), item))
		}
		return st
	}
	all := items(in, strings.Fields(in.value))
	if o.has("d") {
		all = items(in, in.lines())
	}
	size, err := strconv.Atoi(o.value('n'))
	if err != nil || size < 1 {
		size = len(all) + 1
	}
	for batch := range slices.Chunk(all, size) {
		run(slices.Concat(command, batch))
	}
	return st
}

// items returns the parts of some input. Unknown input is one unknown item.
func items(in text, parts []string) (all []text) {
	if in.unknown {
		return []text{in}
	}
	for _, part := range parts {
		all = append(all, in.with(strings.TrimSpace(part)))
	}
	return all
}

func replaced(command []text, marker string, item text) []text {
	command = slices.Clone(command)
	for i, word := range command {
		if strings.Contains(word.value, marker) {
			command[i] = item.with(strings.ReplaceAll(word.value, marker, item.value))
		}
	}
	return command
}
