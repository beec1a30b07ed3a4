package stop

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"mvdan.cc/sh/v3/syntax"
)

// mostParts is how many sourced files and evals are followed.
const mostParts = 64

// shellScript is what has been read of the commands that a shell runs.
type shellScript struct {
	// folders are where a sourced file is looked for.
	folders []string
	parts   map[string]bool

	functions map[string]string
	onTerm    []string // the handlers of its traps
	onExit    bool
	waits     bool
	// incomplete says that a part could not be read, which may hold any of these.
	incomplete bool
}

func newShellScript(folders ...string) *shellScript {
	return &shellScript{folders: folders, parts: map[string]bool{}, functions: map[string]string{}}
}

// add notes the traps, waits and functions in some commands, and in those that they source or eval.
func (s *shellScript) add(commands string) {
	if s.parts[commands] {
		return
	}
	s.parts[commands] = true
	file, err := syntax.NewParser().Parse(strings.NewReader(commands), "")
	if err != nil || len(s.parts) > mostParts {
		s.incomplete = true
		return
	}
	isMain := len(s.parts) == 1
	source := func(node syntax.Node) string { return commands[node.Pos().Offset():node.End().Offset()] }
	syntax.Walk(file, func(node syntax.Node) bool {
		if function, ok := node.(*syntax.FuncDecl); ok && function.Name != nil {
			s.functions[function.Name.Value] = source(function.Body)
		}
		call, ok := node.(*syntax.CallExpr)
		if !ok || len(call.Args) == 0 {
			return true
		}
		switch name, args := call.Args[0].Lit(), call.Args[1:]; {
		case name == "wait", name == "read":
			s.waits = s.waits || !isMain || call != file.Stmts[len(file.Stmts)-1].Cmd
		case len(args) == 0:
		case name == "source", name == ".":
			s.addSourced(args[0])
		case name == "eval":
			if text, whole := fixedEnd(args[0].Parts); whole {
				s.add(text)
			}
		case name == "trap":
			s.addTrap(strings.Trim(source(args[0]), `'"`), args[1:])
		}
		return true
	})
}

func (s *shellScript) addTrap(handler string, signals []*syntax.Word) {
	if handler == "" || handler == "-" {
		return
	}
	for _, word := range signals {
		name, _ := fixedEnd(word.Parts)
		switch strings.TrimPrefix(strings.ToUpper(name), "SIG") {
		case "TERM", "15":
			s.onTerm = append(s.onTerm, handler)
		case "EXIT", "0":
			s.onExit = true
		}
	}
}

// termRunsNextStep reports whether TERM might make the script go on, given that its shell catches TERM. TERM cuts the
// commands wait and read short, so after a trap that does not exit, the shell is at its next command before anything can
// stop it.
func (s *shellScript) termRunsNextStep() bool {
	if s.onTerm == nil {
		// Bash also catches TERM for a trap on exit. Without that, the trap is in something that was not read.
		return !s.onExit || s.incomplete
	}
	return (s.waits || s.incomplete) && slices.ContainsFunc(s.onTerm, func(handler string) bool { return !exits(handler, s.functions) })
}

var endsShell = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\b(exit|exec)\b|\bkill\b.*(\$\$|\s0\b)`) })

// exits reports whether commands, or one of the functions that they lead to, can end the shell.
func exits(commands string, functions map[string]string) bool {
	reached, seen := []string{commands}, map[string]bool{}
	for i := 0; i < len(reached); i++ {
		for word := range strings.FieldsFuncSeq(reached[i], func(r rune) bool { return strings.ContainsRune(" \t\n;&|(){}", r) }) {
			if functions[word] != "" && !seen[word] {
				reached, seen[word] = append(reached, functions[word]), true
			}
		}
	}
	return slices.ContainsFunc(reached, endsShell().MatchString)
}
