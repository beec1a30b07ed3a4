package stop

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// mostCalls is how many calls of functions are followed in one handler. It also ends a recursion.
const mostCalls = 256

// course is where some commands of a handler lead. Of two paths, the lesser course is the one that counts.
type course int

const (
	mayAbort  course = iota // the whole handler may be given up, and the script go on
	mayReturn               // the rest of the function may be passed over
	carriesOn
	exits // on every path
)

// handlerRun follows one handler from its start.
type handlerRun struct {
	script *shellScript
	nested bool
	calls  int
	// untrapped says that the trap on TERM has surely been taken off.
	untrapped bool
}

// surelyExits reports whether a trap ends its shell on every path. In doubt, it does not.
func (s *shellScript) surelyExits(t trap) bool {
	return (&handlerRun{script: s, nested: t.nested}).list(t.handler) == exits
}

func (r *handlerRun) list(statements []*syntax.Stmt) course {
	for _, statement := range statements {
		if c := r.statement(statement); c != carriesOn {
			return c
		}
	}
	return carriesOn
}

func (r *handlerRun) statement(statement *syntax.Stmt) course {
	// A command is skipped if its redirection fails.
	if statement.Background || slices.ContainsFunc(statement.Redirs, mayFail) {
		return r.optional(statement)
	}
	switch command := statement.Cmd.(type) {
	case *syntax.Block:
		return r.list(command.Stmts)
	case *syntax.IfClause:
		return r.branches(command)
	case *syntax.BinaryCmd:
		if mayFork(command) {
			break
		}
		if c := r.statement(command.X); c != carriesOn {
			return c
		}
		if call, ok := command.X.Cmd.(*syntax.CallExpr); ok && command.Op == syntax.AndStmt && !command.X.Negated && untraps(spellAll(call.Args)) {
			return r.statement(command.Y) // taking a trap off does not fail
		}
		return r.optional(command.Y)
	case *syntax.CallExpr:
		if c := r.optional(statement); c != carriesOn {
			return c
		}
		return r.call(spellAll(command.Args))
	}
	return r.optional(statement)
}

func mayFail(redirect *syntax.Redirect) bool {
	return !slices.Contains([]string{"/dev/null", "1", "2"}, redirect.Word.Lit())
}

func (r *handlerRun) branches(clause *syntax.IfClause) course {
	if clause == nil {
		return carriesOn
	}
	if len(clause.Cond) == 0 {
		return r.list(clause.Then) // an else
	}
	if c := r.list(clause.Cond); c != carriesOn {
		return c
	}
	other := *r
	c := min(r.list(clause.Then), other.branches(clause.Else))
	r.untrapped, r.calls = r.untrapped && other.untrapped, max(r.calls, other.calls)
	return c
}

func (r *handlerRun) call(words []string) course {
	if len(words) == 0 {
		return carriesOn
	}
	if bodies := r.script.functions[words[0]]; bodies != nil {
		c, before, after := exits, r.untrapped, true
		for _, body := range bodies {
			r.untrapped = before
			own := r.statement(body)
			if own == mayReturn {
				own = carriesOn
			}
			c, after = min(c, own), after && r.untrapped
		}
		r.untrapped = after
		return c
	}
	switch name, args := words[0], words[1:]; {
	case name == "exit" && len(args) <= 1,
		name == "exec" && len(args) > 0 && args[0] != computed && !strings.HasPrefix(args[0], "-"),
		name == "kill" && r.killsItself(args):
		return exits
	case untraps(words):
		r.untrapped = true
	}
	return carriesOn
}

func untraps(words []string) bool {
	return len(words) > 2 && words[0] == "trap" && words[1] == "-" && slices.Contains(signalNames(words[2:]), "TERM")
}

func (r *handlerRun) killsItself(args []string) bool {
	// In a subshell, $$ is still the shell that forked it.
	if n := len(args); n == 0 || args[n-1] != "0" && (args[n-1] != "$$" || r.nested) {
		return false
	}
	signal := "TERM"
	for _, option := range args[:len(args)-1] {
		if option != "-s" && option != "--" {
			signal = signalNames([]string{strings.TrimPrefix(option, "-")})[0]
		}
	}
	return signal == "KILL" || signal == "TERM" && r.untrapped
}

// optional follows commands that may not run, so that only their ways of leaving the handler count.
func (r *handlerRun) optional(root syntax.Node) course {
	c, loopEnd := carriesOn, uint(0)
	syntax.Walk(root, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.BinaryCmd:
			return true // zsh runs the last command of a pipeline itself
		case *syntax.ForClause, *syntax.WhileClause:
			loopEnd = max(loopEnd, node.End().Offset())
		case *syntax.CallExpr:
			c = min(c, r.optionalCall(node, node.Pos().Offset() < loopEnd))
		}
		if r.script.mayRaiseError(node) {
			c = mayAbort
		}
		return c != mayAbort && !mayFork(node)
	})
	return c
}

func (r *handlerRun) optionalCall(call *syntax.CallExpr, inLoop bool) course {
	name, args := commandOf(call)
	switch {
	case name == "return":
		return mayReturn
	case name == "eval", name == computed, (name == "break" || name == "continue") && (!inLoop || len(args) > 0):
		return mayAbort
	case name == "trap" && len(args) > 0 && args[0].Lit() != "-":
		r.untrapped = false
	}
	for _, body := range r.script.functions[name] {
		if r.calls++; r.calls > mostCalls || r.optional(body) == mayAbort {
			return mayAbort
		}
	}
	return carriesOn
}

// mayRaiseError reports whether a node can fail in a way that ends the handler and not the shell. Arithmetic does that
// in bash. In zsh, so do a pattern that matches nothing and a variable that must be set.
func (s *shellScript) mayRaiseError(node syntax.Node) bool {
	switch node := node.(type) {
	case *syntax.ArithmExp:
		return true
	case *syntax.ParamExp:
		return s.zsh && s.refusesUnset && node.Exp == nil && node.Param != nil && !strings.ContainsAny(node.Param.Value, "?$")
	case *syntax.Word:
		return s.zsh && slices.ContainsFunc(node.Parts, func(part syntax.WordPart) bool {
			literal, ok := part.(*syntax.Lit)
			return ok && strings.ContainsAny(literal.Value, "*?")
		})
	}
	return false
}
