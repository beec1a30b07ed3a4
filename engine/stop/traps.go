package stop

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// mostParts is how many sourced files and evals are followed.
const mostParts = 64

// trap is a handler that may be the one for TERM.
type trap struct {
	handler []*syntax.Stmt // empty if it could not be parsed
	nested  bool
}

// shellScript is what has been read of the commands that a shell runs.
type shellScript struct {
	// folders are where a sourced file is looked for.
	folders []string
	parts   map[string]bool
	// nested says that the commands now being read may be run by a subshell.
	nested bool

	zsh, refusesUnset bool
	functions         map[string][]*syntax.Stmt // every definition of each
	onTerm            []trap
	onExit            bool
	last              syntax.Command
	endsInWait        bool
	waits             bool // somewhere other than in its last command
	kills             bool
	// tested holds the names that a condition looks at. missing says that a file by one of them is sourced and not there,
	// and moves that the shell may have left the folder in which it looked.
	tested         map[string]bool
	missing, moves bool
	// incomplete says that a part could not be read, which may hold any of these.
	incomplete bool
}

func newShellScript(folders ...string) *shellScript {
	return &shellScript{folders: folders, parts: map[string]bool{}, tested: map[string]bool{}, functions: map[string][]*syntax.Stmt{}}
}

// add notes the traps, waits and functions in some commands, and in those that they source or eval.
func (s *shellScript) add(commands string) {
	if s.parts[commands] {
		return
	}
	s.parts[commands] = true
	// A mere mention counts, since a mistake here costs only a clean-up.
	s.kills = s.kills || strings.Contains(commands, "kill")
	statements, ok := parse(commands)
	if !ok || len(s.parts) > mostParts {
		s.incomplete = true
		return
	}
	if len(s.parts) == 1 && len(statements) > 0 {
		s.last = statements[len(statements)-1].Cmd
	}
	for _, statement := range statements {
		syntax.Walk(statement, s.note)
	}
}

func (s *shellScript) note(node syntax.Node) bool {
	if !s.nested && mayFork(node) {
		s.nested = true
		syntax.Walk(node, s.note)
		s.nested = false
		return false
	}
	switch node := node.(type) {
	case *syntax.FuncDecl:
		if node.Name != nil {
			s.functions[node.Name.Value] = append(s.functions[node.Name.Value], node.Body)
			if s.zsh && node.Name.Value == "TRAPTERM" {
				s.onTerm = append(s.onTerm, trap{handler: []*syntax.Stmt{node.Body}, nested: true})
			}
		}
	case *syntax.WhileClause:
		s.waits = true
	case *syntax.ForClause:
		_, overList := node.Loop.(*syntax.WordIter)
		s.waits = s.waits || node.Select || !overList
	case *syntax.Redirect:
		// Opening a named pipe waits for its other end.
		s.waits = s.waits || node.Op == syntax.RdrIn && node.Word.Lit() != "/dev/null"
	case *syntax.UnaryTest:
		if word, ok := node.X.(*syntax.Word); ok {
			s.tested[spell(word.Parts)] = true
		}
	case *syntax.CallExpr:
		s.noteCall(node)
	}
	return true
}

func (s *shellScript) noteCall(call *syntax.CallExpr) {
	switch name, args := commandOf(call); name {
	case "wait", "read", "mapfile", "readarray", "zselect":
		if name == "wait" && call == s.last {
			s.endsInWait = true
		} else {
			s.waits = true
		}
	case "[", "test":
		for _, text := range spellAll(args) {
			s.tested[text] = true
		}
	case "cd", "pushd", "popd":
		s.moves = s.moves || s.missing || s.nested
	case "set", "setopt":
		s.noteOptions(spellAll(args))
	case "source", ".":
		if len(args) > 0 {
			s.addSourced(args[0])
		}
	case "eval":
		s.add(strings.Join(spellAll(args), " "))
	case "trap":
		s.addTrap(spellAll(args))
	}
}

func (s *shellScript) noteOptions(options []string) {
	s.refusesUnset = s.refusesUnset || slices.ContainsFunc(options, func(option string) bool {
		return strings.HasPrefix(option, "-") && strings.Contains(option, "u") || strings.HasSuffix(strings.ToLower(option), "unset")
	})
}

func (s *shellScript) addTrap(args []string) {
	if len(args) > 0 && args[0] == "--" {
		args = args[1:]
	}
	if len(args) == 0 || args[0] == "" || args[0][0] == '-' {
		return
	}
	signals := signalNames(args[1:])
	s.onExit = s.onExit || slices.Contains(signals, "EXIT")
	// A name that is computed may be TERM, and a lone computed word may hold both the handler and the names.
	mayBeTerm := func(name string) bool { return name == "TERM" || strings.ContainsAny(name, "${") }
	if slices.ContainsFunc(signals, mayBeTerm) || len(args) == 1 && args[0] == computed {
		handler, _ := parse(args[0])
		s.onTerm = append(s.onTerm, trap{handler, s.nested})
	}
}

func (s *shellScript) isWhole() bool { return !s.incomplete && (!s.missing || !s.moves) }

// onlyCleansUp reports whether the shell catches TERM for nothing but a trap on exit. Bash then runs that at once, and ends.
func (s *shellScript) onlyCleansUp() bool { return s.onTerm == nil && s.onExit && s.isWhole() }

// termRunsNextStep reports whether TERM might make the script go on, given that its shell catches TERM. TERM cuts wait,
// read and their like short, and a handler can end what a loop is polling for. So after a trap that does not exit, the
// shell is at its next command before anything can stop it, unless the only place where it waits is its last command.
func (s *shellScript) termRunsNextStep() bool {
	if s.onTerm == nil {
		return !s.onlyCleansUp() // the trap is in something that was not read
	}
	if s.endsInWait && !s.waits && s.isWhole() {
		return false
	}
	return slices.ContainsFunc(s.onTerm, func(t trap) bool { return !s.surelyExits(t) })
}
