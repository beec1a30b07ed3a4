package migrate

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"agentreaper/engine/config"
	"agentreaper/engine/mask"
)

// A few lines of shell can expand to any size, so what a script assigns has limits of its own.
const (
	maxItems         = 5000
	maxAssignedBytes = 1 << 20
)

const spaceAdvice = "a space beside = makes this a command, not an assignment: remove it"

// script works out the variables that a Bash file assigns at its top level. It runs nothing.
type script struct {
	*conversion
	variables    map[string]*variable
	items, bytes int // assigned or expanded so far
}

type variable struct {
	items []item
	list  bool
	line  int
	used  bool // as a setting, or in another variable's value
}

type item struct {
	text string
	line int
}

func (v *variable) texts() []string {
	texts := make([]string, len(v.items))
	for i, it := range v.items {
		texts[i] = it.text
	}
	return texts
}

func (v *variable) joined() string { return strings.Join(v.texts(), " ") }

// take returns a variable, which is empty if the script never set it, and marks it as used.
func (s *script) take(name string) *variable {
	v, ok := s.variables[name]
	if !ok {
		return &variable{}
	}
	v.used = true
	return v
}

// Get and Each make a script the environment of its own expansions.
func (s *script) Get(name string) expand.Variable {
	v := s.take(name)
	if !s.tooLarge() {
		s.bytes += max(64, len(v.joined())) // one word can repeat a value, even an empty one, any number of times
	}
	switch {
	case s.tooLarge():
		return expand.Variable{}
	case v.list:
		return expand.Variable{Set: true, Kind: expand.Indexed, List: v.texts()}
	case len(v.items) > 0:
		return expand.Variable{Set: true, Kind: expand.String, Str: v.joined()}
	default:
		return expand.Variable{}
	}
}

func (s *script) Each(func(string, expand.Variable) bool) {}

func (s *script) read(source []byte) error {
	file, err := syntax.NewParser().Parse(bytes.NewReader(source), "")
	if failed, ok := errors.AsType[syntax.ParseError](err); ok {
		return s.syntaxProblem(source, failed)
	}
	if err != nil {
		return s.problem(0, err)
	}
	for _, statement := range file.Stmts {
		s.follow(statement)
		if s.tooLarge() {
			return s.problem(lineOf(statement), fmt.Errorf("the values come to over %d patterns or %d MB", maxItems, maxAssignedBytes>>20))
		}
	}
	return nil
}

func (s *script) syntaxProblem(source []byte, failed syntax.ParseError) error {
	number, line := int(failed.Pos.Line()), ""
	if lines := strings.Split(string(source), "\n"); number > 0 && number <= len(lines) {
		line = lines[number-1]
	}
	if err := config.CheckTyping(line); err != nil {
		return s.problem(number, err)
	}
	if strings.Contains(line, " =") || strings.Contains(line, "= ") {
		return s.problem(number, errors.New(spaceAdvice))
	}
	return s.problem(number, fmt.Errorf("not valid Bash: %s", mask.Text(failed.Text)))
}

func (s *script) tooLarge() bool { return s.items > maxItems || s.bytes > maxAssignedBytes }

func lineOf(node syntax.Node) int { return int(node.Pos().Line()) }

func (s *script) follow(statement *syntax.Stmt) {
	var assignments []*syntax.Assign
	switch command := statement.Cmd.(type) {
	case *syntax.DeclClause:
		assignments = command.Args
	case *syntax.CallExpr:
		if len(command.Args) > 0 {
			s.call(command)
			return
		}
		assignments = command.Assigns
	default:
		s.skip(lineOf(statement), "shell code", errors.New("it was not run, so anything that it sets is left out"))
	}
	for _, assignment := range assignments {
		if !assignment.Naked { // a flag of declare, or a name that is only exported
			s.assign(assignment)
		}
	}
}

func (s *script) call(command *syntax.CallExpr) {
	name, cause := command.Args[0].Lit(), errors.New("commands are not run, so anything that it sets is left out")
	switch {
	case name == "unset":
		for _, argument := range command.Args[1:] {
			s.take(argument.Lit()).items = nil
		}
		return
	case config.CheckTyping(name) != nil:
		name, cause = "a command", config.CheckTyping(name)
	case len(command.Assigns) > 0:
		name, cause = command.Assigns[0].Name.Value, errors.New("a space outside quotes makes this a command, not an assignment")
	case len(command.Args) > 1 && strings.HasPrefix(command.Args[1].Lit(), "="):
		cause = errors.New(spaceAdvice)
	case name == "":
		name = "a command"
	}
	s.skip(lineOf(command), name, cause)
}

func (s *script) assign(assignment *syntax.Assign) {
	name, line := assignment.Name.Value, lineOf(assignment)
	v := s.variables[name]
	if v == nil {
		v = &variable{}
	}
	switch {
	case assignment.Index != nil:
		s.skip(line, name, errors.New("one element is assigned by its index: put it in the list instead"))
		return
	case assignment.Array != nil:
		items := s.elements(name, assignment.Array)
		if assignment.Append {
			items = append(v.items, items...)
		}
		v.items, v.list = items, true
	default:
		// As in Bash, a plain value goes to the first element of a list.
		text, err := expand.AssignValue(s.expansion(), assignment.Value)
		rest := v.items[min(1, len(v.items)):]
		if err != nil {
			s.skip(line, name, explain(err))
			v.items = rest
			break
		}
		if assignment.Append && len(v.items) > 0 {
			text = v.items[0].text + text
		}
		v.items = append([]item{s.count(text, line)}, rest...)
	}
	v.line, s.variables[name] = line, v
}

func (s *script) elements(name string, array *syntax.ArrayExpr) []item {
	var items []item
	for _, element := range array.Elems {
		if element.Value == nil {
			continue
		}
		line, parts := lineOf(element), element.Value.Parts
		if last, ok := parts[len(parts)-1].(*syntax.Lit); ok && strings.Contains(last.Value, ",") && len(parts) > 1 {
			s.skip(line, name, errors.New("in Bash the comma is a part of the pattern: remove it"))
			continue
		}
		for text, err := range expand.FieldsSeq(s.expansion(), element.Value) {
			if err != nil || s.tooLarge() {
				s.skip(line, name, explain(err))
				break
			}
			// A curly quote does not hold its words together, and none of them is the pattern that was meant.
			if err := config.CheckTyping(text); err != nil {
				s.skip(line, name, fmt.Errorf("the whole list is left out, because %w", err))
				return nil
			}
			items = append(items, s.count(text, line))
		}
	}
	return items
}

func (s *script) count(text string, line int) item {
	s.items, s.bytes = s.items+1, s.bytes+len(text)
	return item{text, line}
}

// expansion has no way to run a command or to read a folder.
func (s *script) expansion() *expand.Config { return &expand.Config{Env: s, NoUnset: true} }

func explain(err error) error {
	if _, ok := errors.AsType[expand.UnexpectedCommandError](err); ok {
		return errors.New("its value comes from a command, which was not run")
	}
	if unset, ok := errors.AsType[expand.UnsetParameterError](err); ok {
		return fmt.Errorf("it uses $%s, which this file does not set", unset.Node.Param.Value)
	}
	if err != nil { // the shell's own messages may quote the value
		return errors.New(mask.Text(err.Error()))
	}
	return nil
}

// skipUnused reports the variables that nothing read. One in the wrong case stays out, as it never was in force.
func (s *script) skipUnused() {
	for _, name := range slices.Sorted(maps.Keys(s.variables)) {
		if v := s.variables[name]; !v.used {
			cause := "the shell tool has no such setting"
			if name != strings.ToUpper(name) {
				cause += ": its names are in upper case"
			}
			s.skip(v.line, name, errors.New(cause))
		}
	}
}
