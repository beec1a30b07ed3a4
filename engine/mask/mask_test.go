package mask

import (
	"fmt"
	"math/rand/v2"
	"os"
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"
)

func table(t testing.TB, name string) (lines []string) {
	t.Helper()
	text, err := os.ReadFile("testdata/" + name + ".txt")
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(text)) {
		if line[0] != '#' {
			lines = append(lines, strings.TrimSuffix(line, "\n"))
		}
	}
	return lines
}

func split(line string) []string {
	if strings.Contains(line, "¦") {
		return strings.Split(line, "¦")
	}
	return strings.Split(line, " ")
}

func fill(form, secret string) []string { return split(strings.Replace(form, "@@", secret, 1)) }

// everyWay masks a command as arguments, a title, a sentence, a script and a pattern.
func everyWay(args []string) []string {
	title := strings.Join(args, " ")
	return []string{Line(args), Line([]string{title, "", ""}), Text(title), Line([]string{"sh", "-c", title}), Pattern(regexp.QuoteMeta(title))}
}

func TestOrdinaryCommandsStayWhole(t *testing.T) {
	for _, line := range table(t, "ordinary") {
		args := split(line)
		title := strings.Join(args, " ")
		for _, got := range everyWay(args) {
			if strings.Contains(got, Hidden) {
				t.Errorf("%s\ngave %s", title, got)
				break
			}
		}
		if Changes(args) || Line(args) != title {
			t.Errorf("%s is changed", title)
		}
	}
}

func TestEvenAPlainWordIsHiddenInASecretsPlace(t *testing.T) {
	const secret = "swordfish"
	for _, form := range append(table(t, "named"), "srv¦-----BEGIN OPENSSH PRIVATE KEY-----\n@@\n-----END OPENSSH PRIVATE KEY-----") {
		args := fill(form, secret)
		for _, got := range everyWay(args) {
			if strings.Contains(got, secret) || !strings.Contains(got, Hidden) || !Changes(args) {
				t.Errorf("%s\ngave %s", form, got)
				break
			}
		}
		if once := Line(args); Text(Text(once)) != Text(once) {
			t.Errorf("masking %s again gave %s", Text(once), Text(Text(once)))
		}
	}
}

const alphanumeric = smallLetters + "ABCDEFGHIJKLMNOPQRSTUVWXYZ" + digits

type inventor struct{ *rand.Rand }

func (i inventor) text(length int, alphabet string) string {
	text := make([]byte, length)
	for at := range text {
		text[at] = alphabet[i.IntN(len(alphabet))]
	}
	return string(text)
}

func (i inventor) secrets() []string {
	hex := i.text(40, hexDigits)
	return []string{
		"Hunter" + i.text(4, digits) + i.text(3, smallLetters), i.text(16, alphanumeric), i.text(60, alphanumeric), hex,
		fmt.Sprintf("%s-%s-%s-%s-%s", hex[:8], hex[8:12], hex[12:16], hex[16:20], hex[20:32]),
	}
}

func TestWhatDoesNotLookHarmlessIsHiddenAnywhere(t *testing.T) {
	invent := inventor{rand.New(rand.NewPCG(1, 2))}
	for _, form := range append(table(t, "named"), table(t, "unnamed")...) {
		for _, secret := range invent.secrets() {
			for _, got := range everyWay(fill(form, secret)) {
				if strings.Contains(got, secret[:8]) || strings.Contains(got, secret[len(secret)-8:]) {
					t.Errorf("%s\ngave %s", form, got)
					break
				}
			}
		}
	}
}

func TestKeysAndPasswordsNeedNoName(t *testing.T) {
	// The prefixes are joined on here so that no secret scanner takes this file for a leak.
	for _, key := range []string{
		"sk-" + "ant-api03-aaaabbbbccccdddd", "ghp" + "_aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa", "AKIA" + "IOSFODNN7EXAMPLE", "xoxb" + "-1234-5678-a8cd3fGh1jkl",
		"eyJ" + "hbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0.c2lnbmF0dXJl", "wJalrXUtnFEMI/K7MDENG/bPxRfiCYEXAMPLEKEY", "Summer2024", "password123",
		"Passw0rd", "Tr0ub4dor", "Winter#24go", "4111111111111111",
	} {
		if got := Text("srv " + key); got != "srv "+Hidden {
			t.Errorf("%s gave %s", key, got)
		}
	}
}

func TestNearlyAllRandomKeysAreHidden(t *testing.T) {
	invent := inventor{rand.New(rand.NewPCG(1, 2))}
	const tries = 10_000
	for _, c := range []struct {
		alphabet       string
		length, misses int
	}{
		{hexDigits, 16, 50}, {hexDigits, 32, 0}, {smallLetters + digits, 20, 5}, {smallLetters, 24, 50},
		{alphanumeric, 12, 150}, {alphanumeric, 16, 15}, {alphanumeric, 32, 0}, {alphanumeric + "-_", 32, 3}, {alphanumeric + "+/", 40, 3},
	} {
		var missed []string
		for range tries {
			if key := invent.text(c.length, c.alphabet); !Changes([]string{"srv", key}) {
				missed = append(missed, key)
			}
		}
		t.Logf("%d of %d missed at length %d in %s: %s", len(missed), tries, c.length, c.alphabet, missed[:min(8, len(missed))])
		if len(missed) > c.misses {
			t.Fail()
		}
	}
}

func TestNoPartOfASecretSurvivesClipping(t *testing.T) {
	forms := table(t, "named")
	rapid.Check(t, func(t *rapid.T) {
		secret := "ZQ" + rapid.StringMatching(`[A-Za-z0-9_!*+-]{0,60}`).Draw(t, "secret")
		args := fill(rapid.SampledFrom(forms).Draw(t, "form"), secret)
		padding := "--token=" + strings.Repeat("x", rapid.IntRange(1, 500).Draw(t, "padding"))
		limit := rapid.IntRange(1, 100).Draw(t, "limit")
		if got := Clipped(append([]string{"srv", padding}, args...), limit); strings.Contains(got, "ZQ") || utf8.RuneCountInString(got) > limit {
			t.Fatalf("got %q", got)
		}
	})
}

func TestWhatSurroundsASecretIsKept(t *testing.T) {
	for line, want := range map[string]string{
		"srv¦--password¦two words¦--port¦80":           "srv --password *** --port 80",
		"srv¦--api-key¦545416¦--max-tokens¦4096":       "srv --api-key *** --max-tokens 4096",
		"env¦STRIPE_KEY=545416¦srv¦--key¦2":            "env STRIPE_KEY=*** srv --key 2",
		"anvil --mnemonic a few words --port 8545":     "anvil --mnemonic *** --port 8545",
		"sh¦-c¦gunicorn a:app; srv token:abc":          "sh -c gunicorn a:app; srv token:***",
		"env MNEMONIC=a few words TOKEN=a srv":         "env MNEMONIC=*** TOKEN=*** srv",
		"env¦SECRET=two words¦srv":                     "env SECRET=*** srv",
		"sh¦-c¦TOKEN=abc npm start":                    "sh -c TOKEN=*** npm start",
		"srv¦postgres://app:pw@db:5432/shop?ssl=true":  "srv postgres://***@db:5432/shop?ssl=true",
		"srv¦https://a.example/?key=abc&page=2":        "srv https://a.example/?key=***&page=2",
		"srv¦https://a.example/s/Xk2p9QaZ7bLm3NcR/mcp": "srv https://a.example/s/***/mcp",
		`srv¦["--token","abc","--port","80"]`:          `srv ["--token","***","--port","80"]`,
		"sh¦-c¦echo abc|docker login":                  "sh -c echo ***|docker login",
		"sh¦-c¦echo 'a|c'|docker login":                "sh -c echo ***|docker login",
		`sh¦-c¦echo a\|c | docker login`:               "sh -c echo *** | docker login",
		"sh¦-c¦echo abc | docker login":                "sh -c echo *** | docker login",
		`sh¦-c¦curl -H 'Authorization: Bearer a' host`: `sh -c curl -H 'Authorization: ***' host`,
	} {
		if got := Line(split(line)); got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
}

func TestPatternsStayAsTheyWereWritten(t *testing.T) {
	for _, pattern := range []string{
		`(^|[\s/"'])vite($|[\s/"'])`, `(^|[\s/"'])/tmp/tmp\.Xk2p9QaZ7b/main\.js($|[\s/"'])`, `^node .*server\.js$`, `(?i)\bwebpack(-dev-server)?\b`,
		`syncer --token .*`, `syncer --token=\S+ --fast`, `--api-key[= ][A-Za-z0-9_-]{32,}`, `python3?\s+-m\s+http\.server [0-9]+`, `[`, ``,
	} {
		if got := Pattern(pattern); got != pattern {
			t.Errorf("%s gave %s", pattern, got)
		}
	}
	for pattern, want := range map[string]string{
		`syncer --token abc`:                    `syncer --token ***`,
		`^syncer\s+--token\s+a\.bc\s+--fast$`:   `^syncer\s+--token\s+***\s+--fast$`,
		`syncer --token[= ]abc.*`:               `syncer --token[= ]***.*`,
		`(^|[\s/"'])Hunter1234abc($|[\s/"'])`:   `(^|[\s/"'])***($|[\s/"'])`,
		`srv \bHunter1234abc\b`:                 `srv \b***\b`,
		`srv ["--token","abcd"]`:                `srv ["--token","***"]`,
		`srv postgres://app:abc@db\.example/.*`: `srv postgres://***@db\.example/.*`,
	} {
		if got := Pattern(pattern); got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
}

func TestHugeInputIsCut(t *testing.T) {
	huge := strings.Repeat("é ", 1<<20)
	if got := Line([]string{"srv", huge}); utf8.RuneCountInString(got) != lineLimit || !strings.HasSuffix(got, "…") {
		t.Errorf("the line has %d characters", utf8.RuneCountInString(got))
	}
	if got := Text(huge); len(got) > textLimit+len("…") {
		t.Errorf("the text has %d bytes", len(got))
	}
}

// survive masks any text without a panic, and checks that nothing in it shields a later argument.
func survive(t interface{ Errorf(string, ...any) }, line string) {
	const secret = "Hunter1234abc"
	_, _ = Text(line), Pattern(line)
	got := Line(append(strings.Split(line, "¦"), "x", "--token", secret))
	if utf8.RuneCountInString(got) > lineLimit || strings.Count(got, secret) > strings.Count(line, secret) {
		t.Errorf("%q gave %q", line, got)
	}
}

func TestAFirstWordThatIsGitAndAsLongAsACommitIsSurvived(t *testing.T) {
	survive(t, "a1b2c3d4e5f6a1b2c3d4e5f6a1b2c3d4e5f6/git¦status")
}

func TestJumbledCommandsAreSurvived(t *testing.T) {
	forms, random := append(table(t, "named"), table(t, "ordinary")...), rand.New(rand.NewPCG(3, 4))
	for range 20_000 {
		var line string
		for range 1 + random.IntN(4) {
			form := forms[random.IntN(len(forms))]
			from := random.IntN(len(form))
			line += form[from : from+random.IntN(len(form)-from+1)]
		}
		survive(t, line)
	}
}

func FuzzLine(f *testing.F) {
	for _, form := range table(f, "named") {
		f.Add(form)
	}
	f.Fuzz(func(t *testing.T, line string) { survive(t, line) })
}

func BenchmarkLine(b *testing.B) {
	args := strings.Fields("node /home/dev/.npm/_npx/3f1c9a7e5b2d4c60/node_modules/.bin/mcp-server-filesystem /home/dev/code")
	for b.Loop() {
		Line(args)
	}
}
