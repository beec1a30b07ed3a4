// Package imports holds the tests that keep the layers of the program apart.
package imports

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
)

const module, root = "agentreaper/", "../.."

var (
	core = []string{
		"engine/proc", "engine/catalog", "engine/mask", "engine/words", "engine/verdict", "engine/agents", "engine/monitor",
		"engine/typed", "engine/job", "engine/alarm", "engine/report", "engine/settings", "engine/shield", "engine/patterns",
	}
	// pure is the core, and the package that words its findings.
	pure    = append([]string{"app/view"}, core...)
	senders = []string{"engine/stop", "engine/guard"}

	menuBar = []string{"fyne.io/systray", "github.com/progrium/darwinkit"}
	ui      = append([]string{module + "app", "charm.land", "github.com/spf13/cobra", "github.com/gen2brain/beeep", "github.com/esiqveland/notify"}, menuBar...)
	system  = []string{"os", "syscall", "golang.org/x/sys", "C", "github.com/ebitengine/purego", "github.com/shirou/gopsutil", "math/rand", "crypto/rand", "log"}
)

func under(pkg string, parents ...string) bool {
	return slices.ContainsFunc(parents, func(parent string) bool { return pkg == parent || strings.HasPrefix(pkg, parent+"/") })
}

// importFault says why pkg may not import imported, if it may not.
func importFault(pkg, imported string) string {
	own, isOwn := strings.CutPrefix(imported, module)
	switch {
	case isOwn && under(own, "scripts", "test"):
		return "the product contains no test rig"
	case under(imported, "net/http", "net/rpc", "net/smtp"):
		return "the product opens no network connection"
	case under(pkg, "engine") && under(imported, ui...):
		return "the engine knows no user interface"
	case under(pkg, pure...) && (imported == "net" || under(imported, system...)):
		return "a pure package knows no operating system"
	case under(pkg, pure...) && isOwn && !under(own, core...):
		return "a pure package imports only the core"
	case under(pkg, "engine") && own == "engine":
		return "no part of the engine imports the engine"
	}
	return ""
}

// codeFault says why pkg may not hold node, if it may not.
func codeFault(pkg string, node ast.Node) string {
	if _, starts := node.(*ast.GoStmt); starts && under(pkg, pure...) {
		return "a pure package starts no goroutine"
	}
	if under(pkg, pure...) && selects(node, []string{"time"}, "Now", "Since", "Until", "Sleep", "After", "AfterFunc", "Tick", "NewTimer", "NewTicker") {
		return "a pure package reads no clock"
	}
	if under(pkg, pure...) && selects(node, []string{"filepath"}, "Abs", "EvalSymlinks", "Glob", "Walk", "WalkDir") {
		return "a pure package reads no disk"
	}
	if !under(pkg, senders...) && sendsSignal(node) {
		return "only engine/stop and engine/guard send signals"
	}
	return ""
}

func sendsSignal(node ast.Node) bool {
	kernel := []string{"syscall", "unix"}
	if selects(node, kernel, "Kill", "Tgkill", "PidfdSendSignal", "SYS_KILL", "SYS_TKILL", "SYS_TGKILL", "SYS_PIDFD_SEND_SIGNAL") {
		return true
	}
	call, isCall := node.(*ast.CallExpr)
	if !isCall {
		return false
	}
	if selects(call.Fun, []string{"exec"}, "Command", "CommandContext") {
		return slices.ContainsFunc(call.Args, func(arg ast.Expr) bool {
			literal, isLiteral := arg.(*ast.BasicLit)
			return isLiteral && slices.Contains([]string{"kill", "pkill", "killall"}, path.Base(strings.Trim(literal.Value, "\"`")))
		})
	}
	// What is left are the methods of os.Process and of gopsutil's, which signal a bare PID. That of a D-Bus connection only
	// subscribes.
	method, isMethod := call.Fun.(*ast.SelectorExpr)
	if !isMethod || selects(method, append(kernel, "os", "conn"), "Signal") {
		return false
	}
	name := method.Sel.Name
	return len(call.Args) == 0 && (name == "Kill" || name == "Terminate") || len(call.Args) == 1 && (name == "Signal" || name == "SendSignal")
}

func selects(node ast.Node, packages []string, names ...string) bool {
	selector, ok := node.(*ast.SelectorExpr)
	if !ok {
		return false
	}
	from, ok := selector.X.(*ast.Ident)
	return ok && slices.Contains(packages, from.Name) && slices.Contains(names, selector.Sel.Name)
}

func faults(t *testing.T, name, source string) (found []string) {
	t.Helper()
	files := token.NewFileSet()
	file, err := parser.ParseFile(files, name, source, parser.SkipObjectResolution)
	if err != nil {
		t.Fatal(err)
	}
	ast.Inspect(file, func(node ast.Node) bool {
		fault := codeFault(path.Dir(name), node)
		if spec, isImport := node.(*ast.ImportSpec); isImport {
			imported, _ := strconv.Unquote(spec.Path.Value)
			fault = importFault(path.Dir(name), imported)
		}
		if fault != "" {
			found = append(found, files.Position(node.Pos()).String()+": "+fault)
		}
		return true
	})
	return found
}

// The files of every system are read, whichever this one is.
func TestTheProductKeepsItsLayers(t *testing.T) {
	for _, top := range []string{"app", "engine", "bundle", "assets"} {
		err := fs.WalkDir(os.DirFS(root), top, func(name string, _ fs.DirEntry, err error) error {
			if err != nil || path.Ext(name) != ".go" || strings.HasSuffix(name, "_test.go") {
				return err
			}
			source, err := os.ReadFile(filepath.Join(root, name))
			for _, fault := range faults(t, name, string(source)) {
				t.Error(fault)
			}
			return err
		})
		if err != nil {
			t.Fatal(err)
		}
	}
}

func TestEachRuleCanFail(t *testing.T) {
	for _, test := range []struct {
		pkg, code string
		faults    int
	}{
		{"engine", `import "agentreaper/app/view"`, 1},
		{"engine/guard", `import "agentreaper/engine"`, 1},
		{"app/view", `import ("agentreaper/engine/store"; "agentreaper/engine/report")`, 1},
		{"engine/store", `import "fyne.io/systray"`, 1},
		{"app/cli", `import ("agentreaper/test/stage"; "net/http")`, 2},
		{"engine/verdict", `import ("os/exec"; "net"; "net/netip"; "agentreaper/engine/scan"; "agentreaper/engine/proc")`, 3},
		{"engine/words", `func f() { go f(); time.Now(); filepath.Abs("") }`, 3},
		{"app/live", `func f() { unix.Kill(1, 9); p.Kill(); p.Signal(s); exec.Command("/bin/kill") }`, 4},
		{"app/live", `func f() { stop.Signal(id, syscall.Signal(9)); status.Signal(); conn.Signal(c); go time.Now() }`, 0},
		{"engine/guard", `func f() { unix.Kill(1, 9) }`, 0},
	} {
		if found := faults(t, test.pkg+"/file.go", "package p; "+test.code); len(found) != test.faults {
			t.Errorf("%s in %s: found %q, want %d faults", test.code, test.pkg, found, test.faults)
		}
	}
}

// chainTo follows imports from pkg, and returns the first chain that ends in a forbidden package, or nil.
func chainTo(imports map[string][]string, pkg string, forbidden func(string) bool) []string {
	next := imports[pkg]
	delete(imports, pkg) // each package is followed once
	for _, imported := range next {
		if forbidden(imported) {
			return []string{pkg, imported}
		}
		if chain := chainTo(imports, imported, forbidden); chain != nil {
			return append([]string{pkg}, chain...)
		}
	}
	return nil
}

// importsOn lists the imports of all that the product links, but for the standard library, where even fmt leads to os.
func importsOn(t *testing.T, goos string) map[string][]string {
	list := exec.Command("go", "list", "-deps", "-f", `{{if not .Standard}}{{.ImportPath}} {{join .Imports " "}}{{end}}`, "./app/...", "./engine/...")
	// With cgo on, so that an import behind it is seen too.
	list.Dir, list.Env = root, append(os.Environ(), "GOOS="+goos, "CGO_ENABLED=1")
	output, err := list.Output()
	if err != nil {
		t.Fatalf("go list for %s: %v", goos, err)
	}
	imports := map[string][]string{}
	for line := range strings.Lines(string(output)) {
		if fields := strings.Fields(line); len(fields) > 0 {
			imports[fields[0]] = fields[1:]
		}
	}
	return imports
}

func TestTheLayersHoldThroughEveryImport(t *testing.T) {
	isSystem := func(pkg string) bool { return pkg == "net" || under(pkg, system...) }
	for _, goos := range []string{"darwin", "linux"} {
		imports := importsOn(t, goos)
		refuse := func(from string, forbidden func(string) bool) {
			if len(imports[module+from]) == 0 {
				t.Errorf("on %s, there is no package %s", goos, from)
			}
			if chain := chainTo(maps.Clone(imports), module+from, forbidden); chain != nil {
				t.Errorf("on %s, %s", goos, strings.Join(chain, " imports "))
			}
		}
		for _, pkg := range pure {
			refuse(pkg, isSystem)
		}
		refuse("engine", func(pkg string) bool { return under(pkg, ui...) })
		refuse("app/reap", func(pkg string) bool { return under(pkg, menuBar...) })

		if chainTo(imports, module+"app/reap", func(pkg string) bool { return pkg == "database/sql" }) == nil {
			t.Error("imports are not followed as far as the store's")
		}
	}
}

// The self-check starts copies of the running program, which must do nothing else.
func TestEachProgramBeginsWithTheSelfCheckChild(t *testing.T) {
	mains, err := filepath.Glob(filepath.Join(root, "app", "*", "main.go"))
	if err != nil || len(mains) == 0 {
		t.Fatalf("found no program: %v", err)
	}
	for _, name := range mains {
		source, err := os.ReadFile(name)
		if err != nil || !strings.Contains(string(source), "func main() {\n\tselfcheck.Child()") {
			t.Errorf("%s does not call selfcheck.Child first: %v", name, err)
		}
	}
}
