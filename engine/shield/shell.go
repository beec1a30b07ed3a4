package shield

import (
	"maps"
	"path"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// status is how a command ends.
type status uint8

const (
	succeeded status = iota
	failed
	// either is an end that is not known, and has nothing to do with the processes. Both branches after it may run.
	either
	// doubtful is the unknown end of a test of a process that was found. It may be just what keeps others' work safe.
	doubtful
)

func statusOf(success bool) status {
	if success {
		return succeeded
	}
	return failed
}

// unknownStatus is the end of a command that works on parts in a way that is not played.
func (p *play) unknownStatus(parts ...text) status {
	if p.machine != nil && unknownFrom(parts...).foundBy != "" {
		return doubtful
	}
	return either
}

func (st status) negated() status {
	if st == succeeded || st == failed {
		return statusOf(st == failed)
	}
	return st
}

// shell is the state of one shell or subshell.
type shell struct {
	*play
	variables map[string]text
	functions map[string]*syntax.Stmt
	arguments []text // from $0 on
	in        *text
	out       *output
	// leaving is "continue", "break", "return" or "exit" while statements are being skipped for it.
	leaving string
	// substituted is how the last command substitution ended, which is also how an assignment ends.
	substituted status
}

func (s *shell) subshell(in *text, out *output) *shell {
	s.spend(len(s.variables) / 16)
	return &shell{play: s.play, variables: maps.Clone(s.variables), functions: maps.Clone(s.functions), arguments: s.arguments, in: in, out: out}
}

// capture runs statements in a subshell, and returns what they print.
func (s *shell) capture(statements ...*syntax.Stmt) (text, status) {
	var out output
	st := s.subshell(s.in, &out).list(statements)
	return out.text(), st
}

func (s *shell) script(source string) status {
	if len(source) > longestScript || !s.spend(len(source)/64) {
		return s.skip()
	}
	file, err := syntax.NewParser().Parse(strings.NewReader(source), "")
	if err != nil {
		return s.skip()
	}
	return s.list(file.Stmts)
}

// skip stands for a command that is not played. It takes all of its input, and nobody knows what it prints.
func (s *shell) skip(arguments ...text) status {
	result := unknownFrom(unknownFrom(arguments...), *s.in)
	s.out.write(result)
	return s.unknownStatus(result)
}

func (s *shell) list(statements []*syntax.Stmt) (st status) {
	for _, statement := range statements {
		if s.leaving != "" {
			break
		}
		st = s.statement(statement)
	}
	return st
}

func (s *shell) statement(statement *syntax.Stmt) status {
	if !s.spend(1) || s.depth > deepestNesting {
		return s.skip()
	}
	// A long chain of && nests to the left, and is no deeper for that.
	if _, isChain := statement.Cmd.(*syntax.BinaryCmd); !isChain {
		s.depth++
		defer func() { s.depth-- }()
	}
	defer s.redirect(statement.Redirs)()
	if statement.Background {
		s.subshell(s.in, s.out).command(statement.Cmd)
		s.startedJob = true
		return succeeded
	}
	st := s.command(statement.Cmd)
	if statement.Negated {
		return st.negated()
	}
	return st
}

func (s *shell) command(command syntax.Command) status {
	switch c := command.(type) {
	case nil:
		return succeeded
	case *syntax.CallExpr:
		return s.call(c)
	case *syntax.BinaryCmd:
		return s.binary(c)
	case *syntax.Block:
		return s.list(c.Stmts)
	case *syntax.Subshell:
		return s.subshell(s.in, s.out).list(c.Stmts)
	case *syntax.IfClause:
		return s.ifClause(c)
	case *syntax.ForClause:
		return s.forClause(c)
	case *syntax.WhileClause:
		return s.whileClause(c)
	case *syntax.CaseClause:
		return s.caseClause(c)
	case *syntax.TestClause:
		return s.testExpression(c.X)
	case *syntax.DeclClause:
		s.assign(c.Args)
		return succeeded
	case *syntax.TimeClause:
		if c.Stmt == nil {
			return succeeded
		}
		return s.statement(c.Stmt)
	case *syntax.FuncDecl:
		if s.functions == nil {
			s.functions = map[string]*syntax.Stmt{}
		}
		if c.Name != nil {
			s.functions[c.Name.Value] = c.Body
		}
		return succeeded
	default:
		return s.unknownStatus(s.mentionedIn(command))
	}
}

func (s *shell) call(c *syntax.CallExpr) status {
	s.substituted = succeeded
	words := s.fields(c.Args...)
	if len(words) == 0 {
		s.assign(c.Assigns)
		return s.substituted
	}
	if len(c.Assigns) > 0 {
		// These last for this command only.
		before := maps.Clone(s.variables)
		s.assign(c.Assigns)
		defer s.restore(before, c.Assigns)
	}
	if body := s.functions[words[0].value]; body != nil {
		outer := s.arguments
		s.arguments = words
		st := s.statement(body)
		s.arguments = outer
		s.arrive("return")
		return st
	}
	return s.run(words)
}

func (s *shell) restore(before map[string]text, assignments []*syntax.Assign) {
	for _, a := range assignments {
		if old, wasSet := before[a.Name.Value]; wasSet {
			s.variables[a.Name.Value] = old
		} else {
			delete(s.variables, a.Name.Value)
		}
	}
}

// run plays a builtin or a program.
func (s *shell) run(words []text) status {
	if len(words) == 0 {
		return succeeded
	}
	if s.spend(1+len(words)>>4) && !words[0].unknown {
		if tool := toolNamed(path.Base(words[0].value)); tool != nil {
			return tool(s, words[1:])
		}
	}
	return s.skip(words...)
}

// assign keeps an array as its elements with spaces between them, which is right for PIDs and ports.
func (s *shell) assign(assignments []*syntax.Assign) {
	for _, a := range assignments {
		s.loadedVariables = s.loadedVariables || a.Name == nil && s.word(a.Value).unknown // export $(cat .env)
		if a.Name == nil || a.Naked {
			continue
		}
		value, separator := s.word(a.Value), ""
		if a.Array != nil {
			var elements []text
			for _, element := range a.Array.Elems {
				elements = append(elements, s.fields(element.Value)...)
			}
			value, separator = join(" ", elements...), " "
		}
		switch {
		case a.Index != nil:
			value = unknownFrom(value)
		case a.Append:
			value = join(separator, s.variables[a.Name.Value], value)
		}
		s.variables[a.Name.Value] = value
	}
}

// redirect applies redirections, and returns what undoes them.
func (s *shell) redirect(redirections []*syntax.Redirect) (undo func()) {
	in, out, file := s.in, s.out, text{unknown: true}
	for _, r := range redirections {
		if r.N != nil && r.N.Value != "0" && r.N.Value != "1" {
			continue
		}
		target := s.word(r.Word)
		switch r.Op {
		case syntax.WordHdoc:
			s.in = new(join("", target, known("\n")))
		case syntax.Hdoc, syntax.DashHdoc:
			s.in = new(s.document(r))
		case syntax.RdrIn:
			s.in = new(s.file(target))
		case syntax.AppOut, syntax.AppAll:
			s.out, file = &output{}, target
			s.out.write(s.file(target))
		default:
			s.out, file = &output{}, target
		}
	}
	return func() {
		if !file.unknown && file.value != "/dev/null" {
			s.files[file.value] = s.out.text()
		}
		s.in, s.out = in, out
	}
}

// file returns the content of a file, which is known only if the command wrote it.
func (s *shell) file(name text) text {
	if content, written := s.files[name.value]; !name.unknown && (written || name.value == "/dev/null") {
		return content
	}
	return unknownFrom(name)
}
