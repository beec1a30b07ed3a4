package patterns

import (
	"regexp"
	"testing"
)

func whole(words string) string { return WordStart + words + WordEnd }

func FuzzAPatternMatchesWhatRegexpDoes(f *testing.F) {
	sources := []string{
		whole("vite"), whole(`a\.js --port`), whole("a a"), whole(`\x{fffd}`), whole("\ufffd"), whole("\xff"), whole(`a\\b`), whole(`\d`),
		whole("vite|jest"), whole(""), whole("é"), whole(`vite\`), WordStart + "vite", "(?i)" + whole("vite"),
		"", "vite", "^vite$", "(?i)tasks", "(?i)é", "[Vv]ite", "vite|", "(vite|jest).*--watch", "(vite|.*)x", "(vite)?a", "(vite)*a",
		"(vite){0,2}a", "(vite)+", `a\x{fffd}`, `\x{d800}`, "(", "v(?i:ITE)",
	}
	lines := []string{
		"", "a", "x", "7", "vite", "VITE", "Vite", "vitest", "invite vite", "/bin/vite\t", `"vite'`, "\vvite", "vite\n", "évite", "jest --watch",
		"node a.js --port 1", "node axjs --port", "aa a a", `a\b`, "ab", "\xff", "a\xff", "\ufffd", "É", "é", "ta\u017f\u212as", "tas\u212as",
	}
	for _, source := range sources {
		for _, line := range lines {
			f.Add(source, line)
		}
	}
	f.Fuzz(func(t *testing.T, source, line string) {
		want, wantErr := regexp.Compile(source)
		got, err := Compile(source)
		if (err == nil) != (wantErr == nil) {
			t.Fatalf("%q: the error is %v, and regexp's is %v", source, err, wantErr)
		}
		if err == nil && got.MatchString(line) != want.MatchString(line) {
			t.Errorf("%q on %q: regexp says %t", source, line, want.MatchString(line))
		}
	})
}

func TestCommonPatternsAreNotCompiledForALineThatLacksTheirText(t *testing.T) {
	for _, source := range []string{whole(`tool\.py`), `\bindexer\b`, "(?i)node .*server", "(jest|vitest).*--watch", "^(jest|vitest)"} {
		p, err := Compile(source)
		if err != nil || p.MatchString("helper --type=utility") || p.compiled != nil {
			t.Errorf("%q: error %v, %+v", source, err, p)
		}
	}
}
