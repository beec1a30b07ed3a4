package mask

import (
	"math/rand/v2"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"
)

// carriers are the ways in which a secret, written @@, reaches a command line. Arguments are divided by "¦".
var carriers = []string{
	"srv¦--token¦@@¦--quiet", "srv¦--api-key=@@", "srv¦--apiKey¦@@", "srv¦-password¦@@", "srv¦--client_secret¦@@",
	"env¦GITHUB_PERSONAL_ACCESS_TOKEN=@@¦srv", "docker¦run¦-e¦PGPASSWORD=@@¦postgres", "env¦DB_PASS=@@", "env¦OPENAI_KEY_2=@@",
	"java¦-Dspring.datasource.password=@@¦App", "srv¦--env=API_KEY=@@", "srv¦Server=db;Password=@@;Port=1",
	`srv¦--config¦{"url":"x","apiKey":"@@"}`, `srv¦{"env": {"SLACK_TOKEN" : "@@"}}`, `srv¦"{\"password\":\"@@\"}"`, "srv¦{'secret': '@@'}",
	`codex¦-c¦mcp_servers.x.env={TOKEN = "@@"}`, "srv¦--headers¦Authorization=Bearer @@",
	"curl¦-H¦Authorization: Bearer @@", "curl¦-H¦authorization:Basic @@", "curl¦-H¦X-Api-Key: @@", "curl¦-H¦Cookie: a=1; sid=@@", "srv¦Bearer¦@@",
	"srv¦postgres://app:@@@db:5432/shop", "git¦clone¦https://@@@github.com/a/b", "srv¦redis://:@@@localhost", "srv¦mongodb+srv://a:x/@@@y@host/db",
	"srv¦https://a.example/sse?x=1&access_token=@@&y=2", "srv¦https://a.example/f?sig=@@", "srv¦https://a.example/#id_token=@@",
	"curl¦-u¦me:@@¦host", "mysql¦-uroot¦-p@@", "sshpass¦-p¦@@¦ssh", "redis-cli¦-a¦@@", "redis-server¦--requirepass¦@@",
	"sh¦-c¦export TOKEN='@@ and more'; run", `sh¦-c¦curl -H "Authorization: token @@" host`, `sh¦-c¦eval 'PASSWORD='\''a @@'\'' run'`,
	`sh¦-c¦eval 'run --token '"'"'a @@'"'"''`, `sh¦-c¦run --password "a \"b @@"`, `sh¦-c¦run --password a\ @@`, "sh¦-c¦mysql -p'a @@' shop",
	"srv¦-----BEGIN OPENSSH PRIVATE KEY-----\n@@\n-----END OPENSSH PRIVATE KEY-----",
}

func TestNamedSecretsAreHiddenInArgumentsTitlesAndScripts(t *testing.T) {
	const secret = "hunter2"
	for _, carrier := range carriers {
		args := strings.Split(strings.Replace(carrier, "@@", secret, 1), "¦")
		title := strings.Join(args, " ")
		for _, got := range []string{Line(args), Line([]string{title, "", ""}), Text(title), Line([]string{"sh", "-c", title})} {
			if strings.Contains(got, secret) || !strings.Contains(got, hidden) {
				t.Errorf("%q gave %q", carrier, got)
			}
		}
	}
}

func TestNoPartOfASecretSurvivesClipping(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		secret := "ZQ" + rapid.StringMatching(`[A-Za-z0-9_!*+.-]{0,60}`).Draw(t, "secret")
		args := strings.Split(strings.Replace(rapid.SampledFrom(carriers).Draw(t, "carrier"), "@@", secret, 1), "¦")
		padding := "--token=" + strings.Repeat("x", rapid.IntRange(1, 1500).Draw(t, "padding"))
		limit := rapid.IntRange(1, 100).Draw(t, "limit")
		if got := Clipped(append([]string{padding}, args...), limit); strings.Contains(got, "Z") || utf8.RuneCountInString(got) > limit {
			t.Fatalf("got %q", got)
		}
	})
}

func TestWhatSurroundsASecretIsKept(t *testing.T) {
	for line, want := range map[string]string{
		"srv¦--password¦two words¦--port¦80":           "srv --password *** --port 80",
		"env¦SECRET=two words¦srv":                     "env SECRET=*** srv",
		"sh¦-c¦TOKEN=abc npm start":                    "sh -c TOKEN=*** npm start",
		"srv¦postgres://app:pw@db:5432/shop?ssl=true":  "srv postgres://***@db:5432/shop?ssl=true",
		"srv¦https://a.example/?key=abc&page=2":        "srv https://a.example/?key=***&page=2",
		`sh¦-c¦curl -H 'Authorization: Bearer a' host`: `sh -c curl -H 'Authorization: ***' host`,
	} {
		if got := Line(strings.Split(line, "¦")); got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
}

func TestKeysAreKnownByTheirLooks(t *testing.T) {
	// The prefixes are joined on here so that no secret scanner takes this file for a leak.
	for _, key := range []string{
		"sk-" + "ant-api03-aaaabbbbccccdddd", "ghp" + "_aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa", "AKIA" + "IOSFODNN7EXAMPLE", "xoxb" + "-1234-5678-abcdefghijkl",
		"eyJ" + "hbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0.c2lnbmF0dXJl", "0f1e2d3c4b5a69788796a5b4c3d2e1f0", "wJalrXUtnFEMIK7MDENGbPx9fiCY3x4Mp1eK3y",
	} {
		for _, line := range []string{"srv " + key, "srv --x=" + key, "srv https://hooks.example/a/" + key, "srv '" + key + "'"} {
			if got := Text(line); strings.Contains(got, key[len(key)-8:]) {
				t.Errorf("%s gave %s", line, got)
			}
		}
	}
}

func TestNearlyAllRandomKeysAreHidden(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, alphabet := range []string{digits + "abcdef", digits + "abcdefghijklmnopqrstuvwxyz", base64Alphabet[:62], base64Alphabet[:62] + "-_", base64Alphabet} {
		const tries = 2000
		missed := 0
		for range tries {
			key := make([]byte, 32)
			for i := range key {
				key[i] = alphabet[random.IntN(len(alphabet))]
			}
			if !strings.Contains(Text("srv "+string(key)), hidden) {
				missed++
			}
		}
		// Base64 that begins with a slash is taken for a path.
		if t.Logf("%d of %d missed in %s", missed, tries, alphabet); missed > tries/100+strings.Count(alphabet, "/")*tries/25 {
			t.Fail()
		}
	}
}

var ordinary = []string{
	"node /home/dev/.npm/_npx/3f1c9a7e5b2d4c60/node_modules/.bin/mcp-server-filesystem /home/dev/code",
	"chrome --headless --user-data-dir=/tmp/playwright_chromiumdev_profile-Xk2p9Q --password-store=basic --disable-features=AcceptCHFrame,AvoidUnnecessaryBeforeUnloadCheckSync",
	"/var/folders/zz/zyxvpxvq6csfxvn_n0000gn0000gn1/T/go-build123/b001/exe/main",
	"/nix/store/9x5kq1w0l3f2v8d7c6b4a1z0y9s8r7p6-nodejs-22.11.0/bin/node ./dist/index.js",
	"claude --resume 3e321d52-9a4b-4c8d-8e1f-a1b2c3d4e5f6 --max-tokens 4096 --token-file /run/t",
	"git checkout 9308836f0c1d2e3a4b5c69788796a5b4c3d2e1f0",
	"java org.gradle.launcher.daemon.bootstrap.GradleDaemon -XX:+HeapDumpOnOutOfMemoryError AbstractSingletonProxyFactoryBean2",
	"docker run -u 1000:1000 -p 80:80 npm_config_registry_mirror sk-learn-demo-project-name",
	"git clone ssh://git@github.com/a/b http://localhost:3000/@vite/client",
	"srv --key ./certs/server.pem --no-auth public PWD=/home/dev monkey=1 --bypass yes",
	"pytest tests/unit/TestHTTPServerV2/test_parse_iso8601_with_offsets.py",
}

func TestOrdinaryLinesAreUnchanged(t *testing.T) {
	for _, line := range ordinary {
		if fromArgs, fromText := Line(strings.Fields(line)), Text(line); fromArgs != line || fromText != line {
			t.Errorf("%s gave\n%s and\n%s", line, fromArgs, fromText)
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

func FuzzLine(f *testing.F) {
	for _, carrier := range carriers {
		f.Add(carrier)
	}
	f.Fuzz(func(t *testing.T, line string) {
		_ = Text(line)
		got := Line(append(strings.Split(line, "¦"), "x", "--token", "hunter2"))
		if utf8.RuneCountInString(got) > lineLimit || strings.Count(got, "hunter2") > strings.Count(line, "hunter2") {
			t.Errorf("got %q", got)
		}
	})
}

func BenchmarkLine(b *testing.B) {
	args := strings.Fields(ordinary[0])
	for b.Loop() {
		Line(args)
	}
}
