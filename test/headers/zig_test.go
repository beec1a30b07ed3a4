//go:build zig

package headers

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

const preamble = `#include <stddef.h>
#include <libproc.h>
#include <sys/fcntl.h>
#include <sys/shm.h>
#include <sys/sysctl.h>
#define AT(type, field) offsetof(struct type, field)
#define SIZE(type) sizeof(struct type)
`

// compile builds assertions against Apple's headers, as zig ships them.
func compile(t *testing.T, processor, assertions string) (string, error) {
	t.Helper()
	folder := t.TempDir()
	if err := os.WriteFile(filepath.Join(folder, "check.c"), []byte(preamble+assertions), 0o600); err != nil {
		t.Fatal(err)
	}
	zig := exec.Command("zig", "cc", "-target", processor+"-macos.13.0", "-ferror-limit=0", "-c", "check.c")
	zig.Dir = folder
	output, err := zig.CombinedOutput()
	return string(output), err
}

func assertion(name, value, expression string) string {
	return fmt.Sprintf("_Static_assert(%s == (%s), %q);\n", value, expression, name)
}

func TestTheNumbersAreApples(t *testing.T) {
	var assertions strings.Builder
	for pkg, listed := range claims(t) {
		values := numbers(t, pkg)
		for name, expression := range listed {
			if expression != "-" {
				assertions.WriteString(assertion(name, values[name], expression))
			}
		}
	}
	t.Logf("%d assertions", strings.Count(assertions.String(), "\n"))
	for _, processor := range []string{"aarch64", "x86_64"} {
		if output, err := compile(t, processor, assertions.String()); err != nil {
			t.Errorf("%s: %v\n%s", processor, err, output)
		}
	}
}

func TestAWrongOffsetFails(t *testing.T) {
	output, err := compile(t, "aarch64", assertion("rowPID", "44", claims(t)[kernelPackage]["rowPID"]))
	if err == nil || !strings.Contains(output, "static assertion failed") {
		t.Errorf("got %v\n%s", err, output)
	}
}
