package catalog

import (
	_ "embed"
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"
)

//go:embed testdata/commands.txt
var commands string

func builtIn(t testing.TB) *Catalog {
	t.Helper()
	c, err := New(nil)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func split(line string) []string {
	args := strings.Fields(line)
	for i := range args {
		args[i] = strings.NewReplacer("·", " ", "¶", "\n").Replace(args[i])
	}
	return args
}

func summary(p Program) string {
	text := fmt.Sprintf("%s %q", p.Kind, p.Name)
	for _, trait := range []struct {
		holds bool
		word  string
	}{
		{p.Agent != "", "agent=" + p.Agent}, {p.Wrapper && !p.Shell, "wrapper"}, {p.Wrapper && p.Shell, "shell"}, {p.ToolShellOf != "", "of=" + p.ToolShellOf},
		{p.Channel, "channel"}, {p.Relay, "relay"}, {p.Profile != "", "profile=" + p.Profile}, {p.Reattachable, "reattachable"},
	} {
		if trait.holds {
			text += " " + trait.word
		}
	}
	return strings.TrimSpace(text)
}

type example struct {
	exe  string
	args []string
	want string
}

func examples() (all []example) {
	for line := range strings.Lines(commands) {
		if command, want, ok := strings.Cut(strings.TrimSpace(line), " => "); ok && line[0] != '#' {
			e := example{args: split(command), want: want}
			if exe, ok := strings.CutPrefix(e.args[0], "exe="); ok {
				e.exe, e.args = exe, e.args[1:]
			}
			all = append(all, e)
		}
	}
	return all
}

func TestIdentify(t *testing.T) {
	c := builtIn(t)
	for _, e := range examples() {
		p := c.Identify(e.exe, e.args)
		if got := summary(p); got != e.want {
			t.Errorf("%q\n got %s\nwant %s", e.args, got, e.want)
		}
		if !strings.Contains(strings.Join(e.args, " "), p.Subject) || isRuntime(base(p.Subject)) || p.Key == "" {
			t.Errorf("%q has the subject %q and the key %q", e.args, p.Subject, p.Key)
		}
	}
}

func TestATitleMeansWhatItsArgumentsDid(t *testing.T) {
	c := builtIn(t)
	for _, e := range examples() {
		if strings.ContainsAny(strings.Join(e.args[1:], ""), " \n") {
			continue
		}
		title := []string{strings.Join(e.args, " "), "", ""}
		if got := summary(c.Identify(e.exe, title)); got != e.want {
			t.Errorf("%q\n got %s\nwant %s", title, got, e.want)
		}
	}
}

func TestWhatMattersIsNotable(t *testing.T) {
	c := builtIn(t)
	for _, e := range examples() {
		p := c.Identify(e.exe, e.args)
		isUnlistedWithSubcommand := strings.HasSuffix(p.Name, " mcp")
		if p.Kind == Unlisted && !p.Shell || p.Kind == App || p.Kind == SharedDaemon || p.Kind == BrowserHelper || isUnlistedWithSubcommand {
			continue
		}
		program, _, _ := strings.Cut(e.args[0], " -")
		name := base(program)
		if e.exe != "" {
			name = base(e.exe)
		}
		if !c.Notable(head(name, 15)) || !c.Notable(head(name, 16)) {
			t.Errorf("%q is not notable", name)
		}
	}
	for _, name := range []string{"MainThread", "node-MainThread", "2.1.358", "npm exec vite", "next-server (v1", "some-very-long-", "server.py", "python3.13t", "zsh", "Google Chrome", "janitor"} {
		if !c.Notable(name) {
			t.Errorf("%q is not notable", name)
		}
	}
	for _, name := range []string{"", " ", "sleep", "cat", "git", "kworker/0:1", "cfprefsd", "Finder", "nvim", "ssh-agent"} {
		if c.Notable(name) {
			t.Errorf("%q is notable", name)
		}
	}
}

func TestKeysAndSubjects(t *testing.T) {
	c := builtIn(t)
	identify := func(line string) Program { return c.Identify("", split(line)) }
	for _, pair := range [][2]string{{"node /a/.bin/shadcn mcp", "node /b/.bin/shadcn mcp"}, {"sleep 1", "sleep 2"}, {"claude", "claude -p x"}} {
		if a, b := identify(pair[0]), identify(pair[1]); a.Key != b.Key {
			t.Errorf("%q have the keys %q and %q", pair, a.Key, b.Key)
		}
	}
	for _, pair := range [][2]string{
		{"node /a/index.js", "node /b/index.js"}, {"python -m a", "python -m b"}, {"node -e a", "node -e b"}, {"npm run a", "npm run b"},
		{"sh -c a;b", "sh -c a;c"}, {"docker run -i a", "docker run -i b"}, {"python /a/mcp_server.py", "python /b/mcp_server.py"},
		{"node /node_modules/@a/mcp/cli.js", "node /node_modules/@b/mcp/cli.js"},
	} {
		if a, b := identify(pair[0]), identify(pair[1]); a.Key == b.Key {
			t.Errorf("%q share the key %q", pair, a.Key)
		}
	}
	for line, want := range map[string]string{
		"node /a/.bin/vite --port 1": "/a/.bin/vite", "npm run dev": "npm run dev", "python -m http.server": "http.server", "sh -c yes·>/dev/null": "yes",
		"node": "", "-zsh": "", "python -c pass": "", "sh -c a;b": "", "npx": "", "uv": "",
	} {
		if got := identify(line).Subject; got != want {
			t.Errorf("%s has the subject %q, want %q", line, got, want)
		}
	}
}

func TestNoFieldHoldsASecret(t *testing.T) {
	c := builtIn(t)
	for _, line := range []string{
		"npx https://me:hunter2@host/a.tgz", "uvx git+https://hunter2@host/a", "deno run https://host/a.ts?token=hunter2", "node -e connect({password:'hunter2'})",
		"sh -c TOKEN=hunter2·run·|·tee", "npm --token=hunter2 run dev", "srv·--token·hunter2", "env TOKEN=hunter2", "mysql -phunter2",
		"zsh -c source·/h/.claude/shell-snapshots/snapshot-zsh-1.sh·&&·eval·'curl·-u·me:hunter2·host'",
	} {
		if p := c.Identify("", split(line)); strings.Contains(fmt.Sprint(p), "hunter2") {
			t.Errorf("%s gave %+v", line, p)
		}
	}
}

func TestLaterArgumentsNeverMakeAProgram(t *testing.T) {
	c := builtIn(t)
	var vocabulary []string
	for _, e := range examples() {
		vocabulary = append(vocabulary, e.args...)
	}
	rapid.Check(t, func(t *rapid.T) {
		start := rapid.SampledFrom([]string{"tail -f", "grep", "node bench.js x --", "python train.py x --", "./job x --"}).Draw(t, "start")
		args := append(split(start), rapid.SliceOfN(rapid.SampledFrom(vocabulary), 0, 6).Draw(t, "rest")...)
		if p := c.Identify("", args); p.Kind != Unlisted || p.Channel {
			t.Fatalf("%q is %s", args, summary(p))
		}
	})
}

func checkBounds(t *testing.T, p Program) {
	t.Helper()
	if utf8.RuneCountInString(p.Name) > longestName || len(p.Key) > 2*longestScript || len(p.Subject) > longestScript {
		t.Errorf("the name, key and subject have %d, %d and %d bytes", len(p.Name), len(p.Key), len(p.Subject))
	}
	if (p.Kind == Agent || p.Kind == Supervisor) != (p.Agent != "") || p.ToolShellOf != "" && p.Kind != Unlisted {
		t.Errorf("got %+v", p)
	}
}

func TestHugeCommandLines(t *testing.T) {
	c := builtIn(t)
	for _, huge := range []string{strings.Repeat("a", 4<<20), strings.Repeat("env ", 1<<20), strings.Repeat("'", 4<<20)} {
		for _, start := range []string{"", "node", "node -e", "sh -c", "npm run", "npx", "chrome --headless --user-data-dir"} {
			checkBounds(t, c.Identify("", append(split(start), huge, huge)))
		}
	}
}

func FuzzIdentify(f *testing.F) {
	for _, e := range examples() {
		f.Add(e.exe, strings.Join(e.args, "\x00"))
	}
	c := builtIn(f)
	f.Fuzz(func(t *testing.T, exe, line string) {
		c.Notable(exe)
		checkBounds(t, c.Identify(exe, strings.Split(line, "\x00")))
	})
}

func BenchmarkIdentify(b *testing.B) {
	c, all := builtIn(b), examples()
	for i := 0; b.Loop(); i++ {
		c.Identify(all[i%len(all)].exe, all[i%len(all)].args)
	}
}
