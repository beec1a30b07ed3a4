package stop

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// computed stands for an expansion, whose value cannot be known. It is one itself, so text that holds it can be parsed again.
const computed = "${computed}"

// unescape undoes the quoting with which an agent wraps a command for eval.
var unescape = strings.NewReplacer(`\\`, `\`, `\'`, `'`, `\"`, `"`, `\$`, `$`, "\\`", "`")

func parse(commands string) (statements []*syntax.Stmt, ok bool) {
	file, err := syntax.NewParser().Parse(strings.NewReader(commands), "")
	if err != nil {
		return nil, false
	}
	return file.Stmts, true
}

// spell returns a word without its quotes, and with computed for each expansion but $$.
func spell(parts []syntax.WordPart) string {
	var text strings.Builder
	for _, part := range parts {
		piece := computed
		switch part := part.(type) {
		case *syntax.Lit:
			piece = unescape.Replace(part.Value)
		case *syntax.SglQuoted:
			piece = part.Value
		case *syntax.DblQuoted:
			piece = spell(part.Parts)
		case *syntax.ParamExp:
			if part.Short && part.Param != nil && part.Param.Value == "$" {
				piece = "$$"
			}
		}
		text.WriteString(piece)
	}
	return text.String()
}

func spellAll(words []*syntax.Word) (texts []string) {
	for _, word := range words {
		texts = append(texts, spell(word.Parts))
	}
	return texts
}

// fixedEnd returns the text after the last expansion in a word, and whether that is all of it.
func fixedEnd(word *syntax.Word) (text string, whole bool) {
	pieces := strings.Split(strings.ReplaceAll(spell(word.Parts), "$$", computed), computed)
	return pieces[len(pieces)-1], len(pieces) == 1
}

// commandOf returns what a call runs, past the words that only say how it is looked up.
func commandOf(call *syntax.CallExpr) (name string, args []*syntax.Word) {
	for i, word := range call.Args {
		if name = strings.TrimPrefix(spell(word.Parts), `\`); !slices.Contains([]string{"builtin", "command", "noglob", "-p", "--"}, name) {
			return name, call.Args[i+1:]
		}
	}
	return "", nil
}

// signalNames gives each signal that matters here one spelling.
func signalNames(words []string) (names []string) {
	byNumber := map[string]string{"0": "EXIT", "9": "KILL", "15": "TERM"}
	for _, word := range words {
		name := strings.TrimPrefix(strings.ToUpper(word), "SIG")
		if known, ok := byNumber[name]; ok {
			name = known
		}
		names = append(names, name)
	}
	return names
}

// mayFork reports whether the commands in a node may be run by a subshell. A function can be called from one.
func mayFork(node syntax.Node) bool {
	switch node := node.(type) {
	case *syntax.FuncDecl, *syntax.Subshell, *syntax.CmdSubst, *syntax.ProcSubst, *syntax.CoprocClause:
		return true
	case *syntax.BinaryCmd:
		return node.Op == syntax.Pipe || node.Op == syntax.PipeAll
	case *syntax.Stmt:
		return node.Background
	}
	return false
}
