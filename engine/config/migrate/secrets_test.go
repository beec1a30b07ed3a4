package migrate

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

func TestASecretGoesOnlyIntoTheFile(t *testing.T) {
	const secret = "ghp_" + "a1b2c3d4e5f6g7h8i9j0k1l2m3n4o5p6q7r8"
	script, wooster := filepath.Join(t.TempDir(), "config.sh"), filepath.Join(t.TempDir(), "config.json")
	for path, source := range map[string]string{
		script:  "ALWAYS_KILL=('sync --token S' 'indexer' 'S(' \"${NONE:?S}\")\nS\nS=1\nDEDUPE_KEEP=S\n",
		wooster: `{"agents": [{"type": "robo", "pattern": "robo --token S"}], "S": 1}`,
	} {
		source = regexp.MustCompile(`\bS\b`).ReplaceAllString(source, secret)
		if err := os.WriteFile(path, []byte(source), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	result, err := Convert("/home/sam", []string{script, wooster})
	if err != nil || strings.Count(string(result.Text), secret) != 2 {
		t.Fatalf("%s, %v", result.Text, err)
	}
	shown := fmt.Sprintln(string(result.Printable), result.Skipped)
	if strings.Contains(shown, secret[4:20]) || strings.Count(shown, "copy its pattern yourself") != 2 || !strings.Contains(shown, "pattern = 'indexer'") {
		t.Error(shown)
	}
}
