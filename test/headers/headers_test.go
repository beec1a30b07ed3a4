// Package headers checks the numbers in the macOS code against Apple's headers.
package headers

import (
	"go/ast"
	"go/constant"
	"go/parser"
	"go/token"
	"go/types"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// kernelPackage holds nothing but what the kernel says, so each of its numbers must be accounted for.
const kernelPackage = "engine/scan/xnu"

// claims returns the C expression of each constant in constants.txt, by package and name.
func claims(t *testing.T) map[string]map[string]string {
	t.Helper()
	text, err := os.ReadFile("constants.txt")
	if err != nil {
		t.Fatal(err)
	}
	all, pkg := map[string]map[string]string{}, ""
	for line := range strings.Lines(string(text)) {
		name, expression, _ := strings.Cut(strings.TrimSpace(line), " ")
		switch {
		case name == "" || name == "#":
		case name[0] == '[':
			pkg = strings.Trim(name, "[]")
			all[pkg] = map[string]string{}
		default:
			all[pkg][name] = strings.TrimSpace(expression)
		}
	}
	return all
}

// numbers returns the whole-number constants of a package, for every system, including those inside functions.
func numbers(t *testing.T, pkg string) map[string]string {
	t.Helper()
	paths, _ := filepath.Glob("../../" + pkg + "/*.go")
	set := token.NewFileSet()
	var files []*ast.File
	for _, path := range paths {
		if strings.HasSuffix(path, "_test.go") {
			continue
		}
		file, err := parser.ParseFile(set, path, nil, 0)
		if err != nil {
			t.Fatal(err)
		}
		files = append(files, file)
	}
	// No import is loaded, so there are errors. Plain numbers are worked out all the same.
	info := types.Info{Defs: map[*ast.Ident]types.Object{}}
	_, _ = (&types.Config{Error: func(error) {}}).Check(pkg, set, files, &info)
	values := map[string]string{}
	for _, object := range info.Defs {
		if number, is := object.(*types.Const); is && number.Val().Kind() == constant.Int {
			values[number.Name()] = number.Val().ExactString()
		}
	}
	return values
}

func TestEveryNumberIsListed(t *testing.T) {
	for pkg, listed := range claims(t) {
		values := numbers(t, pkg)
		for name := range listed {
			if values[name] == "" {
				t.Errorf("constants.txt lists %s, which %s does not have", name, pkg)
			}
		}
		for name := range values {
			if pkg == kernelPackage && listed[name] == "" {
				t.Errorf("add %s to constants.txt, with what it must equal in Apple's headers", name)
			}
		}
	}
}
