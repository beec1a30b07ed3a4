package typed

import (
	"os/exec"
	"slices"
	"strings"
	"testing"

	"agentreaper/engine/proc"
)

const shop = "/home/dev/shop"

// chain makes a tree in which each process is the child of the one before. Each is "EXE|FOLDER|ARG|ARG…".
func chain(processes ...string) (members []*proc.Process) {
	for i, text := range processes {
		fields := strings.Split(text, "|")
		members = append(members, &proc.Process{ID: proc.ID{PID: 11 + i}, Parent: 10 + i, Exe: fields[0], Cwd: shop + fields[1], Args: fields[2:]})
	}
	return members
}

func wrapped(command string) string {
	return "source /home/dev/.claude/shell-snapshots/snapshot-bash-1.sh && eval " + Join([]string{"x", command})[2:] + " < /dev/null"
}

func TestTheCommandOfATree(t *testing.T) {
	const vite = "/bin/node||node|/home/dev/shop/node_modules/.bin/vite"
	for _, test := range []struct {
		name    string
		members []*proc.Process
		want    Command
	}{
		{"arguments keep their quoting", chain("/bin/python3.12||python3|serve.py|it's here|"), Command{`python3 serve.py 'it'\''s here' ''`, shop, Exact}},
		{"an agent's wrapper goes", chain("/bin/bash||/bin/bash|-c|" + wrapped("PORT=1 npm run 'my dev'")), Command{"PORT=1 npm run 'my dev'", shop, Exact}},
		{"a first cd is undone", chain("/bin/bash|/apps/web|bash|-lc|cd apps/web/ && npm start"), Command{"cd apps/web/ && npm start", shop, Exact}},
		{"a cd upwards hides the first folder", chain("/bin/bash||bash|-c|cd .. && make"), Command{"cd .. && make", shop, Guessed}},
		{"a script's own arguments stay", chain("/bin/dash||sh|-c|sleep $0|9"), Command{"sh -c 'sleep $0' 9", shop, Exact}},
		{"npm's title gets its -- back", chain("/bin/node||npm run dev --port 5174||", "/bin/dash|/web|sh|-c|vite --port 5174"), Command{"npm run dev -- --port 5174", shop + "/web", Exact}},
		{"npx", chain("/bin/node||npm exec vite --open", "/bin/dash||sh|-c|vite --open"), Command{"npx vite --open", shop, Exact}},
		{"npm's title has lost quoting", chain("/bin/node||npm run dev a b", "/bin/dash||sh|-c|vite 'a b'", vite+"|a b"), Command{"node " + shop + "/node_modules/.bin/vite 'a b'", shop, Guessed}},
		{"npm has gone", chain("/bin/dash||sh|-c|vite", vite), Command{"node " + shop + "/node_modules/.bin/vite", shop, Exact}},
		{"a title is no script", chain("/bin/node||serve; touch $(id)||"), Command{`'serve;' touch '$(id)'`, shop, Guessed}},
		{"a title of one word", chain("/bin/node||reboot"), Command{"reboot", shop, Guessed}},
		{"a title that begins as the program does", chain("/bin/node||nodemon"), Command{"nodemon", shop, Guessed}},
		{"a title that names the program", chain("/bin/node||node|||"), Command{"node", shop, Guessed}},
		{"a secret", chain("/bin/serve||serve|--token|hunter2"), Command{"serve --token ***", shop, Masked}},
		{"a secret in a script", chain("/bin/sh||sh|-c|API_KEY=hunter2 serve"), Command{"API_KEY=*** serve", shop, Masked}},
		{"a character that hides others", chain("/bin/sh||sh|-c|true\r serve"), Command{"true\r serve", shop, Incomplete}},
		{"nothing was read", []*proc.Process{{}}, Command{"", "", Incomplete}},
	} {
		if got := Of(test.members); got != test.want {
			t.Errorf("%s: got %q, want %q", test.name, got, test.want)
		}
	}
	if got := Of(chain("/bin/echo||echo" + strings.Repeat("|word", 500))); got.Fidelity != Incomplete {
		t.Errorf("a command that was cut short is %s", got.Fidelity)
	}
}

func TestACommandRunsWhereItWasStarted(t *testing.T) {
	for _, test := range []struct {
		process, startedIn string
		want               Command
	}{
		{"/bin/make|/web|make|-C|web|dev", "", Command{"make -C web dev", shop, Exact}},
		{"/bin/make|/web|make|--directory=../web", shop + "/api", Command{"make --directory=../web", shop + "/api", Exact}},
		{"/bin/dash|/web|/bin/sh|./dev.sh", shop, Command{"/bin/sh ./dev.sh", shop, Exact}},
		{"/bin/node|/web|node|serve.js", shop, Command{"node serve.js", shop, Guessed}},
		{"/bin/node||node|serve.js", "/link/shop", Command{"node serve.js", shop, Exact}},
		{"/bin/serve||serve|--dir|public", shop, Command{"serve --dir public", shop, Exact}},
	} {
		members := chain(test.process)
		members[0].StartedIn = test.startedIn
		if got := Of(members); got != test.want {
			t.Errorf("got %q, want %q", got, test.want)
		}
	}
}

func TestTheCommandOfAnOldRecord(t *testing.T) {
	for _, test := range []struct {
		members []*proc.Process
		want    Command
	}{
		{chain("||/bin/bash -c " + wrapped("npm run dev")), Command{"npm run dev", shop, Exact}},
		{chain("||npm run dev", "||sh -c vite"), Command{"npm run dev", shop, Exact}},
		{chain("||node serve.js a; b"), Command{"node serve.js 'a;' b", shop, Guessed}},
		{chain("||serve --token ***"), Command{"serve --token ***", shop, Masked}},
		{chain("||sh -c rm -r build/…"), Command{"rm -r build/…", shop, Incomplete}},
	} {
		if got := OfJoined(test.members); got != test.want {
			t.Errorf("got %q, want %q", got, test.want)
		}
	}
}

func TestAShellSplitsAJoinedLineIntoTheSameArguments(t *testing.T) {
	args := []string{"", "a b", "it's", `"$HOME"`, "`id`", "~", "*", "a\nb", `\`, "#", "{a,b}", "=ls", "é", "!"}
	output, err := exec.Command("sh", "-c", Join(append([]string{"printf", `%s\0`}, args...))).Output()
	if got := strings.Split(strings.TrimSuffix(string(output), "\x00"), "\x00"); err != nil || !slices.Equal(got, args) {
		t.Errorf("got %q: %v", got, err)
	}
}
