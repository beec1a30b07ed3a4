package migrate

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

func sample(t testing.TB, name string) string {
	t.Helper()
	source, err := os.ReadFile(filepath.Join("testdata", name))
	if err != nil {
		t.Fatal(err)
	}
	return string(source)
}

// convert gives the files no telling extension, so their text must show what they are.
func convert(t *testing.T, sources ...string) (Result, error) {
	t.Helper()
	var files []string
	for _, source := range sources {
		files = append(files, filepath.Join(t.TempDir(), "old"))
		if err := os.WriteFile(files[len(files)-1], []byte(source), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return Convert("/home/sam", files)
}

func TestBothToolsConvertHoweverTheyWereSaved(t *testing.T) {
	for name, save := range map[string]func(string) string{
		"clean":  func(s string) string { return s },
		"BOM":    func(s string) string { return "\ufeff" + s },
		"CRLF":   strings.NewReplacer("\n", "\r\n").Replace,
		"spaces": strings.NewReplacer("\n", " \t\n  ", `"5"`, `" 5 "`, `"robo"`, `"robo "`).Replace,
		"case":   strings.NewReplacer("agents", "Agents", `"type"`, `"TYPE"`, `"robo"`, `"Robo"`).Replace,
		"UTF-16": func(s string) string {
			encoded, _ := unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().String(s)
			return encoded
		},
	} {
		got, err := convert(t, save(sample(t, "config.sh")), save(sample(t, "config.json")))
		if err != nil || len(got.Skipped) > 0 || string(got.Text) != sample(t, "config.toml") {
			t.Errorf("%s: %v, %v\n%s", name, err, got.Skipped, got.Text)
		}
	}
}

func TestWhatIsNotConvertedIsNamed(t *testing.T) {
	marker := filepath.Join(t.TempDir(), "ran")
	for source, want := range map[string]string{
		"touch " + marker:                                    ":1: touch: commands are not run",
		"\nDEDUPE=(\"$(touch " + marker + ")\")":             ":2: DEDUPE: its value comes from a command",
		"DEDUPE=(<(touch " + marker + "))":                   "DEDUPE: unexpected process substitution",
		"DEDUPE_KEEP=9\nDEDUPE_KEEP=`nproc`":                 ":2: DEDUPE_KEEP: its value comes from a command",
		"if true; then DEDUPE=(vite); fi":                    "shell code: it was not run",
		"DEDUPE=(\n\"$TOOL/serve\")":                         ":2: DEDUPE: it uses $TOOL",
		"DEDUPE[2]=vite":                                     "by its index",
		"DEDUPE=(\"vite\", )":                                "comma",
		"DEDUPE=(“my long tool”)":                            "curly quotes",
		"DEDUPE=(\"my\u00a0tool\")":                          "non-breaking",
		"DEDUPE=('.*.*')":                                    "nearly any",
		"DEDUPE=(yes)":                                       "under 4",
		"DEDUPE=('(ab)\\1')":                                 "back-references",
		"DEDUPE = (vite)":                                    "space beside =",
		"DEDUPE=(\n'vite'":                                   ":1: not valid Bash",
		"dedupe=(vite)":                                      "upper case",
		"DEDUPE_KEP=2":                                       "no such setting",
		"DEDUPE_KEEP = 2":                                    "space beside =",
		"DEDUPE_KEEP= 2":                                     "DEDUPE_KEEP: a space",
		"DEDUPE_KEEP=0":                                      "between 1 and",
		"HEAVY_MEMORY_MB=4G":                                 "not a plain number",
		"HEAVY_MEMORY_MB=4.000":                              "not a whole number",
		"VERBOSE=1":                                          "reap logs --verbose",
		"# old Mac\rDEDUPE_KEEP=2\r":                         "CR alone",
		"DEDUPE=(job{1..9000})":                              "over 5000 patterns",
		"A=ab\n" + strings.Repeat("A=$A$A\n", 60):            "1 MB",
		"E=\nDEDUPE=(" + strings.Repeat("{$E,$E}", 40) + ")": "1 MB",
		"{\n\"idle_scans\": 5,\n}":                           ":3: not valid JSON",
		"{“idle_scans”: 5}":                                  "curly quotes",
		`{"idle_scan": 5}`:                                   "idle_scan: wooster's settings are",
		`{"idle_scans": null}`:                               "not a plain number",
		`{"agents": {}}`:                                     "not a list",
		`{"agents": ["robo"]}`:                               "agent 1: it is not of the form",
		`{"agents": [{"pattern": "robo"}]}`:                  "needs a pattern and a type",
		`{"agents":[{"pattern":"\bx","type":"x"}]}`:          "backspace",
	} {
		got, err := convert(t, source)
		if said := fmt.Sprint(errors.Join(append(got.Skipped, err)...)); !strings.Contains(said, want) || got.Text != nil {
			t.Errorf("%.60q: said %q, want %q, and wrote %q", source, said, want, got.Text)
		}
	}
	if _, err := os.Stat(marker); err == nil {
		t.Error("the script was run")
	}
}

func TestTheLastAssignmentCounts(t *testing.T) {
	got, err := convert(t, "DEDUPE=(vite)\nDEDUPE=()\nHIGH_CPU=(vite)\nunset HIGH_CPU\nDEDUPE_KEEP=9\nDEDUPE_KEEP=3\nOLD_PROCESS=")
	if err != nil || got.Text != nil || got.Skipped != nil {
		t.Errorf("%v, %v\n%s", err, got.Skipped, got.Text)
	}
}

func TestExtendedExpressionsKeepTheirMeaning(t *testing.T) {
	for extended, want := range map[string]string{
		`a\.b(c|d)+\s`:        `a\.b(c|d)+\s`,
		`[[:<:]]go[[:>:]]`:    `\bgo\b`,
		`a[\d]`:               `a[\\d]`,
		`[^]\[:digit:]]x\\<é`: `[^]\\[:digit:]]x\\<é`,
		`a{,3}`:               `a{0,3}`,
		` node x `:            `[ ]node x[ ]`,
		`a\+?`:                `a\+?`,
		`port\d`:              "",
		`(?i)vite`:            "",
		`ab+?`:                "",
		`[[=e=]]`:             "",
		`[abc`:                "",
	} {
		if got, err := fromExtended(extended); got != want || (err != nil) != (want == "") {
			t.Errorf("%s: got %s, %v", extended, got, err)
		}
	}
}

// FuzzConvert checks that whatever is accepted becomes a file that loads.
func FuzzConvert(f *testing.F) {
	f.Add(sample(f, "config.sh"))
	f.Add(sample(f, "config.json"))
	f.Add(`DEDUPE=('[^]\[:digit:]]x{,2}\<' "${A:-b}" ~/c) B+=${#DEDUPE[@]}`)
	f.Fuzz(func(t *testing.T, source string) {
		c := conversion{home: "/home/sam"}
		if c.add("old", []byte(source)) != nil {
			return
		}
		if _, err := c.result(); err != nil && !strings.Contains(err.Error(), "at most") && !strings.Contains(err.Error(), "limit") {
			t.Fatal(err)
		}
	})
}
