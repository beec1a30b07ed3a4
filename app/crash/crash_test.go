package crash

import (
	"os"
	"strings"
	"testing"
)

func TestAReportIsKeptWithItsStackAndWithoutSecrets(t *testing.T) {
	folder := t.TempDir()
	if at, _ := Last(folder); !at.IsZero() {
		t.Errorf("a crash at %v, before any", at)
	}
	const stack = "agentreaper/engine/scan.(*procfs).usage(0xc000123450, 0xc0001a2000)\n\tagentreaper/engine/scan/table_linux.go:180 +0x1d\n"
	report := strings.NewReader("panic: bad line \"server --password hunter2\"\n\ngoroutine 7 [running]:\n" + strings.Repeat(stack, 5000))
	if err := Save(folder, report); err != nil || report.Len() > 0 {
		t.Fatalf("%v, with %d bytes unread", err, report.Len())
	}
	kept, _ := os.ReadFile(File(folder))
	for text, want := range map[string]bool{"hunter2": false, "scan.(*procfs).usage(": true, "scan/table_linux.go:180": true} {
		if strings.Contains(string(kept), text) != want {
			t.Errorf("%q should be kept: %v\n%.400s", text, want, kept)
		}
	}
	if at, cause := Last(folder); at.IsZero() || !strings.HasPrefix(cause, "panic: bad line") || len(kept) > 2*maxBytes {
		t.Errorf("at %v, of %q, in %d bytes", at, cause, len(kept))
	}
}
