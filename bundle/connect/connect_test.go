package connect

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"agentreaper/engine/agents"
)

var codex = Target{agents.Of("codex"), "/home/jo/.codex"}

const mine = `{"hooks":[{"type":"command","command":"say \u00e9 <&>"}]}`

func TestThePluginInTheSourceIsTheOneThatIsInstalled(t *testing.T) {
	for _, file := range agents.Claude.Hooks.Files(agents.Claude) {
		path := filepath.Join("../claude-plugin", strings.TrimPrefix(file.Path, "skills/agent-reaper/"))
		if content, err := os.ReadFile(path); string(content) != file.Content {
			t.Errorf("%s (%v) should hold:\n%s", path, err, file.Content)
		}
	}
}

func TestRemovingUndoesAMergeToTheByte(t *testing.T) {
	file := codex.Files()[0]
	for _, content := range []string{
		`{}`, "{ }\n", `{"hooks":{}}`, `{"hooks": { "Stop": [ ] }}`, `{"description":"hooks", "n": 1.50e400}`,
		`{"hooks":{"Stop":[` + mine + `],"PreCompact":[` + mine + `]},"z":{"hooks":1},"a":null}`,
		"{\r\n\t\"hooks\": {\r\n\t\t\"PreToolUse\": [\r\n\t\t\t" + mine + "\r\n\t\t]\r\n\t}\r\n}\r\n",
		`{"hooks":{"Stop":[7,"x",{"hooks":null},{"hooks":[{"command":"reap hook codex-of-mine"}]}]}}`,
	} {
		merged, err := codex.Merge([]byte(content), file)
		if err != nil || !json.Valid(merged) || strings.Count(string(merged), "reap hook codex)") != len(codex.Hooks.Events) {
			t.Fatalf("%s became %s (%v)", content, merged, err)
		}
		if strings.Contains(content, "\r") && strings.Count(string(merged), "\r\n") != strings.Count(string(merged), "\n") {
			t.Errorf("the line ends are mixed in %q", merged)
		}
		if again, _ := codex.Merge(merged, file); string(again) != string(merged) {
			t.Errorf("a second merge changed %s", merged)
		}
		if rest, err := codex.Remove(merged, file, EmptyParts([]byte(content))); string(rest) != content {
			t.Errorf("%q came back as %q (%v)", content, rest, err)
		}
	}
}

func TestTheUsersHooksKeepTheirPlaces(t *testing.T) {
	file := codex.Files()[0]
	const old = `{"command":"PATH=x; said=$(exec reap hook codex)"}`
	merged, err := codex.Merge([]byte(`{"hooks":{"Stop":[`+mine+`,{"hooks":[`+old+`,{"command":"also mine"}]}],"Gone":[{"hooks":[`+old+`]}]}}`), file)
	if err != nil || !strings.HasPrefix(string(merged), `{"hooks":{"Stop":[`+mine+`,{"hooks":[{"command":"also mine"}]},`) ||
		strings.Contains(string(merged), "PATH=x") || strings.Contains(string(merged), "Gone") {
		t.Errorf("%s (%v)", merged, err)
	}
}

func TestAFileOfAnotherShapeIsRefusedWithTheCause(t *testing.T) {
	for content, cause := range map[string]string{
		"{\n\"hooks\": {},\n}":    "line 3 is not valid JSON",
		`{"hooks": {`:             "line 1 is not valid JSON",
		`{} {}`:                   "not valid JSON",
		"\uFEFF{}":                "byte order mark",
		"\xff\xfe{\x00}\x00":      "not UTF-8",
		`[]`:                      "does not hold a JSON object",
		`{"hooks": []}`:           "is not an object",
		`{"hooks": {"Stop": {}}}`: `"Stop" are not a list`,
		`{"hooks":{},"hooks":{}}`: `"hooks" twice`,
	} {
		if _, err := codex.Merge([]byte(content), codex.Files()[0]); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%q: %v, want %q", content, err, cause)
		}
	}
}
