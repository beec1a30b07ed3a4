package stop

import (
	"io"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"sync"
	"syscall"

	"mvdan.cc/sh/v3/syntax"

	"agentreaper/engine/proc"
	"agentreaper/engine/scan"
)

// longestScript is the most that is read of a script.
const longestScript = 1 << 20

// scriptOf returns the commands that a shell runs, or "" if they cannot be had.
func scriptOf(p *proc.Process) string {
	at := 1
	for at < len(p.Args) && strings.HasPrefix(p.Args[at], "-") {
		at++
	}
	if at >= len(p.Args) {
		return ""
	}
	if p.Program.Shell {
		return p.Args[at]
	}
	file := p.Args[at]
	if !filepath.IsAbs(file) {
		file = filepath.Join(p.Cwd, file)
	}
	home, _ := os.UserHomeDir() // without one, only other volumes are avoided
	if runtime.GOOS == "darwin" && slices.ContainsFunc(proc.ConsentFolders(home), func(folder string) bool { return proc.IsUnder(file, folder) }) {
		return ""
	}
	text, _ := scan.WithTimeout(file, readScript) // a script that cannot be read is stopped like any other
	return string(text)
}

func readScript(path string) ([]byte, error) {
	// Reading a named pipe would take its data away, and opening one could wait for ever.
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return nil, err
	}
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, longestScript))
}

var endsShell = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\b(exit|exec)\b|\bkill\b.*(\$\$|\s0\b)`) })

// termRunsNextStep reports whether TERM would make a script go on. TERM cuts the commands wait and read short, so after
// a trap that does not exit, the shell is at its next command before anything can stop it.
func termRunsNextStep(script string) bool {
	if !strings.Contains(script, "trap") {
		return false
	}
	file, err := syntax.NewParser().Parse(strings.NewReader(script), "")
	if err != nil {
		return false
	}
	source := func(node syntax.Node) string { return script[node.Pos().Offset():node.End().Offset()] }
	var handlers []string
	functions, waits := map[string]string{}, false
	syntax.Walk(file, func(node syntax.Node) bool {
		if function, ok := node.(*syntax.FuncDecl); ok && function.Name != nil {
			functions[function.Name.Value] = source(function.Body)
		}
		call, ok := node.(*syntax.CallExpr)
		if !ok || len(call.Args) == 0 {
			return true
		}
		switch call.Args[0].Lit() {
		case "wait", "read":
			waits = waits || call != file.Stmts[len(file.Stmts)-1].Cmd
		case "trap":
			if len(call.Args) > 2 && slices.ContainsFunc(call.Args[2:], namesTerm) {
				handlers = append(handlers, strings.Trim(source(call.Args[1]), `'"`))
			}
		}
		return true
	})
	return waits && slices.ContainsFunc(handlers, func(handler string) bool { return handler != "" && handler != "-" && !exits(handler, functions) })
}

func namesTerm(word *syntax.Word) bool {
	return slices.Contains([]string{"TERM", "SIGTERM", "15"}, strings.ToUpper(word.Lit()))
}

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
