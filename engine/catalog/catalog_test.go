package catalog

import (
	"slices"
	"strings"
	"testing"

	"agentreaper/engine/agents"
)

// Every line of the table must win for the command that it describes, or it is misspelt, repeated or shadowed.
func TestEveryEntryIsReachable(t *testing.T) {
	c := builtIn(t)
	var section Kind
	seen := map[string]bool{}
	table := programs
	for _, agent := range agents.All() {
		table += agent.Programs
	}
	for line := range strings.Lines(table) {
		terms := strings.Fields(line)
		if len(terms) == 0 || terms[0][0] == '#' {
			continue
		}
		if line[0] == '[' {
			section = Kind(strings.Trim(terms[0], "[]"))
			continue
		}
		if seen[line] {
			t.Errorf("%q is repeated", line)
		}
		seen[line] = true
		if section == alias {
			if len(terms) != 2 || c.canonical(terms[1]) != terms[1] {
				t.Errorf("%q leads to no entry", line)
			}
			continue
		}
		args := []string{strings.Replace(terms[0], "*", "x", 1)}
		if strings.HasPrefix(line, "@") && strings.Count(terms[0], "/") == 1 {
			args = []string{"node", "/node_modules/" + terms[0] + "/index.js"}
		} else if strings.Contains(terms[0], "/") {
			args = []string{"node", "/node_modules/" + terms[0] + ".js"}
		}
		for _, term := range terms[1:] {
			if term[0] != '+' && term != "!" {
				args = append(args, strings.NewReplacer("~", "", "^", "-").Replace(term))
			}
		}
		want := section
		switch section {
		case tool, plain:
			want, args = Unlisted, append(args, "x")
		case Browser:
			args = append(args, "--headless")
		}
		p := c.Identify("", args)
		if p.Kind != want || p.Agent != "" && !slices.Contains(c.AgentTypes(), p.Agent) {
			t.Errorf("%q under [%s] gave %s", args, section, summary(p))
		}
	}
}

func TestAdditions(t *testing.T) {
	c, err := New([]Addition{
		{Kind: Agent, Name: "robo", Program: "Robo-CLI"},
		{Kind: MCPServer, Program: " tickets "},
		{Kind: DevServer, Name: "shop", Program: "app.py", Pattern: "--serve"},
		{Kind: SharedDaemon, Program: "mcp-hub"},
		{Kind: Worker, Pattern: "doomed"},
	})
	if err != nil {
		t.Fatal(err)
	}
	for line, want := range map[string]string{
		"node /x/robo-cli.js":         `agent "robo" agent=robo`,
		"npx robo-cli@2":              `agent "robo" agent=robo wrapper`,
		"/bin/tickets serve":          `mcp-server "tickets" channel`,
		"/bin/tickets --port 1":       `mcp-server "tickets"`,
		"cat tickets":                 `"cat tickets"`,
		"python app.py --serve":       `dev-server "shop"`,
		"python app.py":               `"app.py"`,
		"mcp-hub":                     `shared-daemon "mcp-hub"`,
		"job doomed":                  `worker "job doomed" channel`,
		"tmux doomed":                 `shared-daemon "tmux"`,
		"postgres doomed":             `database "postgres"`,
		"chrome doomed":               `app "chrome"`,
		"claude daemon run doomed":    `supervisor "claude daemon" agent=claude`,
		"claude -p doomed":            `agent "claude" agent=claude`,
		"tini doomed":                 `init "tini"`,
		"reap why doomed":             `agent-reaper "reap"`,
		"chrome --type=zygote doomed": `browser-helper "chrome"`,
	} {
		if got := summary(c.Identify("", split(line))); got != want {
			t.Errorf("%s\n got %s\nwant %s", line, got, want)
		}
	}
	if !c.Notable("sleep") || !slices.Contains(c.AgentTypes(), "robo") || agents.Title("robo") != "robo" || agents.Title("claude") != "Claude Code" {
		t.Error("the additions did not reach Notable, AgentTypes or Title")
	}
	if c, _ = New([]Addition{{Kind: Watcher, Program: "/opt/tickets"}}); !c.Notable("tickets") || c.Notable("sleep") {
		t.Error("an addition without a pattern must make only its own program notable")
	}
}

func TestBadAdditionsAreNamed(t *testing.T) {
	for cause, bad := range map[string]Addition{
		"is not one of":            {Kind: Init, Program: "mine"},
		"a program or a pattern":   {Kind: Agent, Name: "mine"},
		"runs other programs":      {Kind: MCPServer, Name: "mine", Program: "/usr/bin/python3"},
		"not a regular expression": {Kind: App, Pattern: "mine("},
		"every command line":       {Kind: Worker, Name: "mine", Pattern: ".*"},
		"needs a name":             {Kind: Agent, Pattern: "mine"},
	} {
		if _, err := New([]Addition{bad}); err == nil || !strings.Contains(err.Error(), cause) || !strings.Contains(err.Error(), "mine") {
			t.Errorf("%+v gave %v", bad, err)
		}
	}
}

func TestMarks(t *testing.T) {
	c := builtIn(t)
	const socket = "CLAUDE_CODE_MESSAGING_SOCKET=/tmp/cc-socks/41.sock CLAUDE_CODE_SESSION_ID=s "
	for variables, want := range map[string][]agents.Mark{
		"CLAUDECODE=1 CURSOR_TRACE_ID=9 CLINE_ACTIVE=1 CODEX_HOME=/x AGENT=1 AI_AGENT=unheard-of GEMINI_CLI=0": nil,
		socket:                   {{Agent: "claude", PID: 41, Run: "s"}},
		socket + "CLAUDE_PID=41": {{Agent: "claude", PID: 41, Run: "s", Command: true}},
		socket + "CLAUDE_PID=7 CLAUDE_CODE_CHILD_SESSION=1":             {{Agent: "claude", PID: 41, Run: "s"}},
		"CLAUDE_PID=7 CLAUDE_JOB_DIR=/h/jobs/f5a33d90/":                 {{Agent: "claude", PID: 7, Job: "f5a33d90", Command: true}},
		"CLAUDE_PID=-1 OPENCODE_PID=99999999999":                        nil,
		"AI_AGENT=claude-code_2-1-358_harness":                          {{Agent: "claude"}},
		"CODEX_THREAD_ID=t " + socket:                                   {{Agent: "claude", PID: 41, Run: "s"}, {Agent: "codex", Run: "t", Command: true}},
		"OPENCODE=1 OPENCODE_PID=9 AGENT=1":                             {{Agent: "opencode", PID: 9}},
		"GEMINI_CLI=1":                                                  {{Agent: "gemini"}},
		"GEMINI_CLI=1 GEMINI_CLI_IN_SHELL=1":                            {{Agent: "gemini", Command: true}},
		"AGENT=amp AGENT_THREAD_ID=T-1 CLAUDECODE=1":                    {{Agent: "amp", Run: "T-1", Command: true}},
		"CURSOR_EXTENSION_HOST_ROLE=user":                               nil,
		"CURSOR_EXTENSION_HOST_ROLE=agent-exec":                         {{Agent: "cursor", Command: true}},
		socket + "CLAUDE_PID=41 CLAUDE_PROJECT_DIR=/p":                  {{Agent: "claude", PID: 41, Run: "s", Command: true, Hook: true}},
		socket + "CLAUDE_PROJECT_DIR=/p":                                {{Agent: "claude", PID: 41, Run: "s"}},
		"CLAUDE_PROJECT_DIR=/p GEMINI_PROJECT_DIR=/p AGENT_THREAD_ID=1": nil,
		"OPENCODE=1 KILO=1 KILO_PID=9":                                  {{Agent: "kilo", PID: 9}},
		"OPENCODE=1 OPENCODE_PID=7 KILO=1 KILO_PID=9":                   {{Agent: "kilo", PID: 9}, {Agent: "opencode", PID: 7}},
		"AI_AGENT=github_copilot_vscode_agent":                          {{Agent: "vscode", Command: true}},
		"AI_AGENT=droid@2":                                              {{Agent: "droid", Command: true}},
		"AI_AGENT=github-copilot-cli":                                   {{Agent: "copilot", Command: true}},
	} {
		env := map[string]string{}
		for variable := range strings.FieldsSeq(variables) {
			if name, value, _ := strings.Cut(variable, "="); c.IsMarker([]byte(name)) {
				env[name] = value
			}
		}
		if got := c.Marks(env); !slices.Equal(got, want) {
			t.Errorf("%s gave %+v", variables, got)
		}
	}
	token := []byte("CLAUDE_CODE_MESSAGING_TOKEN_WITH_A_LONG_NAME")
	if c.IsMarker(token[:27]) || testing.AllocsPerRun(10, func() { c.IsMarker(token) }) > 0 {
		t.Error("IsMarker takes a token, or allocates")
	}
}

func TestPaths(t *testing.T) {
	for _, c := range []struct {
		is      func(string) bool
		yes, no string
	}{
		{
			IsFragileStore,
			"/p/a.duckdb /p/a.duckdb.wal /p/db/LOCK /p/db/000003.log /p/db/MANIFEST-000001 /p/data.mdb /p/pg/base/5/1259 /p/pg/global/pg_control /p/pg/pg_wal/0001",
			"/p/a.sqlite /p/a.db /p/a.db-wal /p/vite.log /p/20260101.log /p/out/1259 /h/chrome/Default/Extension·State/LOCK /tmp/playwright_chromiumdev_profile-a/x/000003.log",
		},
		{IsDisplaySocket, "/tmp/.X11-unix/X0 @/tmp/.X11-unix/X99 /run/user/1000/wayland-1", "/tmp/X0 /run/user/1000/bus /run/user/1000/wayland-0.lock @"},
		{
			IsThrowawayProfile,
			"/tmp/puppeteer_dev_chrome_profile-abcdef /private/var/folders/a/b/T/rust_mozprofileAb3xYz /tmp/.org.chromium.Chromium.q7GhT2 " +
				"/tmp/org.chromium.Chromium.scoped_dir.Zk81aa /tmp/.com.google.Chrome.a81Kd0/ /tmp/playwright_webkitdev_profile-Xk2p9Q " +
				"/tmp/tmp.Xk2p9Qa81K /tmp/scoped_dir4120_1795 /tmp/lighthouse.a8K1dQx /tmp/rod/user-data/0123456789abcdef",
			"/tmp /tmp/ /tmp/browse-9333 /tmp/my-Chrome /tmp/chrome-debug1 /tmp/chrome-202601 /tmp/tmp.work/.. /tmp/tmp-profile /home/playwright_profile-a81Kd0 /tmpx/playwright_a " +
				"/tmp/chrome-GitHub /tmp/tmp_profile /tmp/tmp.work /tmp/chrome-e2etst /tmp/mine-a81Kd0 /tmp/playwright_login /tmp/karma-profile " +
				"/tmp/lighthouse.GitHub /tmp/testcafe-login /tmp/rod/user-data/mine /tmp/puppeteer_dev_chrome_profile-a81Kd0.saved",
		},
	} {
		for _, path := range split(c.yes + " " + c.no) {
			if c.is(path) != slices.Contains(split(c.yes), path) {
				t.Errorf("%s gave %v", path, c.is(path))
			}
		}
	}
}

func BenchmarkNew(b *testing.B) {
	for b.Loop() {
		builtIn(b)
	}
}
