package shield

import (
	"maps"
	"regexp"

	"mvdan.cc/sh/v3/pattern"
	"mvdan.cc/sh/v3/syntax"
)

// branch plays what runs only if a condition has succeeded.
func (s *shell) branch(condition status, statements ...*syntax.Stmt) status {
	switch condition {
	case succeeded:
		return s.list(statements)
	case failed:
		return failed
	}
	// A variable that is set after a test of a process carries that doubt to wherever it is tested.
	var cause text
	if condition == doubtful {
		cause.foundBy = "a search"
		s.muted++
		defer func() { s.muted-- }()
	}
	before := maps.Clone(s.variables)
	st := s.list(statements)
	for name, value := range s.variables {
		if old, wasSet := before[name]; !wasSet || old != value {
			s.variables[name] = unknownFrom(old, value, cause)
		}
	}
	// After `test "$pid" || continue` the rest is in doubt too, but after `cd app || exit` it is not.
	if condition == either {
		s.leaving = ""
	}
	return max(st, condition)
}

func (s *shell) binary(c *syntax.BinaryCmd) status {
	if c.Op == syntax.Pipe || c.Op == syntax.PipeAll {
		piped, _ := s.capture(c.X)
		return s.subshell(&piped, s.out).statement(c.Y)
	}
	first := s.statement(c.X)
	switch {
	case s.leaving != "":
		return first
	case c.Op == syntax.OrStmt && first == succeeded:
		return succeeded
	case c.Op == syntax.OrStmt:
		return s.branch(first.negated(), c.Y)
	case first == either:
		// What follows in such a chain runs only if this has, so its variables hold there.
		st := s.statement(c.Y)
		s.leaving = ""
		return and(either, st)
	default:
		return s.branch(first, c.Y)
	}
}

func (s *shell) ifClause(c *syntax.IfClause) status {
	condition := s.list(c.Cond)
	st := s.branch(condition, c.Then...)
	switch {
	case c.Else != nil && condition != succeeded:
		return s.branch(condition.negated(), &syntax.Stmt{Cmd: c.Else})
	case condition == failed:
		return succeeded
	default:
		return st
	}
}

// arrive ends the skipping of statements, if it was for this reason.
func (s *shell) arrive(reason string) {
	if s.leaving == reason {
		s.leaving = ""
	}
}

// goesRound is called after a loop's body, and reports whether the loop goes on.
func (s *shell) goesRound() bool {
	s.arrive("continue")
	goesOn := s.leaving == "" && s.spend(1)
	s.arrive("break")
	return goesOn
}

func (s *shell) forClause(c *syntax.ForClause) (st status) {
	loop, overWords := c.Loop.(*syntax.WordIter)
	if !overWords {
		s.mentionedIn(c.Loop)
		return s.branch(either, c.Do...)
	}
	items := s.fields(loop.Items...)
	if !loop.InPos.IsValid() && len(s.arguments) > 0 {
		items = s.arguments[1:]
	}
	for _, item := range items {
		s.variables[loop.Name.Value] = item
		st = s.list(c.Do)
		if !s.goesRound() {
			break
		}
	}
	return st
}

// whileClause goes round again only while the loop reads input. Any other loop would find the same processes again.
func (s *shell) whileClause(c *syntax.WhileClause) status {
	for {
		unread := len(s.in.value)
		condition := s.list(c.Cond)
		if c.Until {
			condition = condition.negated()
		}
		s.branch(condition, c.Do...)
		if !s.goesRound() || condition == failed || len(s.in.value) == unread {
			return succeeded
		}
	}
}

func (s *shell) caseClause(c *syntax.CaseClause) status {
	word, earlier := s.word(c.Word), failed
	for _, item := range c.Items {
		matches := failed
		for _, glob := range item.Patterns {
			matches = or(matches, s.matches(word, glob))
		}
		st := s.branch(and(earlier.negated(), matches), item.Stmts...)
		earlier = or(earlier, matches)
		if matches == succeeded {
			return st
		}
	}
	return or(earlier, failed)
}

func and(a, b status) status {
	if a == failed || b == failed {
		return failed
	}
	return max(a, b)
}

func or(a, b status) status { return and(a.negated(), b.negated()).negated() }

// matches tests a word against a pattern of the shell's.
func (s *shell) matches(word text, glob *syntax.Word) status {
	wanted := s.pattern(glob)
	expression, err := pattern.Regexp(wanted.value, pattern.EntireString)
	if err != nil || word.unknown || wanted.unknown || word.value == unknownColumn {
		return s.unknownStatus(word, wanted)
	}
	matched, err := regexp.MatchString(expression, word.value)
	if err != nil {
		return s.unknownStatus(word, wanted)
	}
	return statusOf(matched)
}

// matchesExpression plays =~ for an expression with no quotes or variables in it.
func (s *shell) matchesExpression(word text, written *syntax.Word) status {
	expression, ok := compileAll([]string{written.Lit()}, dialect{extended: true, plainPOSIX: true})
	if !ok || written.Lit() == "" || word.unknown || word.value == unknownColumn {
		return s.unknownStatus(word, s.word(written))
	}
	return statusOf(expression.MatchString(word.value))
}

// testExpression plays what stands between [[ and ]].
func (s *shell) testExpression(expression syntax.TestExpr) status {
	switch e := expression.(type) {
	case *syntax.Word:
		return s.test([]text{s.word(e)})
	case *syntax.ParenTest:
		return s.testExpression(e.X)
	case *syntax.UnaryTest:
		if operand, isWord := e.X.(*syntax.Word); isWord && e.Op != syntax.TsNot {
			return s.test([]text{known(e.Op.String()), s.word(operand)})
		}
		return s.testExpression(e.X).negated()
	case *syntax.BinaryTest:
		left, leftIsWord := e.X.(*syntax.Word)
		right, rightIsWord := e.Y.(*syntax.Word)
		switch {
		case e.Op == syntax.AndTest:
			return and(s.testExpression(e.X), s.testExpression(e.Y))
		case e.Op == syntax.OrTest:
			return or(s.testExpression(e.X), s.testExpression(e.Y))
		case !leftIsWord || !rightIsWord:
		case e.Op == syntax.TsMatch || e.Op == syntax.TsMatchShort:
			return s.matches(s.word(left), right)
		case e.Op == syntax.TsReMatch:
			return s.matchesExpression(s.word(left), right)
		case e.Op == syntax.TsNoMatch:
			return s.matches(s.word(left), right).negated()
		default:
			return s.test([]text{s.word(left), known(e.Op.String()), s.word(right)})
		}
	}
	return s.unknownStatus(s.mentionedIn(expression))
}

// mentionedIn gives up on arithmetic and the like. It forgets the variables that this may have changed, and returns
// an unknown that comes from them.
func (s *shell) mentionedIn(node syntax.Node) text {
	result := text{unknown: true}
	syntax.Walk(node, func(inner syntax.Node) bool {
		switch n := inner.(type) {
		case *syntax.Lit:
			if value, isSet := s.variables[n.Value]; isSet {
				result, s.variables[n.Value] = unknownFrom(result, value), unknownFrom(value)
			}
		case *syntax.ParamExp:
			result = unknownFrom(result, s.parameter(n))
			return false
		}
		return true
	})
	return result
}
